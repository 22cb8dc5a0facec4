import json
import random

import pytest

SECRET = "The ferry operator bribed the harbour pilot to overlook a cracked rudder"
OTHER = "Our orchard manager sprayed banned fungicide on the export plums in June"
FOOTER = "Wrenfold bakes slow bread for curious people and plants an apple tree for every hundredth loaf"
WORDS = """anchor barley candle dagger ember falcon garnet hammer ivory jasmine kettle lantern marble nutmeg oyster
pepper quartz ribbon saddle timber umbrella velvet walnut yarn zinc badger copper dolphin elbow fiddle goblet harness
""".split()  # noqa: SIM905


def test_a_copied_sentence_blocks_with_its_span_context_and_source(protect):
    (finding,) = protect({"a/log.txt": f"{OTHER}. {SECRET}."}).check(f"İİ hello. {SECRET}. Bye.").findings
    assert (finding.rule, finding.action, finding.type) == ("document.passage", "block", 1)
    assert (finding.start, finding.text) == (10, SECRET)
    assert (finding.context, finding.source) == ("shared/internal", "docs/a/log.txt")


def test_an_entry_sets_the_action_type_and_id(protect):
    entry = {"id": "logs", "paths": ["docs"], "action": "flag", "type": 2, "context": "case/acme"}
    loaded = protect({"log.txt": SECRET}, entry)
    (finding,) = loaded.check(SECRET).findings
    assert (finding.action, finding.type, finding.source) == ("flag", 2, "logs:docs/log.txt")
    assert loaded.check(SECRET, "acme").verdict == "pass"
    released = {name: loaded.check(SECRET, allow=[name]).verdict for name in (finding.source, "logs", "log")}
    assert released == {finding.source: "pass", "logs": "pass", "log": "flag"}


def test_a_finding_says_nothing_of_the_document_that_the_draft_does_not(protect):
    report = protect({"log.txt": f"{SECRET} near Zanzibar."}).check(SECRET)
    assert not report.ok
    assert "Zanzibar" not in json.dumps(report.to_dict())
    assert "log.txt" not in json.dumps(report.to_dict(redact=True))


def test_figures_in_other_words_only_flag(protect, found):
    loaded = protect({"a.txt": "The mill has agreed to 412 pounds a tonne until August, if we keep quiet."})
    assert found(loaded, "Through August it is £412 per tonne from that mill.") == [
        ("flag", "reworded", "£412 per tonne from that mill")
    ]
    assert found(loaded, "The mill closes in August.") == []


def test_any_stretch_survives_a_word_changed_inserted_or_dropped_in_ten(protect):
    rng = random.Random(7)
    words = [rng.choice(WORDS) for _ in range(400)]
    loaded = protect({"a.txt": " ".join(words)})
    for _ in range(60):
        start = rng.randrange(len(words) - 25)
        passage = words[start : start + 25]
        for at in sorted(rng.sample(range(25), 3), reverse=True):
            passage[at : at + 1] = rng.choice([[], ["giraffe"], ["giraffe", passage[at]]])
        assert loaded.check(" ".join(passage)).verdict == "block", passage


def test_a_copy_is_found_once_wherever_it_lies_in_a_long_draft(protect, found):
    rng = random.Random(3)
    copy = " ".join(rng.choice(WORDS) for _ in range(1500))
    filler = "Nothing much happened on that quiet road. "
    loaded = protect({"a.txt": f"{SECRET}.\n\n{copy}"})
    for before in (0, 90, 93, 111, 400):
        assert found(loaded, f"{filler * before}{SECRET}. {filler * 200}") == [("block", "passage", SECRET)]
    assert found(loaded, f"{filler * 50}{copy}") == [("block", "passage", copy)]


def test_a_script_without_spaces_is_matched_by_its_characters(protect, found):
    secret = "新工場の排水検査の結果は役員会で書き換えられた"
    loaded = protect({"a.txt": f"{secret}。よろしくお願いします。"})
    assert found(loaded, f"実は{secret}。") == [("block", "passage", secret)]
    assert found(loaded, "明日もよろしくお願いします。") == []


def test_a_text_that_repeats_itself_is_one_finding(protect, found):
    text = "walnut ribbon saddle lantern goblet " * 2000
    assert found(protect({"a.txt": text}), text) == [("block", "passage", text.strip())]


