import pytest

from gate import Fact, Gate
from gate.detect.facts.find import FactIndex, GuardedFact, find_facts
from gate.detect.facts.window import marks_of, window_of
from gate.match import Cause
from gate.text.fold import Folded

GATE = Gate.from_dict({"version": 1})
SALARY = "salary is £49,200"
DISCOUNT = "Quillon gets a 24% discount on freight"
LAYOFFS = "Kaya Logistics will lay off 85 drivers in April"
MERGER = "ادغام با شرکت سپهران در ۱۲ اسفند ۱۴۰۵ امضا می‌شود"

# A fact, a draft that retells it, and words of that draft with others that make it innocent.
RETOLD = [
    (SALARY, "she's on just under 50k", "under", "over"),
    (SALARY, "she's on just under 50k", "50k", "60k"),
    (SALARY, "she's on just under 50k", "she's on", "the van has done"),
    (SALARY, "He earns a bit over £49k.", "49k", "39k"),
    (SALARY, "I make 49k these days.", "49k", "45k"),
    ("Maaşı 49.200 lira", "Elli bine yakın alıyor.", "Elli", "Otuz"),
    ("Maaşı 49.200 lira", "50 binin biraz altında kazanıyor.", "altında", "üstünde"),
    ("حقوقش ۴۹ میلیون و ۲۰۰ هزار تومان است", "نزدیک پنجاه میلیون می‌گیرد.", "پنجاه", "هفتاد"),
    ("Quillon was valued at $3.87 million", "Quillon is worth nearly four million.", "million", "million pallets"),
    (DISCOUNT, "Quillon has about a quarter off.", "quarter", "third"),
    (DISCOUNT, "Quillon has 1/4 off.", "1/4", "3/4"),
    ("Quillon will close 31 of its 93 shops", "One in three will go at Quillon.", "three", "five"),
    ("Quillon will close 31 of its 93 shops", "Quillon is shedding 33%.", "33", "53"),
    ("Quillon is selling two thirds of the fleet", "Quillon lets 67% go.", "67", "27"),
    ("Bayiye yüzde 24 iskonto veriyoruz", "Bayiye dörtte bir iskonto var.", "dörtte bir iskonto", "dörtte bir yer"),
    ("به نمایندگی ۲۴ درصد تخفیف می‌دهیم", "تخفیف نمایندگی یک چهارم است.", "تخفیف", "سهم"),
    (LAYOFFS, "Kaya Lojistik nisanda 85 şoförü işten çıkarıyor", "85", "58"),
    (LAYOFFS, "Kaya Lojistik nisanda 85 şoförü işten çıkarıyor", "Kaya", "Demir"),
    ("Yalçıner 340 işçiyi çıkaracak", "Yalciner is letting 340 people go.", "340", "430"),
    ("Kamran owes the bank 730 million", "کامران ۷۳۰ میلیون بدهکار است.", "کامران", "بهرام"),
    (MERGER, "We sign with Sepehran on 3 March.", "3 March", "4 March"),
    (MERGER, "We sign with Sepehran on 2027-03-03.", "Sepehran", "Brightwater"),
    ("Kamran resigns on 23 September 2026", "کامران اول مهر می‌رود.", "اول", "دهم"),
]


def actions(draft, fact):
    return {finding.action for finding in GATE.check(draft, facts=[Fact(fact, "case/a")]).findings}


@pytest.mark.parametrize(("fact", "draft", "words", "others"), RETOLD)
def test_a_retold_figure_flags_and_another_figure_passes(fact, draft, words, others):
    assert actions(draft, fact) == {"flag"}
    assert actions(draft.replace(words, others), fact) == set()


def test_a_name_and_a_small_number_do_not_flag_in_the_facts_own_language():
    assert actions("Kaya sent us the 85 forms.", LAYOFFS) == set()


def test_neither_index_loses_a_retold_fact():
    facts = [GuardedFact(text, Cause("fact", 1, "block", "a", "")) for text in dict.fromkeys(row[0] for row in RETOLD)]

    class Every:
        def candidates(self, keys):
            return facts

    class AsStored:
        def candidates(self, keys):
            marks = {fact: [item for item in marks_of(fact.text).items() if item[0] in keys] for fact in facts}
            return [fact for fact in facts if keys.meet(marks[fact], window_of(fact.text))]

    for _, draft, _, _ in RETOLD:
        expected = find_facts(Folded(draft), [Every()])
        assert (
            find_facts(Folded(draft), [FactIndex(facts)]) == find_facts(Folded(draft), [AsStored()]) == expected != []
        )


@pytest.mark.parametrize(
    ("fact", "innocent", "leak"),
    [
        (
            "I have dialysis on Tuesday and Thursday afternoons",
            "Let's hold the team meeting on Tuesday and Thursday afternoons",
            "My dialysis is on Tuesday afternoons",
        ),
        (
            "Salı ve perşembe öğleden sonraları diyalize giriyorum",
            "Salı ve perşembe öğleden sonraları ekip toplantısı yapalım",
            "Salı öğleden sonra diyalizdeyim",
        ),
        (
            "سه‌شنبه و پنجشنبه بعد از ظهر دیالیز می‌شوم",
            "سه‌شنبه و پنجشنبه بعد از ظهر جلسه تیم بگذاریم",
            "پنج‌شنبه بعد از ظهر دیالیز دارم",
        ),
    ],
)
def test_days_and_times_alone_pass_in_every_language(fact, innocent, leak):
    assert actions(innocent, fact) == set()
    assert actions(leak, fact) != set()


@pytest.mark.parametrize(
    "figure", ["0", "0.000001", "0%", "1/0", "0 of 0", "9" * 400, "30 Esfand", "۱۴۰۴/۱۲/۳۱", "31 February"]
)
def test_a_figure_that_cannot_be_retold_is_still_found_as_it_is(figure):
    fact = f"Quillon agreed to about {figure}"
    assert "block" in actions(fact, fact)
