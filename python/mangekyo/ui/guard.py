"""Who may use the dashboard: a page that it served itself, at an address that holds its token."""

import re
from secrets import compare_digest

from flask import Flask, Response, request

# Any port, since an SSH tunnel may come out at another.
_THIS_MACHINE = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(token: str) -> str | None:
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    if not _THIS_MACHINE.fullmatch(host):
        return "The dashboard answers only as 127.0.0.1 or localhost."
    if (origin is not None or request.method not in ("GET", "HEAD")) and origin != f"http://{host}":
        return "The dashboard answers only its own pages."
    # The token is in the path and not in a cookie, which every port of this machine would get.
    if not compare_digest(request.path.split("/")[1].encode(), token.encode()):
        return "Open the whole address that `mangekyo ui` printed. It changes at each start."
    return None


def guard(app: Flask, token: str) -> None:
    @app.before_request
    def refuse_strangers() -> Response | None:
        why = _refusal(token)
        return Response(why, 403, mimetype="text/plain") if why else None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
