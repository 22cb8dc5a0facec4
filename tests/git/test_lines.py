import random
from collections import Counter

import pytest

from gate.git.content import added_spans, with_context


@pytest.mark.parametrize(
    ("text", "earlier", "spans"),
    [
        ("a\nb\n", [], [(0, 4)]),
        ("a\nb\n", ["a\nb\n"], []),
        ("a\nb\nc\n", ["a\nc\n"], [(2, 4)]),
        ("a\nb\n", ["a"], [(2, 4)]),
        ("a\r\nb\r\n", ["a\nb\n"], []),
        ("b\na\n", ["a\nb\n"], []),
        ("x\na\nx\n", ["a\nx\n"], [(0, 2)]),
        ("ab\n", ["b\n"], [(0, 3)]),
        ("a\nb\nc\n", ["a\n", "c\n"], [(2, 4)]),
    ],
)
def test_added_lines_are_those_the_earlier_versions_lack(text, earlier, spans):
    assert added_spans(text, earlier) == spans


def test_the_trimmed_comparison_agrees_with_counting_every_line():
    chance = random.Random(3)
    for _ in range(3000):
        old, new = ("".join(chance.choices("ab\n\n", k=chance.randrange(14))) for _ in range(2))
        spans = added_spans(new, [old])
        added = Counter(line for start, end in spans for line in new[start:end].split())
        assert added == Counter(new.split()) - Counter(old.split()), (old, new)


def test_context_is_the_first_line_and_three_on_either_side():
    text = "".join(f"{letter}\n" for letter in "abcdefghijklmnop")
    assert [text[start:end].split() for start, end in with_context(text, [(16, 18)])] == [["a"], list("fghijkl")]
