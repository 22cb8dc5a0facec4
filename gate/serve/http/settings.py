"""What the server was started with. No request can change any of it."""

from dataclasses import dataclass, field

from gate.request import Request

MAX_CONNECTIONS = 900  # below the usual limit on open files
MAX_REQUESTS = 256  # being received, waiting or being checked
LARGE_BYTES = 256 << 10  # requests above this size leave a worker free for the others
BODIES_IN_HAND = 4  # all bodies together hold at most so many times the largest


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    policy: str | None = None
    defaults: Request = Request()  # noqa: RUF009 (it is a tuple)
    token: str | None = field(default=None, repr=False)
    hosts: tuple[str, ...] = ()  # the server's names, beside localhost
    workers: int = 4
    seconds: int = 60  # to receive a request, to wait for a worker, and to check, each
    max_bytes: int = 100 << 20
