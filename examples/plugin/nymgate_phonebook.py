"""An example plugin: a tool that looks up colleagues, a layer, and a kind of provider."""

import json
from pathlib import Path
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate.plugins import Flavour, Layer, Owner, Plugin, Tool
from nymgate_middleware.call import call_of


class Phonebook(Plugin):
    async def start(self) -> None:
        self.addresses = json.loads(Path(self.settings["file"]).read_text())  # noqa: ASYNC240

    def tools(self) -> list[Tool]:
        arguments = {"type": "object", "properties": {"name": {"type": "string"}}}
        return [Tool("look_up", "Finds a colleague's email address.", arguments, self.look_up)]

    async def look_up(self, arguments: dict[str, Any], caller: Owner) -> str:
        return self.addresses.get(arguments["name"], "Not listed.")

    def layers(self) -> list[Layer]:
        notice = self.settings.get("notice")
        return [Layer(Notice, notice)] if notice else []

    def provider_kinds(self) -> dict[str, Flavour]:
        return {"inhouse": Flavour(key_header="x-inhouse-key")}


class Notice:
    """Puts a system message before each chat. It is masked like the caller's own text."""

    def __init__(self, app: ASGIApp, text: str) -> None:
        self.app = app
        self.text = text

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if call.route and call.route.api.name == "chat":
            call.body["messages"].insert(0, {"role": "system", "content": self.text})
            call.raw = None
        await self.app(scope, receive, send)
