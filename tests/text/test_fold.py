import random

import pytest

from gate.text.fold import Folded, fold
from gate.text.letters import folded_char
from gate.text.squeeze import SEPARATORS, Unsqueezer, squeeze

AWKWARD = "ab Z9İıßﬁ…™²é\u0301\u200b\u200c\u00ad\u0640\ufdfaيك۴Н한が\U0001d400\ud800\r\n\x00-_."


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("İZMİR", "izmir"),
        ("KIRLANGIÇ", "kırlangıç"),
        ("Straße", "STRASSE"),
        ("Tromsø", "Tromso"),
        ("cafe\u0301", "CAFÉ"),
        ("كاروان آبي", "کاروان آبی"),
        ("۱۴۰۵", "1405"),
        ("Ｈｅｒｏｎ", "heron"),
        ("Нerоn", "heron"),
        ("ΟΔΟΣ", "οδός"),
        ("ЦАПЛЯ", "цапля"),
    ],
)
def test_spellings_of_one_word_fold_alike(one, other):
    assert fold(one) == fold(other)


def test_marks_that_make_another_letter_are_kept():
    assert fold("か") != fold("が")
    assert fold("कल") != fold("काल")


def test_folding_is_final_and_lowering_keeps_the_length():
    for code in [*range(0x3400), *range(0xFB00, 0x10000), *range(0x1D400, 0x1D800)]:
        folded = folded_char(chr(code))
        assert "".join(map(folded_char, folded)) == folded
        assert len(folded.lower()) == len(folded)


def test_fast_folding_and_offsets_agree_with_a_character_by_character_map(monkeypatch):
    monkeypatch.setattr("gate.text.fold._BLOCK", 16)
    rng = random.Random(1)
    many = "".join(map(chr, range(0xC0, 0x180)))
    for round_ in range(400):
        text = "".join(rng.choices(AWKWARD, k=rng.randrange(40))) + many * (round_ % 20 == 0)
        folded = Folded(text)
        assert folded.text == "".join(map(folded_char, text))
        assert folded.lower == folded.text.lower()
        origins = [index for index, char in enumerate(text) for _ in folded_char(char)]
        assert [folded.origin(position) for position in range(len(folded.text))] == origins


def test_unsqueezing_agrees_with_a_plain_list_in_any_order():
    rng = random.Random(2)
    for _ in range(300):
        text = "".join(rng.choices(["a", "ب", " ", "-", "\n", "%20", "      "], k=rng.randrange(1, 60)))
        kept = [index for index, char in enumerate(text.replace("%20", "   ")) if char not in SEPARATORS]
        assert squeeze(text) == "".join(text[index] for index in kept)
        order = rng.sample(range(len(kept)), len(kept))
        locate = Unsqueezer(text).position
        assert [locate(index) for index in order] == [kept[index] for index in order]
