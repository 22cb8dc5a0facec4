import textwrap

import pytest

from gate.evidence.meaning.pieces import pieces

LONG = "The shop that Rosa Lind opened on Mill Street in March is unable to repay what it owes to Northern Flour"


def texts(text):
    found = list(pieces(text))
    assert all(text[piece.start : piece.end] == piece.text for piece in found)
    return [piece.text for piece in found]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "lines",
    [
        ["lunch is at noon", "the shop cannot pay", "see you there"],
        ["Hi Tom,", "The shop cannot pay.", "Best", "Ann"],
        ["## Money", "The shop cannot pay."],
        ["ناهار ظهر است", "مغازه پول ندارد"],
        [LONG.lower(), LONG.lower()],
    ],
)
def test_a_line_of_its_own_is_a_piece(lines, ending):
    assert texts(ending.join(lines)) == lines


@pytest.mark.parametrize("quote", ["", "> "])
@pytest.mark.parametrize("width", range(66, 81))
def test_a_wrapped_sentence_stays_whole(width, quote):
    wrapped = textwrap.fill(LONG + ".", width, initial_indent=quote, subsequent_indent=quote)
    assert texts(wrapped) == [wrapped]


@pytest.mark.parametrize("text", ["we met again, " * 90, "we met again " * 90, "店没有钱，" * 200, "店" * 1000])
def test_a_run_on_sentence_is_cut_and_nothing_is_lost(text):
    found = texts(text)
    assert max(map(len, found)) <= 300
    assert "".join("".join(found).split()) == "".join(text.split())


def test_a_long_link_is_left_out():
    assert texts(f"See https://example.com/{'a1-' * 200} as the shop cannot pay.") == ["See", "as the shop cannot pay."]
