"""The fast transport under httpx's interface. httpx's own pool collapses under concurrency."""

import ipaddress
import ssl
import urllib.request
from functools import cache

import httpx
from httpx_aiohttp import AiohttpTransport

# Under the 5 s after which uvicorn, and so many a model server, closes an idle connection.
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=4)


def transport_for(url: httpx.URL) -> httpx.AsyncBaseTransport:
    """Follows no redirect, and keeps no cookie. Honours HTTPS_PROXY and NO_PROXY."""
    proxy = urllib.request.getproxies().get(url.scheme)
    direct = not proxy or is_loopback(url.host) or urllib.request.proxy_bypass(url.host)
    return AiohttpTransport(
        verify=_tls() if url.scheme == "https" else False,
        limits=_LIMITS,
        proxy=None if direct or not proxy else httpx.Proxy(proxy),
    )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
