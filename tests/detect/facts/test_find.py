import hashlib
import json
import pickle
import random
import tomllib
from pathlib import Path

import pytest

import gate
from gate.detect.facts.find import ANALYSER_VERSION, FULL_SHARE, FactIndex, GuardedFact, filing, find_facts
from gate.judge.overlap import best_readings
from gate.match import Cause
from gate.system.shipped import shipped
from gate.text.fold import Folded
from gate.text.sentences import SENTENCE_END

CASES = list(map(json.loads, (Path(__file__).parents[2] / "cases/facts.jsonl").read_text("utf-8").splitlines()))
FACTS = list(dict.fromkeys(case["facts"][0]["text"] for case in CASES))

PHYSIO = "Starts physiotherapy next month; in hospital on Tuesday and Thursday afternoons"
LEASE = "Quillon pays 3,150 euros a month for the riverside warehouse"


def guarded(text, action="block"):
    return GuardedFact(text, Cause("fact", 1, action, "personal", "", source=text))


def matches(draft, *facts):
    return best_readings(find_facts(Folded(draft), [FactIndex(map(guarded, facts))]))


def found(draft, *facts):
    return [(m.cause.rule, m.cause.action, draft[m.start : m.end]) for m in matches(draft, *facts)]


class Plain:
    """A source with no index: the facts that `keep` accepts for a draft's keys."""

    def __init__(self, facts, keep=lambda fact, keys: True):
        self.facts, self.keep = facts, keep

    def candidates(self, keys):
        return [fact for fact in self.facts if self.keep(fact, keys)]


@pytest.mark.parametrize(
    ("fact", "before", "leak", "after", "rule", "action"),
    [
        (LEASE, "FYI: ", "QUILLON pays 3150 euros a\n> month for the riverside warehouse", ".", "exact", "block"),
        ("She has a stammer and dyslexia", "Odile ", "has a stammer and dyslexia", " too", "exact", "block"),
        ("I am a nurse", "Well, ", "I’m a nurse", " myself", "exact", "block"),
        ("He is out", "So ", "he is out", ".", "exact", "block"),
        ("合同金额是五百万", "我们知道", "合同金额是五百万", "。", "exact", "block"),
        (LEASE, "İİ The ", "riverside warehouse costs Quillon €3,150 monthly", ". Bye", "anchors", "block"),
        (LEASE, "Another tenant ", "pays 3.15k for a warehouse", " nearby.", "anchors", "flag"),
        ("The client account number is 84420917", "Use ", "84420917", " please", "anchors", "flag"),
        (PHYSIO, "I'll be unreachable two ", "afternoons a week because of my treatment", ".", "topic", "flag"),
        ("Takes lamotrigine for seizures", "I left the ", "lamotrigine", " at home", "topic", "flag"),
        ("Is being made redundant at Easter", "I'm being ", "laid off", ", sadly", "topic", "flag"),
        ("Oona has leukaemia", "", "Oona is off, she starts chemo", " soon", "topic", "flag"),
    ],
)
def test_a_fact_is_found_with_a_tight_span(fact, before, leak, after, rule, action):
    assert found(before + leak + after, fact) == [(f"fact.{rule}", action, leak)]


@pytest.mark.parametrize(
    ("fact", "draft"),
    [
        (PHYSIO, "Sprint reviews move to Tuesday and Thursday afternoons"),
        (PHYSIO, "My treatment is going well. The review is on Tuesday afternoon."),
        (PHYSIO, "My loan is paid out on Tuesday afternoon."),
        (LEASE, "You would pay 2,400 euros a month for the warehouse."),
        ("He is out", "That is where he is. Out of stock again!"),
        ("Takes lamotrigine for seizures", "Lamotrigine is back in stock."),
        ("Wilhelmina Okonkwo failed the forklift test", "Wilhelmina Okonkwo will test the new rota."),
        ("Is being made redundant at Easter", "My brother is being laid off."),
        ("Oona is being made redundant at Easter", "I'm being laid off."),
        ("The alarm system at her home is operational", "Reinstall the operating system at home."),
        ("The hotel's night porter is stealing from guests", "Ask the hotel's night porter for a taxi."),
        ("!!! 🙂", "!!! 🙂"),
        (PHYSIO, ""),
    ],
)
def test_a_near_miss_passes(fact, draft):
    assert found(draft, fact) == []


