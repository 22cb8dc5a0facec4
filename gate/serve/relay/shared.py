"""What the operator chose, and what all of a relay's connections share."""

import ssl
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network
from typing import NamedTuple

from gate.serve.relay.next_hop import Upstream
from gate.serve.relay.workers import Workers


class Settings(NamedTuple):
    upstream: Upstream
    trusted: tuple[IPv4Network | IPv6Network, ...]  # these clients need no login
    certificate: ssl.SSLContext | None
    policy: str | None
    strict: bool
    quote: bool | None


@dataclass
class Shared:
    settings: Settings
    workers: Workers
    notify: Callable[[str], None]
    held_bytes: int = 0
    messages: int = 0
    is_stopping: bool = False
