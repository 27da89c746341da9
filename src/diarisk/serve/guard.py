"""Who may use the service."""

import base64
import hmac
import re
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send


def is_loopback(host: str) -> bool:
    return host.lower() in ("127.0.0.1", "localhost", "::1", "[::1]")


class Guard:
    """With a token, all but `/health` need it: as a bearer token or, in a browser, as the password.

    Without one, only requests addressed to loopback are answered, so that a web page cannot reach the
    service by pointing its own name at this machine.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if not self.token:
            local = is_loopback(re.sub(r":\d+$", "", headers.get("host", "")))
            return (
                None
                if local
                else JSONResponse({"detail": "Other host names need a token: set DIARISK_TOKEN."}, 403)
            )
        kind, _, given = headers.get("authorization", "").partition(" ")
        offered = given.encode()
        if kind.lower() == "basic":
            with suppress(ValueError):
                offered = base64.b64decode(given).partition(b":")[2]
        if path == "/health" or hmac.compare_digest(offered, self.token.encode()):
            return None
        return JSONResponse(
            {"detail": "Send the header `Authorization: Bearer TOKEN`."},
            401,
            {"WWW-Authenticate": 'Basic realm="diarisk"'},
        )