@pytest.mark.parametrize(
    "fact",
    [LEASE + "%" * 3000, "Quillon's $", "percent", "lease " * 500, "of the " * 300, "A. " * 300, "Oona Brandt " * 90],
    ids=lambda fact: fact[:20],
)
def test_a_degenerate_fact_is_filed_and_found(fact):
    assert all(1 <= share <= FULL_SHARE for share in filing(fact).values())
    assert "block" in {action for _, action, _ in found(fact, fact)}


def test_a_fact_written_like_a_title_is_not_one_long_name():
    draft = "I took the harbour ferry to the museum."
    assert found(draft, "The Harbour Ferry Contract Goes To Quillon Despite Safety Failures") == []


def test_every_place_is_reported_once_wherever_it_falls():
    rng, draft, starts = random.Random(1), "", []
    for _ in range(60):
        draft += "Nothing else happened here. " * rng.randrange(40)
        starts.append(len(draft))
        draft += LEASE + rng.choice([". ", " and "])
    assert [(m.start, m.end, m.cause.rule) for m in matches(draft, LEASE)] == [
        (start, start + len(LEASE), "fact.exact") for start in starts
    ]


def test_a_part_of_a_long_fact_is_a_leak():
    part = "the harbour board will revoke the dredging permit after the cadmium survey"
    fact = ". ".join([*FACTS[:20], part, *FACTS[20:30]])
    assert [text for _, _, text in found(f"We hear that {part}.", fact)] == [part[4:]]


def test_a_match_is_no_stronger_than_its_fact_and_never_quotes_it():
    (match,) = best_readings(find_facts(Folded(LEASE), [FactIndex([guarded(LEASE, "flag")])]))
    assert (match.cause.action, match.cause.context, match.cause.source) == ("flag", "personal", LEASE)
    assert "{reader}" in match.cause.message
    assert "Quillon" not in match.cause.message


def test_the_fact_that_explains_more_is_stronger():
    draft = "For the riverside warehouse Quillon is paying 3,150 euros monthly."
    other, longer = LEASE.replace("3,150", "2,900"), f"{LEASE} in Ghent"
    strength = {match.cause.source: match.strength for match in matches(draft, LEASE, other, longer)}
    assert strength[other] < strength[longer] == strength[LEASE] < 1
    assert [match.strength for match in matches(LEASE, LEASE)] == [1]


def test_a_readers_own_fact_clears_only_what_it_explains():
    facts = [gate.Fact(LEASE, "case/quillon"), gate.Fact(LEASE.replace("3,150", "2,900"), "case/other")]
    checker = gate.Gate.from_dict({"version": 1})
    assert checker.check(LEASE, to="case/quillon", facts=facts).verdict == "pass"
    assert checker.check(LEASE, to="case/other", facts=facts).verdict == "block"


def scrambled_drafts(count):
    """Drafts made of some words of a fact, a labelled draft and words for persons: many lie near a threshold."""
    rng = random.Random(2)
    for _ in range(count):
        case = rng.choice(CASES)
        words = [word for word in case["facts"][0]["text"].split() if rng.random() < 0.6]
        words += rng.sample(["I", "my", "she", ".", "treatment", "loan", "divorce", "7", *case["text"].split()], 4)
        rng.shuffle(words)
        yield " ".join(words)


def test_the_index_loses_no_match_that_a_loop_over_all_facts_finds():
    facts = [guarded(text) for text in (*FACTS, " ".join(FACTS[:25]), "He is out")]
    index, hits = FactIndex(facts), 0
    for draft in (*scrambled_drafts(1000), *(case["text"] for case in CASES), *FACTS):
        expected = find_facts(Folded(draft), [Plain(facts)])
        assert find_facts(Folded(draft), [index]) == expected, draft
        hits += bool(expected)
    assert 400 < hits < 1100


