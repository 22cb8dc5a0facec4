import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gate.errors import GateError
from gate.system.shipped import shipped
from gate.text.fold import Folded
from gate.text.sentences import sentences
from gate.text.sorted_file import SortedTable
from gate.text.stems import stem
from gate.text.words import OVERLAP, passages, weight, weighted_keys, whole


def keys(text):
    return list(weighted_keys(text))


@pytest.mark.parametrize(
    "forms",
    [
        ("pay", "Pays", "paid", "PAYING"),
        ("diagnosed", "diagnosis"),
        ("Tromsø", "Tromso", "Tromsø's"),
        ("dava", "davası", "davadan", "DAVASI"),
        ("borç", "borcum", "borcu", "borçlarım"),
        ("boşanmak", "boşanıyorum", "boşandı"),
        ("plan", "planı", "plans"),
        ("Borealis", "Borealis'in"),
        ("درمان", "درمانم", "درمانش"),
        ("بیماری", "بيماري", "بیماری\u200cام", "بیماری ها"),
        ("dialysis", "dial\u200cysis", "ｄｉａｌｙｓｉｓ"),
    ],
)
def test_the_forms_of_a_word_share_one_key(forms):
    assert len(keys(forms[0])) == 1
    assert [keys(form) for form in forms] == [keys(forms[0])] * len(forms)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (["#48000"], ["48,000", "48000", "48k", "48 000", "48.000", "forty-eight thousand", "48 bin", "۴۸٬۰۰۰"]),
        (["#48000"], ["kırk sekiz bin", "چهل و هشت هزار", "48,000.00", "48 grand"]),
        (["#940"], ["940", "nine hundred and forty", "dokuz yüz kırk", "نهصد و چهل"]),
        (["#2500000"], ["2.5m", "2,5 milyon", "iki buçuk milyon", "۲ میلیون و ۵۰۰ هزار", "25,00,000"]),
        (["#1234.5"], ["1,234.50", "1.234,50"]),
        (["#22", "percent"], ["22%", "%22", "twenty-two percent", "yüzde 22", "۲۲ درصد"]),
        (["#90", "dollar"], ["$90", "90 USD", "ninety dollars", "90 dolar"]),
        (["@m3", "@m3-3"], ["3 March", "March 3rd", "the third of March", "Mar. 3", "3 Mart'ta", "۳ مارس"]),
        (["#2027", "@m3", "@m3-14"], ["2027-03-14", "14/03/2027", "3/14/27", "14.03.2027", "March 14, 2027"]),
        (["#2027", "@m3-4", "@m4-3"], ["03/04/2027", "04/03/2027"]),
        (["#1405", "@s12", "@s12-12"], ["۱۴۰۵/۱۲/۱۲", "دوازدهم اسفند ۱۴۰۵"]),
        (["#15:00"], ["15:00", "3pm", "3 p.m.", "3:00 PM"]),
        (["@m11"], ["on November"]),
        (["#2", "day"], ["on two days"]),
        (["#2", "#48000"], ["48k and two more"]),
        (["#123", "#555"], ["555 123", "555-123"]),
        ([], ["one of them", "it may", "bir", "یک"]),
    ],
)
def test_a_number_has_one_key_in_any_spelling(expected, spellings):
    assert {spelling: sorted(keys(spelling)) for spelling in spellings} == dict.fromkeys(spellings, expected)


def test_rare_words_and_exact_numbers_weigh_more():
    for texts in (("day", "custody", "sertraline", "zzyzzogeton"), ("3", "100", "940", "739104"), ("ev", "haciz")):
        weights = [weight(keys(text)[0]) for text in texts]
        assert weights == sorted(set(weights))


def test_the_small_words_of_other_languages_are_not_rare():
    assert max(weighted_keys("und avec pero nicht").values()) < 2


def anchors(text):
    passage = whole(Folded(text))
    return [(*passage.span(at, at), passage.sentence_of[at]) for at, keys in enumerate(passage.keys) for _ in keys]


def test_anchors_select_the_original_text():
    text = "İİ the café ﬁled nine hundred and\r\nforty forms.\n\nPriya's turn: 2027-03-14"
    found = [(text[start:end], sentence) for start, end, sentence in anchors(text)]
    assert found[1:5] == [("café", 0), ("ﬁled", 0), ("nine hundred and\r\nforty", 0), ("forms", 0)]
    assert [words for words, _ in found[5:]] == ["Priya's", "turn", *["2027-03-14"] * 3]
    assert found[5][1] > 0


@pytest.mark.parametrize("count", [900, 1300, 1431, 2081, 5000])
def test_every_run_of_words_lies_whole_in_some_passage(count):
    numbers = [f"{number}" for number in range(10_000, 10_000 + count)]
    found = [passage.words for passage in passages(Folded(" ".join(numbers)))]
    assert max(map(len, found)) < 1000
    for first, last in zip(numbers, numbers[OVERLAP - 1 :], strict=False):
        assert any(words[0] <= first and last <= words[-1] for words in found)


@pytest.mark.parametrize("unit", ["\n", "! ", "东", "a-", " "])
def test_a_passage_is_bounded_whatever_the_text(unit):
    assert max(len(passage.words) for passage in passages(Folded(unit * 70_000))) < 35_000


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Ek paid 3.5 crowns, e.g. by card.", " ", "Did he?", " ", "Yes!"],
        ["A line that\nwraps", "\n\n", "A heading", "\n", "- an item", "\r\n", "- another"],
        ["İlk cümle.", " ", "چطوری؟", " ", "完了。", "", "See example.com now"],
    ],
)
def test_sentences_end_at_marks_blank_lines_and_list_items(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in sentences(Folded(text))] == parts[::2]


def test_odd_text_gives_spans_in_order():
    pieces = "❶ ፩ ½ 0 12 000 1,000 99/99/99 99:99 pm k million and th March on"
    pieces += " iki buçuk هزار و \u200c \ud800 ' I'm . \n 东 कि A+"
    rng = random.Random(1)
    for _ in range(1500):
        text = "".join(rng.choice(pieces.split(" ")) + rng.choice(["", " ", " "]) for _ in range(12))
        spans = [anchor[:2] for anchor in anchors(text)]
        assert spans == sorted(spans)
        assert all(0 <= start < end <= len(text) for start, end in spans)


def test_threads_stem_as_one_thread_does():
    words = [f"{a}{b}{c}izations" for a in "bcdfg" for b in "aeiou" for c in "klmnprst"] * 5
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(stem, words)) == list(map(stem, words))


@pytest.mark.parametrize("name", ["rarity.tsv", "roots.tsv"])
def test_a_shipped_table_answers_as_a_dictionary_would(name):
    path = shipped("patterns", "words", name)
    lines = Path(path).read_bytes().splitlines()[1:]
    rows = dict(line.decode().split("\t") for line in lines)
    assert lines == sorted(lines)
    assert len(rows) == len(lines)
    table = SortedTable(path)
    assert [word for word, value in rows.items() if table.get(word) != value] == []
    for word in ("", "0", "\U0010ffff", *(word[:-1] for word in list(rows)[::97])):
        assert table.get(word) == rows.get(word)


@pytest.mark.parametrize("content", ["", "# only a heading\n", "# cut short\nword\t1"])
def test_a_damaged_table_is_an_error(write, content):
    with pytest.raises(GateError, match="reinstall"):
        SortedTable(str(write("rarity.tsv", content)))


def test_a_contraction_reads_as_its_words():
    assert whole(Folded("She’s out, I'm not")).words == whole(Folded("She is out, I am not")).words
