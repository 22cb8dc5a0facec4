"""Who may ask. A server on loopback can be reached by every page that the user's browser opens."""

import hmac
import re
from ipaddress import ip_address

from fastapi import HTTPException, Request
from starlette.datastructures import Headers

from gate.serve.http.settings import Settings

_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?")


def name_in(host: str) -> str | None:
    """Return the name or address in HOST or HOST:PORT."""
    found = _HOST.fullmatch(host.lower())
    return found and (found[1] or found[2])


def require_own_site(headers: Headers, settings: Settings) -> None:
    """A site that points its own name at this address sends that name as Host; any other sends its Origin."""
    host = headers.get("host", "").lower()
    if not _is_ours(name_in(host), settings):
        raise HTTPException(403, "this server does not answer to that Host; name it with `gate serve --allow-host`")
    if (origin := headers.get("origin")) is not None:
        site = origin.lower().partition("://")[2]
        # A proxy in front may have replaced the Host.
        if site != host and name_in(site) not in settings.hosts:
            raise HTTPException(403, "a page from another site may not use this server")


def _is_ours(name: str | None, settings: Settings) -> bool:
    if name == "localhost" or name in settings.hosts:
        return True
    try:
        ip_address(name or "")  # nobody can point an address elsewhere
    except ValueError:
        return False
    return True


def require_token(request: Request, settings: Settings) -> None:
    if settings.token is None:
        return
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    offered = (bearer if scheme.lower() == "bearer" else "", request.headers.get("x-api-key", ""))
    if not any(hmac.compare_digest(each.strip().encode(), settings.token.encode()) for each in offered):
        wanted = "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`"
        raise HTTPException(401, wanted, {"WWW-Authenticate": "Bearer"})