def test_the_index_follows_the_rule_that_a_store_follows():
    rng = random.Random(3)
    facts = [guarded(text) for text in (*scrambled_drafts(1500), " ".join(FACTS))]
    filed = {fact: filing(fact.text) for fact in facts}
    vocabulary = sorted({key for shares in filed.values() for key in shares})
    index = FactIndex(facts)
    rule = Plain(facts, lambda fact, keys: sum(n for key, n in filed[fact].items() if key in keys) >= FULL_SHARE)
    for size in (0, 5, 50, 200, 600, len(vocabulary)):
        keys = set(rng.sample(vocabulary, size))
        assert index.candidates(keys) == rule.candidates(keys)
    assert all(1 <= share <= FULL_SHARE for shares in filed.values() for share in shares.values())


def test_a_verdict_does_not_depend_on_other_facts_or_on_the_source():
    sources = [FactIndex(map(guarded, FACTS[::2])), FactIndex(map(guarded, FACTS))]
    for case in CASES:
        fact = case["facts"][0]["text"]
        together = [
            match for match in best_readings(find_facts(Folded(case["text"]), sources)) if match.cause.source == fact
        ]
        assert together == matches(case["text"], fact)


def test_a_used_index_can_be_pickled():
    index = FactIndex([guarded(LEASE)])
    expected = find_facts(Folded(LEASE), [index])
    assert find_facts(Folded(LEASE), [pickle.loads(pickle.dumps(index))]) == expected != []


@pytest.mark.parametrize("language", ["en", "tr", "fa"])
def test_topic_lists_are_sorted_and_have_no_duplicates(language):
    data = tomllib.loads(Path(shipped("patterns", "topics", f"{language}.toml")).read_text("utf-8"))
    for topic in ("health", "money", "legal", "family", "employment"):
        lists = [data[topic]["private"], data[topic]["owned"], *data[topic]["kinds"].values()]
        lists = [[phrase.strip().replace("=", "") for phrase in phrases.split(",")] for phrases in lists]
        assert all(phrases == sorted(phrases) for phrases in lists)
        assert len(set().union(*lists)) == sum(map(len, lists))


def test_the_version_changes_when_facts_would_be_filed_differently():
    """If this fails, raise ANALYSER_VERSION or WORDS_VERSION, so that stores file their facts anew; then update it."""
    digest = hashlib.sha256(json.dumps(list(map(filing, FACTS)), sort_keys=True).encode())
    digest.update(SENTENCE_END.encode())
    for folder in ("words", "topics"):
        for path in sorted(Path(shipped("patterns", folder)).iterdir()):
            digest.update(path.read_bytes())
    assert (ANALYSER_VERSION.split(".")[:2], digest.hexdigest()[:12]) == (["5", "5"], "d9c34e639e60")


ESCROW = "The escrow account number is 73920184"


@pytest.mark.parametrize("separator", [",", ";", ".", " ", "\t", "|", ":", "/", "-", "_", "،", ", "])
@pytest.mark.parametrize("other", ["7", "12", "120", "1200", "12.50", "48,000", "2027-03-14", "55510293"])
def test_a_number_blocks_beside_any_other_with_any_separator(separator, other):
    for cells in (["73920184", other], [other, "73920184"], [other, "73920184", other]):
        row = separator.join(cells)
        for draft in (f"escrow{separator}{row}", f"[{row}]"):
            assert "block" in {action for _, action, _ in found(draft, ESCROW)}, draft


@pytest.mark.parametrize(
    "row", ["quillon,warehouse,12,480", "quillon\twarehouse\t12\t480", "Quillon warehouse [480,125]"]
)
def test_cells_that_look_like_one_number_are_also_read_apart(row):
    assert found(row, "Quillon pays 480 for the warehouse") != []
    assert found(row.replace("480", "470"), "Quillon pays 480 for the warehouse") == []


def test_the_thousands_of_an_amount_in_prose_are_no_number_of_their_own():
    assert found("Quillon has a warehouse of 12,480 square feet.", "Quillon pays 480 for the warehouse") == []


def test_facts_that_are_scored_once_for_all_get_what_each_gets_alone():
    names = ["Quillon", "Brightwater", "Smith", "Oona Brandt"]
    facts = [f"{name} pays {n} euros for the riverside warehouse" for name in names for n in (3150, 2900, 3170, 40)]
    draft = f"{facts[0]}. She pays 40 euros for a warehouse. We pay for the riverside warehouse."
    together = matches(draft, *facts)
    for fact in facts:
        assert [match for match in together if match.cause.source == fact] == matches(draft, fact) != []
