"""Work out the narrowest allowance that would release a block: every limit that fits it, together."""

from collections.abc import Callable, Sequence

from gate.audience.contexts import PUBLIC
from gate.audience.readers import Reader, canonical_name
from gate.detect.kinds import kind_of_rule
from gate.errors import UsageError
from gate.judge.findings import MASK, Name
from gate.judge.occasion import MOST_ALIKE, Occasion
from gate.judge.rulings import Ruling
from gate.match import Cause
from gate.policy.model import Policy
from gate.report import Remedy


class Remedies:
    def __init__(self, policy: Policy, occasion: Occasion, named: Callable[[str], Name]) -> None:
        self._policy, self._occasion, self._named = policy, occasion, named
        self._known: dict[object, Remedy] = {}

    def __call__(self, ruling: Ruling, phrase: str | None = None) -> Remedy:
        """The phrase comes from the caller, who has the text."""
        key = ruling.match.cause, *map(id, ruling.readers)
        if key not in self._known:
            self._known[key] = self._remedy(ruling.match.cause, ruling.readers)
        remedy = self._known[key]
        if PUBLIC in remedy.to and not (phrase or remedy.path or remedy.commit):
            # With no other limit, it would be released to every stranger for good.
            return remedy._replace(until=self._occasion.today)
        return remedy._replace(phrase=phrase)

    def _remedy(self, cause: Cause, readers: Sequence[Reader]) -> Remedy:
        occasion, files = self._occasion, self._policy.files
        # Of a large mailing only some readers are judged, so their addresses would not cover it.
        names = [reader.name if len(readers) >= MOST_ALIKE else self._name_for(reader) for reader in readers]
        path = _as_glob(self._named(occasion.paths[0]).shown) if occasion.paths else None
        # No phrase may hold a secret, so without a place only time can set this one apart from the next.
        is_unplaced_secret = kind_of_rule(cause.rule).masked and not (path or occasion.commit)
        return Remedy(
            id=cause.exact_id or cause.source or cause.rule,
            to=tuple(dict.fromkeys(names)),
            path=path,
            commit=occasion.commit,
            until=occasion.today if is_unplaced_secret else None,
            policy=files[0].path if files and all(file.layer == "named" for file in files) else None,
        )

    def _name_for(self, reader: Reader) -> str:
        """Return the one recipient, if an allowance can name it, or else its audience."""
        if not reader.recipient:
            return reader.name
        try:
            name = canonical_name(reader.recipient, self._policy.combined.audiences)
        except UsageError:
            return reader.name
        return name if name == reader.recipient and "*" not in name else reader.name


def _as_glob(path: str) -> str:
    """A glob has no escapes, so `?` stands for a star or for what cannot be typed. `*` stands for a masked secret."""
    pieces = path.split(MASK)
    return "*".join("".join(char if char.isprintable() and char != "*" else "?" for char in each) for each in pieces)
