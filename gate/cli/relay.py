"""`gate relay`: check mail between a client or server and the next hop."""

import re
import ssl
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Annotated, Literal

from typer import Option

from gate.cli import PASSED, console
from gate.cli.options import PolicyPath, Strict
from gate.errors import UsageError
from gate.serve.listening import listen_on, place_of
from gate.system.files import cause_of

_LOOPBACK = (ip_network("127.0.0.0/8"), ip_network("::1"))
_IMPLICIT_TLS_PORT = 465


def relay(
    upstream: Annotated[str, Option("--upstream", metavar="HOST:PORT", help="The next hop.")],
    listen: Annotated[str, Option("--listen", metavar="HOST:PORT", help="Port 0 takes a free one.")] = "127.0.0.1:2525",
    upstream_tls: Annotated[
        Literal["starttls", "implicit"] | None,
        Option("--upstream-tls", help="By default implicit on port 465, else starttls (optional on loopback)."),
    ] = None,
    upstream_ca: Annotated[
        str | None, Option("--upstream-ca", metavar="FILE", help="Verify the next hop by these certificates alone.")
    ] = None,
    tls_cert: Annotated[
        str | None, Option("--tls-cert", metavar="FILE", help="Offer clients STARTTLS with this certificate.")
    ] = None,
    tls_key: Annotated[
        str | None, Option("--tls-key", metavar="FILE", help="Its key, if that is in a file of its own.")
    ] = None,
    trust: Annotated[
        list[str] | None, Option("--trust", metavar="NETWORK", help="Only these clients need no login. Repeatable.")
    ] = None,
    quote: Annotated[
        bool | None,
        Option("--quote/--no-quote", help="Quote the words in a refusal. By default, unless a server is in front."),
    ] = None,
    policy: PolicyPath = None,
    strict: Strict = False,
) -> int:
    """Take mail over SMTP, check it, and hand it to the next hop unchanged.

    Nothing is queued: the client gets 250 only once the next hop has said so. A block is 554, and a message that
    could not be checked is 451.
    """
    if not find_spec("aiosmtpd"):
        raise UsageError("`gate relay` needs its extra; run: pip install 'presend-gate[relay]'")
    import asyncio

    from gate.serve.relay.next_hop import Upstream
    from gate.serve.relay.server import serve
    from gate.serve.relay.shared import Settings

    own, (host, port) = _host_and_port("--listen", listen), _host_and_port("--upstream", upstream)
    if port == 0 or (own[1] == port and _is_same_host(own[0], host)):
        raise UsageError("--upstream is the next server's address, and cannot be the relay's own or port 0")
    next_hop = Upstream(host, port, _verifier(upstream_ca), "if offered")
    if upstream_tls or upstream_ca is not None or port == _IMPLICIT_TLS_PORT or not _is_loopback(host):
        next_hop.tls = upstream_tls or ("implicit" if port == _IMPLICIT_TLS_PORT else "starttls")
    certificate, trusted = _certificate(tls_cert, tls_key), tuple(map(_network, trust or ()))
    open_relay = (
        f"other machines could reach {own[0]}, and anyone could send through the relay; give --tls-cert, so that"
        " clients can log in, or name those that need no login with --trust"
    )
    with listen_on(*own, flags="--listen", off_loopback=None if certificate or trusted else open_relay) as listener:
        # Elsewhere a client on loopback may be a proxy that speaks for the whole world.
        if not trusted and _is_loopback(listener.getsockname()[0]):
            trusted = _LOOPBACK
        settings = Settings(next_hop, trusted, certificate, policy, strict, quote)
        how = "with TLS if it is offered" if next_hop.tls == "if offered" else "over TLS"
        greeting = f"listening on {place_of(listener)}, for {upstream} {how}"
        asyncio.run(serve(listener, settings, console.notify_if_open, greeting))
    return PASSED


def _host_and_port(flag: str, value: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([\w:.%]+)\]|((?:[\w-]{1,63}\.?)++)):(\d{1,5})", value, re.ASCII)
    if not found or int(found[3]) > 65535 or re.search(r"[\w-]{64}", value):
        raise UsageError(f"{flag} takes HOST:PORT, such as 127.0.0.1:2525, [::1]:2525 or smtp.firm.example:587")
    return found[1] or found[2], int(found[3])


def _is_loopback(host: str) -> bool:
    """No name is looked up, since it could lead elsewhere by the time that a login is sent."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _is_same_host(own: str, other: str) -> bool:
    own, other = ("127.0.0.1" if host.lower() == "localhost" else host.lower() for host in (own, other))
    return own == other or (own == "0.0.0.0" and other.startswith("127."))


def _network(value: str) -> IPv4Network | IPv6Network:
    try:
        network = ip_network(value)
    except ValueError:
        raise UsageError(f"--trust {value}: not an address or a network, such as 192.0.2.7 or 10.1.0.0/16") from None
    if network.prefixlen < 8:
        raise UsageError(f"--trust {value}: a network wider than /8 would make an open relay; name your own")
    return network


def _verifier(authorities: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=authorities)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else cause_of(error)
        raise UsageError(f"--upstream-ca {authorities}: {cause}") from None


def _certificate(chain: str | None, key: str | None) -> ssl.SSLContext | None:
    if chain is None:
        if key is not None:
            raise UsageError("--tls-key needs --tls-cert")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(chain, key, password="")  # without one, OpenSSL would ask at the terminal
    except OSError as error:
        cause = "not a PEM certificate with its unlocked key" if isinstance(error, ssl.SSLError) else cause_of(error)
        raise UsageError(f"--tls-cert {chain}{f' --tls-key {key}' if key else ''}: {cause}") from None
    return context
