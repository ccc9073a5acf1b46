"""GET /console, and the files that it loads."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from nymgate_middleware.errors import GatewayError

_FOLDER = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    # Revalidated at each load, so that an upgrade never mixes old modules with new.
    "cache-control": "no-cache",
}


@cache
def _files() -> dict[str, bytes]:
    found = (path for path in _FOLDER.rglob("*") if path.suffix in _TYPES)
    return {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in found}


async def file(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    # The page's links are relative, so that it works under a proxy's prefix too.
    if request.path_params and name in ("", "index.html"):
        return RedirectResponse("../console")
    if (content := _files().get(name)) is None:
        raise GatewayError("resource_not_found", "The console has no such file. Open /console.")
    tag = f'"{sha256(content).hexdigest()[:16]}"'
    headers = {**_HEADERS, "etag": tag}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[Path(name).suffix])


ROUTES = [Route("/console", file), Route("/console/{name:path}", file)]
