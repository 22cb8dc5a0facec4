"""The socket that a server listens on."""

import socket
from ipaddress import ip_address

from gate.errors import UsageError


def listen_on(host: str, port: int, *, flags: str, off_loopback: str | None) -> socket.socket:
    """`flags` chose the place. `off_loopback` is the error if other machines could reach it, or None to allow that."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if off_loopback and not ip_address(address[0]).is_loopback:
            raise UsageError(off_loopback)
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "not a host's name"
        raise UsageError(f"cannot listen on {host} port {port}: {cause}; choose another {flags}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def place_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
