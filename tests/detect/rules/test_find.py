import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

import gate
from gate.detect.rules import cues as rule_cues
from gate.detect.rules.find import RuleSet, _located, _opens, _outline
from gate.detect.rules.packs import builtin_rules
from gate.detect.scanner import Scanner
from gate.judge.overlap import best_readings
from gate.text.fold import Folded

TOKEN = "ghp_" + "FAKE0000" * 4 + "FAKE"
KEY_LINE = "FAKEfake" * 8
SESSION = "https://claude.ai/code/session_00FakeFakeFake"


@cache
def shipped_rules():
    rules = RuleSet(builtin_rules())
    return rules, Scanner(rules.keys)


def matches(text, channel="email", engine=None):
    rules, scanner = engine or shipped_rules()
    folded = Folded(text)
    every = rules.find(folded, scanner.hits(folded.lower), channel)
    return best_readings(sorted(every, key=lambda m: (m.start, m.cause.rule)))


def found(text, channel="email"):
    return [(match.cause.rule, text[match.start : match.end]) for match in matches(text, channel)]


def test_every_example_does_what_it_says():
    bare = gate.Gate.from_dict({})
    for rule in builtin_rules():
        for examples, wanted in ((rule.must_match, True), (rule.must_not_match, False)):
            for example in examples:
                findings = bare.check(example, channel=rule.example_channels[example]).findings
                assert any(finding.rule == rule.cause.rule for finding in findings) == wanted, example


@pytest.mark.parametrize(
    "sentence",
    ["As noted in section 3.2 of the internal feedback doc", "As per your feedback, I restructured this section"],
)
@pytest.mark.parametrize("frame", ["{}", "Hi Noor,\n\n{}, so the date moves.\n\nBest,\nSam"])
def test_the_two_motivating_leaks_block_with_no_policy(sentence, frame):
    assert gate.check(frame.format(sentence), channel="email").verdict == "block"


@pytest.mark.parametrize(
    ("channel", "text", "expected"),
    [
        ("email", "As per your\nfeedback", [("residue.edit-narration", "As per your\nfeedback")]),
        ("email", "> As per your\r\n> feedback", [("residue.edit-narration", "As per your\r\n> feedback")]),
        (
            "pr",
            "This is PR B of the plan. My earlier revision cached it.",
            [("reference.plan-step", "PR B of the plan"), ("residue.edit-narration", "My earlier revision cached")],
        ),
        ("pr", "Fixes #41.", []),
        ("commit", f"Trim\n\nClaude-Session: {SESSION}\n", [("reference.session-link", f"Claude-Session: {SESSION}")]),
        ("commit", "Trim\n\nCo-Authored-By: Sam <sam@example.com>", []),
        ("email", "İİ ﬁne.\n[Your\u200b Name]", [("residue.placeholder", "[Your\u200b Name]")]),
        ("email", "مورد F\u2011۱۲ حل شد", [("reference.label", "F\u2011۱۲")]),
        ("email", "[ADINIZ SOYADINIZ]", [("residue.placeholder", "[ADINIZ SOYADINIZ]")]),
        ("email", "Blocked by CORE-812.", [("reference.ticket", "CORE-812")]),
        ("commit", "Blocked by CORE-812.", []),
        ("pr", "Hide `<think>` by default.", []),
        ("pr", "```\n[Your Name]\n```", []),
        ("pr", "```\n[Your Name]", [("residue.placeholder", "[Your Name]")]),
        ("email", "```\n[Your Name]\n```", [("residue.placeholder", "[Your Name]")]),
        ("pr", f"Use `{TOKEN}`.", [("secret.token", TOKEN)]),
        ("code", f"令牌{TOKEN}  # [Your Name], F-12, /Users/odile/x.py", [("secret.token", TOKEN)]),
        ("code", "https://ci:Fake-Pw@9@git.example.com/a", [("secret.url-password", "Fake-Pw@9")]),
    ],
)
def test_a_match_selects_the_original_text_on_the_channels_where_it_is_a_leak(channel, text, expected):
    assert found(text, channel) == expected


@pytest.mark.parametrize("before", ['"line\\n', "a\\t", "token%3D", "Bearer%20", "path%2f"])
@pytest.mark.parametrize(
    "token", [TOKEN, "AKIAFAKEFAKEFAKE2345", "sk-proj-" + "FAKE0000" * 4, "hf_" + "FAKEfake00" * 3 + "FAKE"]
)
def test_a_credential_is_found_after_an_escape(before, token):
    assert ("secret.token", token) in found(before + token, "code")


