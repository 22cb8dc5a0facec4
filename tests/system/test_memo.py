import re
import weakref
from pathlib import Path

import gate
from gate.system.memo import remembered


class Result:
    pass


def test_what_is_kept_fits_the_budget_however_long_the_texts_are():
    made = remembered(10_000, len)(lambda _: Result())
    results = [weakref.ref(made(f"{number:1000}")) for number in range(300)]
    assert 5 <= sum(result() is not None for result in results) <= 10


def test_a_text_over_the_budget_is_kept_until_the_next():
    made = remembered(10, len)(lambda _: Result())
    kept = weakref.ref(made("x" * 100))
    assert made("x" * 100) is kept()
    made("y")
    assert kept() is None


def test_a_rotation_just_over_the_budget_still_mostly_hits():
    computed = []
    made = remembered(100, lambda _: 1)(computed.append)
    for number in list(range(101)) * 20:
        made(number)
    assert len(computed) < 101 * 20 * 0.6


def test_no_cache_is_bounded_by_count_alone_unless_its_keys_are_bounded():
    package = Path(gate.__file__).parent
    counting = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"\blru_cache\(", path.read_text("utf-8"))
    }
    # One is keyed by single characters, and the other by notes, which have a limit.
    assert counting <= {"text/letters.py", "detect/echo/notes.py"}
