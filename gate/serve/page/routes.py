"""The page's files, which anyone may have, and its data, which is behind the server's token and limits."""

from functools import partial
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response

from gate.serve.http.service import service_of
from gate.serve.page import answers

_STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`, which on Windows may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
        " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def index() -> Response:
    return static("index.html")


@router.get("/page/static/{name}")
def static(name: str) -> Response:
    for file in _STATIC.iterdir():  # a request's words never become a path
        if file.name == name and file.suffix in _TYPES:
            return Response(file.read_bytes(), media_type=_TYPES[file.suffix], headers=_HEADERS)
    raise HTTPException(404, "the page has no such file")


@router.get("/page/readers")
async def readers(request: Request) -> Response:
    return await service_of(request).answer(request, answers.readers)


@router.post("/page/check")
async def check(request: Request) -> Response:
    return await service_of(request).answer(request, answers.check)


@router.post("/page/send")
async def send(request: Request) -> Response:
    return await service_of(request).answer(request, partial(answers.check, is_send=True))


@router.get("/page/log")
async def log(request: Request, since: Literal["24h", "7d", "30d", "90d"] = "7d") -> Response:
    return await service_of(request).answer(request, partial(answers.log, since=since))
