"""A deterministic pre-send gate for codenames, private facts and drafting residue."""

from gate.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gate.api import Gate, check
    from gate.errors import Blocked, GateError
    from gate.report import Finding, Report
    from gate.values import Audience, Fact

__all__ = ["Audience", "Blocked", "Fact", "Finding", "Gate", "GateError", "Report", "__version__", "check"]

# Imported on first use: a hook that has nothing to check must not pay for the scanner.
_HOMES = {
    "Audience": "values",
    "Blocked": "errors",
    "Fact": "values",
    "Finding": "report",
    "Gate": "api",
    "GateError": "errors",
    "Report": "report",
    "check": "api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gate' has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(f"gate.{_HOMES[name]}", fromlist=[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted(__all__)
