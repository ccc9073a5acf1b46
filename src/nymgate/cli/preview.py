"""`nymgate preview`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nymgate.cli.boot import with_services
from nymgate.cli.options import Config
from nymgate.cli.output import print_json
from nymgate.config.errors import ConfigError

if TYPE_CHECKING:
    from nymgate.services import Services


def preview(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="Default: standard input.")] = "-",  # type: ignore[assignment]
    path: Annotated[
        str | None, typer.Option(help="The route that a request body is for; else it is guessed.")
    ] = None,
    tenant: Annotated[str | None, typer.Option(help="Whose policy and pseudonyms.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Add the spans or the counts.")] = False,
    config: Config = None,
) -> None:
    """Show a text or a request body as a provider would receive it."""
    from nymgate.config.load import load_settings
    from nymgate_middleware.sse import parse_object

    try:
        text = file.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(Path(file.name).name, "is not UTF-8. Save it as UTF-8.") from None
    body = parse_object(text.encode())
    if path and body is None:
        raise ConfigError("--path", "is for a request body, and the input is not a JSON object.")

    async def show(services: "Services") -> None:
        from nymgate.preview import preview_body, preview_text
        from nymgate_middleware.identity import Identity

        owner = await services.store.tenants.named_or_default(tenant)
        identity = Identity("preview", "preview", "data", owner.id, redaction=owner.redaction)
        if body is not None and (route := path or _route_of(body)):
            shown = await preview_body(services, identity, route, body, len(text))
            print_json(shown if as_json else shown["body"])
        elif as_json:
            print_json(await preview_text(services, identity, text))
        else:
            sys.stdout.buffer.write((await preview_text(services, identity, text))["text"].encode())

    with_services(load_settings(config), show)


def _route_of(body: dict[str, Any]) -> str | None:
    if isinstance(body.get("messages"), list):
        model = str(body.get("model")).rpartition("/")[2]
        anthropic = "system" in body or model.startswith("claude")
        return "/v1/messages" if anthropic else "/v1/chat/completions"
    if "model" not in body:
        return None
    if "input" in body:
        return "/v1/embeddings" if "embed" in str(body["model"]) else "/v1/responses"
    return "/v1/completions" if "prompt" in body else None