def test_a_card_number_in_code_is_masked_beside_another_finding():
    report = gate.check(f'pay("4111 1111 1111 1111", "{TOKEN}")', channel="code")
    assert [finding.rule for finding in report.findings] == ["secret.card-number", "secret.token"]
    assert "1111" not in str(report.to_dict())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. I cut the jargon. We open at six.", ["I cut the jargon."]),
        ("The jargon, all of it, I cut.", ["The jargon, all of it, I cut."]),
        ("I cut\r\nthe jargon.", ["I cut\r\nthe jargon."]),
        ("I cut the hedge. The jargon is hard.", []),
        ("I cut the hedge\nJargon is hard", []),
        ("I cutlassed the jargon.", []),
        ("I cut the jargon from the contract.", []),
        ('She said "I cut the jargon" and left.', []),
        ("We met (in May) at (put the venue here) twice.", ["(put the venue here)"]),
        ("We met (put simply) at the venue here.", []),
    ],
)
def test_cues_count_in_any_order_but_only_within_one_sentence_or_bracket(text, expected):
    assert [words for _, words in found(text)] == expected


@pytest.mark.parametrize("prefix", ["", "> ", "    ", "# "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
@pytest.mark.parametrize("footer", [["-----END PRIVATE KEY-----"], []])
def test_a_private_key_is_covered_to_its_last_line_however_it_is_pasted(prefix, newline, footer):
    key = (newline + prefix).join(["-----BEGIN PRIVATE KEY-----", *[KEY_LINE] * 50, "FAKE0w==", *footer])
    assert found(f"Use this:\n{key}\n\nThanks for asking.") == [("secret.private-key", key)]


def test_a_token_longer_than_its_window_is_covered_whole():
    token = "sk-proj-" + "FAKE0000" * 200
    assert found(f"key: {token}.") == [("secret.token", token)]


def test_the_edge_of_a_window_is_not_the_end_of_a_word():
    rule = builtin_rules()[0]
    form = rule.forms[0]._replace(regex=r"akia[a-z]{4,8}\b", keys="akia", openings="akia", reach=10, guards=[])
    rules = RuleSet([rule._replace(forms=(form._replace(case_sensitive=False),))])
    spans = [(m.start, m.end) for m in matches("akiaabcdefghijk and akiaabcdefg", engine=(rules, Scanner(rules.keys)))]
    assert spans == [(20, 31)]


@pytest.mark.parametrize(
    ("text", "deleted"),
    [
        ("Sure! Here is the revised email:\n\nHi Noor,", ["Sure! Here is the revised email:"]),
        ("See you.\n\nWould you like me to make it more formal?\n", ["Would you like me to make it more formal?"]),
        ("See you at six, and would you like me to make it more formal?", []),
        ("<think>a < b\nso</think>Hi <think>c</think>", ["<think>a < b\nso</think>", "<think>c</think>"]),
        ("so keep it short.</think>Hi Noor,", []),
        ("Prices rose【4:0†source】.", ["【4:0†source】"]),
        (f"Read {SESSION} first.", []),
        ("Regards,\n[Your Name]", []),
    ],
)
def test_only_residue_that_stands_alone_may_be_deleted(text, deleted):
    assert matches(text)
    assert [text[match.start : match.end] for match in matches(text) if match.replacement == ""] == deleted


@pytest.mark.parametrize(
    ("draft", "known"),
    [
        ("We closed finding R-7.", "Any news on R-7?"),
        ("It follows item 4 of the review notes.", "My review notes are in your folder."),
    ],
)
def test_a_reader_who_has_the_label_or_the_name_may_be_pointed_to_it(draft, known):
    assert gate.check(draft).verdict == "flag"
    assert gate.check(draft, known=[known]).verdict == "pass"


def test_colleagues_may_have_references_but_not_residue_or_secrets():
    report = gate.check(f"F-12 is fixed. Internal only.\n{TOKEN}\n[Your Name]", to="shared/internal")
    assert [finding.rule for finding in report.findings] == ["secret.token", "residue.placeholder"]


def test_allowing_a_blocking_rule_leaves_no_weaker_finding_on_the_same_words():
    assert gate.check("Regards,\n[Your Name]", allow=["residue.placeholder"]).verdict == "pass"


def mixed_drafts(count):
    chance = random.Random(7)
    examples = [example for rule in builtin_rules() for example in (*rule.must_match, *rule.must_not_match)]
    for _ in range(count):
        pieces = chance.sample(examples, 5)
        fillers = ["Nothing much happened." + " And so on." * chance.randrange(60) for _ in pieces]
        gaps = chance.choices([" ", "\n", "\n\n", "\r\n"], k=len(pieces))
        yield "".join(piece + gap + filler + gap for piece, gap, filler in zip(pieces, gaps, fillers, strict=True))


def test_windows_round_triggers_find_what_a_scan_of_the_whole_text_finds():
    def everywhere(form):
        # The guards' own reach follows the form's, so both engines run without them.
        return form._replace(keys="", locator=r"\A", reach=10**6, guards=[], cues=[])

    def engine(change):
        rules = RuleSet(
            [rule._replace(forms=tuple(change(f) for f in rule.forms if f.regex)) for rule in builtin_rules()]
        )
        return rules, Scanner(rules.keys)

    def spans(text, engine):
        return {(m.start, m.end, m.cause.rule) for m in matches(text, engine=engine)}

    # A locator may ask for more than its regex does, such as a position, so only marked triggers are compared.
    windowed = engine(lambda form: everywhere(form) if form.locator else form._replace(guards=[], cues=[]))
    whole = engine(everywhere)
    total = 0
    for text in mixed_drafts(100):
        expected = spans(text, whole)
        assert spans(text, windowed) == expected
        total += len(expected)
    assert total > 200


def test_bisection_finds_an_opening_just_when_trying_each_does():
    chance = random.Random(8)
    lists = [form.openings.split("|") for rule in builtin_rules() for form in rule.forms if form.keys]
    for openings in lists:
        for one in chance.choices(openings, k=5) + chance.choice(lists)[:5]:
            for words in (one, one[:-1], one + "x", one.upper()):
                assert _opens(openings, words) == words.startswith(tuple(openings))


def test_the_index_of_phrases_finds_one_just_when_trying_each_does():
    chance = random.Random(10)
    cues = [cue.split("|") for rule in builtin_rules() for form in rule.forms for cue in form.cues]
    outcomes = set()
    for cue in cues * 10:
        words = (chance.choice(cue) + chance.choice(["", "x "]) + chance.choice(chance.choice(cues))).split()
        words = words[chance.randrange(2) :]
        spaced = f" {' '.join(words)} "
        expected = any(phrase in spaced for phrase in cue)
        assert rule_cues._has_one(rule_cues._Words(set(words), spaced), "|".join(cue)) == expected
        outcomes.add(expected)
    assert outcomes == {True, False}


def test_a_locator_that_starts_with_zero_finds_what_a_class_of_digits_finds():
    chance = random.Random(11)
    text = "".join(chance.choices("0123456789 -aی😀\ud800", k=5000))
    expected = [run.start() for run in re.finditer("[0-9][0-9 -]{8}[0-9]", text)]
    assert list(_located({"(?:0[0 -]{8}0)": [7]}, text)) == [([7], expected)]


def test_every_match_of_a_locator_starts_with_the_character_that_is_looked_for_first():
    for locator in {form.locator for rule in builtin_rules() for form in rule.forms if form.locator}:
        if literal := _outline(locator)[0]:
            assert re._parser.parse(locator)[0] == (re._parser.LITERAL, ord(literal)), locator


def test_threads_that_share_a_rule_set_get_the_same_matches():
    drafts = list(mixed_drafts(40))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(matches, drafts)) == [matches(draft) for draft in drafts]


@pytest.mark.parametrize(
    "unit", [*" \n[{<`-_.1aA/\\:*【", "<think>", "api_key_", "://a:", "-----BEGIN PRIVATE KEY-----", "jargon ", "(put "]
)
def test_a_flood_hides_no_leak_after_it(unit):
    """A rule that backtracks would take hours here."""
    assert ("secret.token", TOKEN) in found(unit * (100_000 // len(unit)) + "(\n\n" + TOKEN)


def test_every_regex_compiles_and_every_message_says_what_to_do():
    for rule in builtin_rules():
        assert re.fullmatch(r"[^;{}]+; [^{}]+", rule.cause.message)
        for form in rule.forms:
            for regex in (form.regex, form.locator or "", *(guard[2] for guard in form.guards)):
                re.compile(regex)
