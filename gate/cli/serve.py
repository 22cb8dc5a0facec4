"""`gate serve`: the HTTP API and the page."""

import os
import re
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from gate.cli import PASSED, console
from gate.cli.options import PolicyPath, Strict
from gate.errors import UsageError
from gate.request import Request
from gate.serve.http.settings import Settings
from gate.serve.listening import listen_on, place_of
from gate.system.files import cause_of

TOKEN_VARIABLE = "GATE_SERVE_TOKEN"
_USUAL = Settings()
_NEEDS_TOKEN = (
    "other machines could reach that --host, and whoever may check drafts can probe for secrets;"
    f" set {TOKEN_VARIABLE} or give --token-file"
)


def serve(
    host: Annotated[str, Option("--host", metavar="HOST", help="Off loopback, a token is needed.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8470,
    allow_host: Annotated[
        list[str] | None, Option("--allow-host", metavar="NAME", help="A name that clients call it by. Repeatable.")
    ] = None,
    token_file: Annotated[
        str | None, Option("--token-file", metavar="FILE", help=f"Holds the token, in place of {TOKEN_VARIABLE}.")
    ] = None,
    workers: Annotated[
        int, Option("--workers", metavar="N", min=1, max=256, help="The most checks that run at once.")
    ] = _USUAL.workers,
    timeout: Annotated[
        int, Option("--timeout", metavar="SECONDS", min=1, max=3600, help="To receive, to wait and to check, each.")
    ] = _USUAL.seconds,
    max_mb: Annotated[
        int, Option("--max-mb", metavar="N", min=1, max=256, help="The largest request.")
    ] = _USUAL.max_bytes >> 20,
    policy: PolicyPath = None,
    strict: Strict = False,
) -> int:
    """Check drafts over HTTP, for other programs, for LiteLLM and for a page in the browser."""
    if not all(map(find_spec, ("fastapi", "prometheus_client", "uvicorn"))):
        raise UsageError('`gate serve` needs its extra; pip install "presend-gate[serve]"')
    from gate.serve.http import server
    from gate.serve.http.access import name_in
    from gate.serve.http.app import create_app
    from gate.serve.page import routes as page

    names = [name_in(name) for name in allow_host or ()]
    if None in names:
        raise UsageError("--allow-host takes one name, with no scheme or wildcard, such as gate.firm.example")
    settings = Settings(
        policy=policy,
        defaults=Request(strict=strict),
        token=_token(token_file),
        hosts=tuple(filter(None, names)),
        workers=workers,
        seconds=timeout,
        max_bytes=max_mb << 20,
    )
    off_loopback = None if settings.token else _NEEDS_TOKEN
    with listen_on(host, port, flags="--host or --port", off_loopback=off_loopback) as listener:
        ready = f"listening on http://{place_of(listener)}"
        app = create_app(settings, console.notify_if_open)
        app.include_router(page.router)
        server.run(app, listener, lambda: console.notify_if_open(ready))
    return PASSED


def _token(path: str | None) -> str | None:
    token = os.environ.pop(TOKEN_VARIABLE, None)  # the workers have no use for it
    if path is not None:
        try:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                token = file.read(2000)
        except OSError as error:
            raise UsageError(f"{path}: {cause_of(error)}; --token-file names a file that holds the token") from None
    if token is not None and not re.fullmatch(r"[!-~]{16,1000}", token := token.strip()):
        raise UsageError(
            f"{path or TOKEN_VARIABLE}: a token is 16 to 1,000 ASCII characters without spaces;"
            " `openssl rand -hex 32` makes one"
        )
    return token
