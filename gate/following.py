"""A checker for a process that outlives edits to its policy."""

from collections.abc import Callable

from gate.checker import Checker
from gate.errors import PolicyError
from gate.policy.load import load_policy, notice_for
from gate.system.locks import Lock
from gate.system.watch import Watch

_VANISHED = (
    "this policy was in force and has vanished; put it back or, to go on without it,"
    " leave a file with only `version = 1` in its place, or start the program again"
)


class PolicyFollower:
    """Follows the files of the policy that `load_policy` finds. It is safe across threads and forks.

    `notify` is told at each load about protection that is not in force. `seen` holds the paths of the policies and
    stores that have been in force; followers that share it notice what vanishes under any of them.
    """

    def __init__(
        self,
        named: str | None,
        notify: Callable[[str], object],
        *,
        cwd: str | None = None,
        seen: set[str] | None = None,
        log: bool = False,
    ) -> None:
        self._named, self._notify, self._cwd, self._log = named, notify, cwd, log
        self._seen = set() if seen is None else seen
        self._loaded: tuple[Checker, Watch] | None = None
        self._lock = Lock("the policy")

    def current(self) -> Checker:
        """Ask before every check. It raises for as long as the policy is broken or a part of it has vanished."""
        loaded = self._loaded
        if loaded is None or loaded[1].changed():
            with self._lock:
                if self._loaded is None or self._loaded[1].changed():
                    self._loaded = self._load()
                loaded = self._loaded
        return loaded[0]

    def _load(self) -> tuple[Checker, Watch]:
        watch = Watch()
        if self._loaded:
            self._seen.update(self._loaded[0].evidence.seen_stores)
            watch = self._loaded[1].successor()
        policy = load_policy(self._named, cwd=self._cwd, watch=watch)
        # A file that the policy has stopped asking for was dropped on purpose.
        for path, stamp in watch.stamps.items():
            if stamp is None and path in self._seen:
                raise PolicyError(f"{path}: {_VANISHED}")
        if notice := notice_for(policy):
            self._notify(notice)
        checker = Checker(policy, log=self._log)
        checker.evidence.seen_stores.update(store.path for store in policy.stores if store.path in self._seen)
        checker.evidence.prepare()
        self._seen.update(checker.evidence.seen_stores, (file.path for file in policy.files if file.layer != "named"))
        return checker, watch