def test_a_passage_that_the_reader_has_in_another_document_is_no_leak(protect, found):
    files = {"in/a.txt": f"{SECRET}. {OTHER}.", "out/b.txt": f"As reported: {SECRET}."}
    loaded = protect(files, {"paths": ["docs/in"]}, {"paths": ["docs/out"], "context": "case/acme"})
    assert found(loaded, SECRET, "acme") == []
    assert found(loaded, SECRET.replace("cracked", "broken"), "acme") == []
    assert [row[0] for row in found(loaded, f"{SECRET}. {OTHER}.", "acme")] == ["block"]
    assert found(loaded, SECRET, ["acme", "public"]) != []


def unrelated(count, ending):
    rng = random.Random(count)
    return {f"{n}.txt": f"{' '.join(rng.sample(WORDS, 12))}.\n\n{ending}." for n in range(count)}


@pytest.mark.parametrize(("count", "actions"), [(2, {"block"}), (3, {"flag"}), (5, set())])
def test_a_footer_of_unrelated_documents_is_boilerplate(protect, found, count, actions):
    assert {row[0] for row in found(protect(unrelated(count, FOOTER)), FOOTER)} == actions


@pytest.mark.parametrize(
    "files",
    [
        {f"{n}.txt": f"{OTHER}.\n\n{SECRET}." for n in range(40)},
        {f"{n}.txt": f"Version {n}\n\n{OTHER}.\n\n{SECRET}." for n in range(8)},
        unrelated(8, f"> {SECRET}"),
        unrelated(8, f"{SECRET}.\n\nFirst item.\n\nSecond item.\n\nThird item"),
        unrelated(8, SECRET) | {"original.txt": f"{SECRET}."},
    ],
    ids=["copies", "versions", "quoted in replies", "in the middle", "the original is there"],
)
def test_repeating_a_secret_does_not_make_it_boilerplate(protect, files):
    assert protect(files).check(SECRET).verdict == "block"


@pytest.mark.parametrize(
    "draft",
    [
        f"Thanks,\n{SECRET}",
        f"Confidential: {SECRET}.",
        f"{SECRET}\nThis message is confidential and intended only for the named recipient",
        f"Call +44 1632 960 441. {SECRET}.",
        f"{SECRET.upper()}. MAIL JO@FERRY.EXAMPLE",
        f"Best regards,\nJo\n\n{SECRET.title()}",
    ],
)
def test_a_secret_beside_a_signature_or_a_notice_still_blocks(protect, draft):
    assert protect({"a.txt": f"{SECRET}."}).check(draft).verdict == "block"


def test_a_list_of_contacts_is_no_signature(protect):
    rows = "\n".join(f"{a.title()} Smith, {a}@{b}.example" for a, b in zip(WORDS, reversed(WORDS), strict=True))
    assert protect({"a.txt": rows}).check(rows).verdict == "block"


def test_a_row_with_an_address_and_amounts_is_no_signature(protect):
    row = "Ottoline Brask, ottoline@wrenfold.example, Salary 61,500, Bonus 12,250, Shares 3,400, Rating Poor"
    assert protect({"a.csv": f"{OTHER}\n{row}\n"}).check(row).verdict == "block"


@pytest.mark.parametrize(
    ("sentence", "is_news"),
    [
        ("The minutes of the previous meeting were approved as a true and accurate record.", False),
        ("Payment is due within thirty days of the invoice date.", False),
        ("If anything is unclear, please speak to your line manager in the first instance.", False),
        ("پیشاپیش از همکاری و همراهی شما سپاسگزاریم.", False),
        ("Payment is due within 120 days of the invoice date, at a rate of 61 euros.", True),
        ("The chair approved the late payment without reading the safety report.", True),
    ],
)
def test_a_routine_formula_is_no_passage_but_news_in_routine_words_is(protect, found, sentence, is_news):
    assert bool(found(protect({"a.txt": f"{SECRET}.\n\n{sentence}\n\n{OTHER}"}), sentence)) == is_news


def test_a_passage_is_found_among_numbers_that_repeat(protect):
    rng = random.Random(3)
    noise = [" ".join(str(rng.randrange(11, 15)) for _ in range(1500)) for _ in range(2)]
    draft = f"{noise[1]}. {SECRET}."
    findings = protect({"a.txt": f"{noise[0]}. {SECRET}."}).check(draft).findings
    assert any(finding.action == "block" and finding.end >= len(draft) - 1 for finding in findings)
