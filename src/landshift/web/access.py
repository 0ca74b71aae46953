"""Who may talk to the server: no other site, and beyond this machine only whoever has the token."""

import hmac
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    # NiceGUI starts from inline scripts, and Vue compiles its templates in the browser.
    "content-security-policy": "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'; form-action 'self'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


@dataclass(frozen=True)
class Access:
    """ASGI middleware, for pages and sockets alike."""

    app: ASGIApp
    names: Collection[str]
    """What the server may be called, in lower case, besides a loopback address."""
    token: str | None
    cookie: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._instead(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (answer or self.app)(scope, receive, send_with_headers)

    def _instead(self, request: HTTPConnection) -> Response | None:
        """The answer to a request that may not go on."""
        host = request.headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # Another site can point its name at this machine, but it cannot be an address.
        if not (is_loopback(name) or name in self.names or (self.token and _is_address(name))):
            return PlainTextResponse("This server has another name. Start it with --name to add this one.", 403)
        if _from_another_site(request, host):
            return PlainTextResponse("Other sites may not use this server.", 403)
        if self.token is None:
            return None
        if self._is_token(request.query_params.get("token")):
            # The token leaves the address bar, and so the history.
            rest = request.url.remove_query_params("token").query
            onward = RedirectResponse(f"/?{rest}" if rest else "/", 303)
            onward.set_cookie(self.cookie, self.token, httponly=True, samesite="lax")
            return onward
        if self._is_token(request.cookies.get(self.cookie)):
            return None
        return PlainTextResponse("Open the whole address that `landshift serve` printed, with its token.", 401)

    def _is_token(self, text: str | None) -> bool:
        return hmac.compare_digest((text or "").encode(), (self.token or "").encode())


def _from_another_site(request: HTTPConnection, host: str) -> bool:
    headers = request.headers
    if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
        return True
    # Pictures and scripts are fetched without an origin. Only following a link is let in.
    is_link = headers.get("sec-fetch-dest") == "document" and request.scope.get("method") == "GET"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
