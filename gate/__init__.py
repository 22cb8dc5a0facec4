"""A deterministic pre-send gate for codenames, private facts and drafting residue."""

from gate.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gate.adapters.decorator import guard
    from gate.api import Gate, astream, check, stream
    from gate.cleanroom import Brief, Handoff, Review, brief, handoff, review
    from gate.errors import Blocked, GateError, InputError, PolicyError, StoreError, UnexpectedError, UsageError
    from gate.memory_api import Memory
    from gate.report import Finding, Report
    from gate.values import Audience, Fact

__all__ = [
    "Audience", "Blocked", "Brief", "Fact", "Finding", "Gate", "GateError", "Handoff", "InputError", "Memory",
    "PolicyError", "Report", "Review", "StoreError", "UnexpectedError", "UsageError", "__version__", "astream", "brief",
    "check", "guard", "handoff", "review", "stream",
]  # fmt: skip

# Imported on first use: a hook that has nothing to check must not pay for the scanner.
_HOMES = {
    "api": ("Gate", "astream", "check", "stream"),
    "cleanroom": ("Brief", "Handoff", "Review", "brief", "handoff", "review"),
    "errors": ("Blocked", "GateError", "InputError", "PolicyError", "StoreError", "UnexpectedError", "UsageError"),
    "adapters.decorator": ("guard",),
    "memory_api": ("Memory",),
    "report": ("Finding", "Report"),
    "values": ("Audience", "Fact"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                from contextlib import nullcontext

                from gate.system.locks import fork_barrier

                # The barrier may raise, and `except gate.GateError` must be able to catch that.
                with nullcontext() if module == "errors" else fork_barrier:
                    value = globals()[name] = getattr(__import__(f"gate.{module}", fromlist=[name]), name)
                return value
        raise AttributeError(f"module 'gate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
