import random

import pytest

from gate.detect import scanner
from gate.detect.scanner import Scanner


def every_occurrence(keys, text):
    kept = [index for index, char in enumerate(text.replace("%20", "   ")) if char != " "]
    squeezed = "".join(text[index] for index in kept)
    return sorted(
        (key, kept[start], kept[start + len(key) - 1] + 1)
        for key in keys
        for start in range(len(squeezed))
        if squeezed.startswith(key, start)
    )


@pytest.mark.parametrize("pieces", [0, scanner._MOST_PIECES])
def test_blocks_find_exactly_what_brute_force_finds(monkeypatch, pieces):
    monkeypatch.setattr(scanner, "_MOST_PIECES", pieces)
    monkeypatch.setattr(scanner, "BLOCK", 16)
    monkeypatch.setattr(scanner, "OVERLAP", 48)
    rng = random.Random(3)
    for _ in range(300):
        keys = {"".join(rng.choices("abç", k=rng.randint(1, 6))) for _ in range(6)}
        text = "".join(rng.choice("abç") + rng.choice(["", "", " ", "%20"]) for _ in range(rng.randrange(80)))
        fresh, prepared = Scanner(keys), Scanner(keys)
        prepared.prepare()
        assert sorted(fresh.hits(text)) == sorted(prepared.hits(text)) == every_occurrence(keys, text)


def test_no_keys_find_nothing():
    assert list(Scanner([]).hits("anything")) == []
