"""What keeps children's writing from other users of the machine and from other sites in the browser.

Every address starts with a secret made for this run. It is no cookie, since a browser sends a cookie to
every port of a host, and so to any other local server.
"""

import secrets
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.utils import redirect
from werkzeug.wrappers import Response

LOOPBACK = "127.0.0.1"
MOST_UPLOADED_BYTES = 256 * 2**20
MOST_UPLOADED_FILES = 10_000
MOST_TYPED_BYTES = 10 * 2**20

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = (
    "Open the address that `mlnparse serve` printed. It changes each time.\n"
    "mlnparse serve が表示したアドレスを開いてください。アドレスは起動のたびに変わります。\n"
)


class Guard:
    """WSGI middleware. The `ticket` opens the page once, since others can read a browser's command line."""

    def __init__(self, application: WSGIApplication, port: int) -> None:
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._application, self._tickets = application, [self.ticket]
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            others = [header for header in headers if header[0] not in HEADERS]
            return start_response(status, [*others, *HEADERS.items()], *error)

        return self._choose(environ)(environ, start)

    def _choose(self, environ: WSGIEnvironment) -> WSGIApplication:
        host = environ.get("HTTP_HOST", "")
        first, slash, rest = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if host in self._hosts and environ.get("HTTP_ORIGIN", f"http://{host}") == f"http://{host}":
            if secrets.compare_digest(first.encode(), self.token.encode()):
                environ |= {"SCRIPT_NAME": f"/{self.token}", "PATH_INFO": slash + rest}
                return self._application
            if self._tickets and secrets.compare_digest(first.encode(), self.ticket.encode()):
                self._tickets.clear()
                return redirect(f"/{self.token}/")
        return Response(_REFUSAL, 403)
