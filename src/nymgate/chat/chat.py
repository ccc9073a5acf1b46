"""Answers one message of a conversation, running plugins' tools on the way."""

import asyncio
from dataclasses import dataclass, field

import structlog
from starlette.types import ASGIApp

from nymgate.chat.completion import OnText, complete
from nymgate.chat.settings import ChatSettings
from nymgate.memory.sessions import Sessions
from nymgate.pieces import beginning
from nymgate.plugins import Tool
from nymgate_middleware.identity import Identity
from nymgate_middleware.memory.owner import Owner
from nymgate_middleware.meter.estimate import BYTES_PER_TOKEN
from nymgate_middleware.sse import parse_object
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.turns import Turn

_CALLS_PER_ROUND = 16
_RESULT_CHARACTERS = 100_000


@dataclass(frozen=True)
class Conversation:
    identity: Identity
    # The data key that each of its model calls is made with.
    key: bytes = field(repr=False)
    user: str | None = field(repr=False)
    session: str
    # Whether others read the answers, which then must not draw on the user's memory.
    public: bool = False
    reflect: str | None = None

    @property
    def owner(self) -> Owner:
        identity = self.identity
        return Owner(identity.tenant or "", identity.key_name, identity.user or self.user or "")


class Chat:
    # The top of the stack. It is set once the stack is built.
    entry: ASGIApp

    def __init__(
        self, settings: ChatSettings, sessions: Sessions, tools: dict[str, Tool], *, memory: bool
    ) -> None:
        self._settings = settings
        self._sessions = sessions
        self._tools = tools
        self._memory = memory

    async def history(self, conversation: Conversation) -> list[Turn]:
        return await self._sessions.history(conversation.owner, conversation.session)

    async def reply(
        self, conversation: Conversation, text: str, model: str, on_text: OnText
    ) -> str:
        """The answer, which is also given piece by piece. Raises ChatError or GatewayError."""
        owner = conversation.owner
        headers = {b"authorization": b"Bearer " + conversation.key}
        if owner.user:
            headers[b"x-nymgate-user"] = owner.user.encode()
        if conversation.reflect:
            headers[b"x-nymgate-reflect"] = conversation.reflect.encode()
        # The memory layer then keeps the exchange itself.
        if remembered := self._memory and bool(owner.user) and not conversation.public:
            headers[b"x-nymgate-session"] = conversation.session.encode()

        asked = Turn("user", text)
        turns = [*_newest(await self.history(conversation), self._settings.history_tokens), asked]
        messages: list[Json] = [{"role": role, "content": said} for role, said in turns]
        if instructions := self._settings.instructions:
            messages.insert(0, {"role": "system", "content": instructions})
        body: Json = {"model": model, "messages": messages}
        if self._tools:
            body["tools"] = [_declaration(tool) for tool in self._tools.values()]

        texts = []
        for rounds_left in range(self._settings.tool_rounds, -1, -1):
            if not rounds_left:
                body["tool_choice"] = "none"
            completion = await complete(self.entry, headers, body, on_text)
            texts.append("".join(completion.parts))
            if not (completion.calls and rounds_left and self._tools):
                break
            messages.append(completion.message())
            for number, call in enumerate(completion.calls.values()):
                allowed = number < _CALLS_PER_ROUND
                result = await self._run(call, owner) if allowed else "Too many calls at once."
                messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": result})

        if remembered and not completion.calls:
            await self._sessions.settle(owner)
        elif last := next(filter(None, reversed(texts)), None):
            # Not the rounds joined: redaction knows where it restored values only in a text that
            # comes back as the model wrote it, and a tool's result does not come back at all.
            exchange = [asked, Turn("assistant", last)]
            await self._sessions.append(owner, conversation.session, exchange)
        return "".join(texts)

    async def _run(self, call: Json, owner: Owner) -> str:
        """What goes wrong is told to the model, which may try again or say so."""
        function = call["function"]
        if not (tool := self._tools.get(function["name"])):
            return "There is no such tool."
        if (arguments := parse_object(function["arguments"].encode() or b"{}")) is None:
            return "The arguments are not a JSON object."
        try:
            async with asyncio.timeout(self._settings.tool_timeout):
                result = beginning(str(await tool.run(arguments, owner)), _RESULT_CHARACTERS)
        except Exception as error:
            problem = type(error).__name__
            structlog.get_logger().warning("a tool failed", tool=tool.name, error=problem)
            return f"The tool failed: {problem}."
        # JSON cannot be written with a lone surrogate in it.
        return result.encode(errors="replace").decode()


def _newest(turns: list[Turn], tokens: int) -> list[Turn]:
    """The whole exchanges that fit. A history beyond the model's window would fail each message."""
    room, start = tokens * BYTES_PER_TOKEN, len(turns)
    for at in reversed(range(len(turns))):
        if (room := room - len(turns[at].text.encode())) < 0:
            break
        if turns[at].role == "user":
            start = at
    return turns[start:]


def _declaration(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}
