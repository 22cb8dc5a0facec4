import random

import pytest

from gate import Gate


def found(term, text, **options):
    report = Gate.from_dict({"terms": [{"match": term, **options}]}).check(text)
    findings = [finding for finding in report.findings if finding.rule.startswith("term.")]
    assert all(text[finding.start : finding.end] == finding.text for finding in findings)
    return [finding.text for finding in findings]


@pytest.mark.parametrize(
    ("term", "template", "written"),
    [
        *[
            ("Blue Heron", "We ship {} today", written)
            for written in (
                "BLUE HERON", "blueheron", "blue_heron", "blue-heron", "blue.heron", "blue/heron", "Blue%20Heron",
                "blue+heron", "Blue\u00a0Heron", "Blue\u2011Heron", "Blue  Heron", "Blue\r\nHeron", "Blue\n> Heron",
                "Blue\n# Heron", "Blue\n   // Heron", "Blue-\nHeron", "Blue He-\nron", "Blue** Heron", "Blúe Hèron",
                "Bl\u200bue He\u00adron", "Вluе Неrоn", "𝐁𝐥𝐮𝐞 𝐇𝐞𝐫𝐨𝐧", "Blue Herons", "Blue Heron\u0301",
                "Blue\x00 Heron",
            )
        ],
        ("Blue Heron", "get{}Config()", "BlueHeron"),
        ("Blue Heron", "API{}2", "BlueHeron"),
        ("Blue Heron", "{}'s queue", "Blue Heron"),
        ("Blue Heron", "{}™", "Blue Heron"),
        ("Blue Heron", "x%2F{}", "blue-heron"),
        ("Blue Heron", 'one\\n{}"', "blue heron"),
        ("Blue Heron", "ﬁ…ß\ufdfa {}", "Blue Heron"),
        ("BlueHeron", "the {} plan", "blue heron"),
        ("St. Kilda", "ask {}.", "St. Kilda"),
        ("Orla, Inc.", "ask {} now", "Orla Inc"),
        ("O'Dwyer", "ask {}", "O’Dwyer"),
        ("C++", "in {}.", "c++"),
        ("#war-room", "see {}", "#war-room"),
        ("Canary", "both {} died", "Canaries"),
        ("Lynx", "two {}", "Lynxes"),
        ("kırlangıç", "{}", "KIRLANGIÇ"),
        ("izmir", "{}", "İZMİR"),
        ("Zeplin", "Yarın {} konuşalım", "Zeplinlerimizden"),
        ("Çakmak", "{} yeni sürümü", "Çakmağın"),
        ("Zeplin", "{} bir hata var", "Zeplinde"),
        ("صقر", "{}", "ص\u064eقر"),
        ("صقر", "{}", "ص\u0640قر"),
        ("صقر", "{}", "ص\u200fقر"),
        ("صقر", "{} ما", "صقر\u064c"),
        ("شاهین", "از {} خبری نیست", "شاهینهایمان"),
        ("شاهین", "از {}\u200cهای ما", "شاهین"),
        ("گل\u200cیخ", "پروژه {}", "گل یخ"),
        ("Zeplin", "{} آماده است", "Zeplinها"),
        ("青鷺", "来週{}を公開", "青鷺"),
        ("青鷺", "来週{}を公開", "青\n鷺"),
        ("Heron", "来週{}を公開", "Heron"),
        ("นกยาง", "โครงการ{}เสร็จ", "นกยาง"),
        ("왜가리", "{}는 내일", "왜가리"),
    ],
)  # fmt: skip
def test_a_term_is_found_in_this_spelling(term, template, written):
    assert found(term, template.format(written)) == [written]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("Blue Heron", "It is blue. Heron numbers are up."),
        ("Blue Heron", "It is blue.\nHeron numbers are up."),
        ("Blue Heron", "blue\n\nheron"),
        ("Blue Heron", "blue, heron"),
        ("Blue Heron", "- blue\n- heron"),
        ("Blue Heron", "a blue heronry"),
        ("Tomake", "to make"),
        ("Otter", "hotter, h\u00adotter, otterly"),
        ("Otter", "x9oTtERq0"),
        ("Plan", "The plane and the plant"),  # Turkish endings, in English
        ("LRK-100", "LRK-1004"),
        ("C++", "plan c"),
        ("Bot", "вот так"),
        ("شاه", "شاهراه"),
        ("かき", "かぎ"),
        ("かき", "かき\u3099"),
        ("왜가리", "왜가린"),
        ("कल", "कला"),
    ],
)
def test_a_near_miss_is_not_the_term(term, text):
    assert found(term, text) == []


def test_positions_hold_after_letters_that_grow_when_lowered():
    (finding,) = Gate.from_dict({"terms": [{"match": "Blue Heron"}]}).check("İİ Blue Heron").findings
    assert (finding.start, finding.end, finding.line, finding.column) == (3, 13, 1, 4)


def test_a_short_term_inside_a_longer_one_that_fails_is_found():
    assert found(["Heron", "Blue Heron Phase Two"], "Blue Heron Phase") == ["Heron"]


def test_the_longer_of_two_nested_terms_is_reported():
    assert found(["Heron", "Blue Heron"], "Blue Heron") == ["Blue Heron"]


def test_case_sensitive_terms_leave_the_ordinary_word():
    assert found("Atlas", "an atlas, ATLAS and Atlas", case_sensitive=True) == ["Atlas"]


def test_unless_excuses_only_the_occurrence_inside_its_phrase():
    gate = Gate.from_dict({"terms": [{"match": "Atlas", "unless": ["MongoDB Atlas"]}]})
    assert [finding.start for finding in gate.check("mongodb\nAtlas hosts Atlas").findings] == [20]


def test_a_planted_term_is_selected_exactly_in_any_surroundings():
    rng = random.Random(4)
    noise = ["İ", "ß", "…", "\ufdfa", "e\u0301", "\u200b", "😀", "\r\n", " ", "word", "한", "\ud800"]
    for _ in range(200):
        written = "".join(
            rng.choice([" ", "-", "\r\n", "%20"]) if char == " " else char + rng.choice(["", "", "\u200b", "\u0301"])
            for char in "Blue Hero"
        )
        before, after = ("".join(rng.choices(noise, k=rng.randrange(12))) for _ in range(2))
        assert found("Blue Heron", f"{before} {written}n {after}") == [f"{written}n"]


def test_a_term_across_the_scanner_s_block_edge_is_found_once():
    for shift in range(12):
        assert found("Blue Heron", "x" * (65536 - shift) + " Blue%20Heron ok") == ["Blue%20Heron"]


def test_every_entry_that_shares_a_spelling_is_judged():
    terms = [{"match": "Blue Heron", "context": "public"}, {"match": "blueheron", "context": "case/orla"}]
    for listed in (terms, terms[::-1]):
        assert [f.context for f in Gate.from_dict({"terms": listed}).check("BlueHeron").findings] == ["case/orla"]
