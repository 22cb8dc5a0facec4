import hashlib
import threading

import pytest

from gate import Gate, GateError
from gate.detect import patterns


def gate_for(regex):
    return Gate.from_dict({"patterns": [{"id": "doc", "regex": regex}]})


@pytest.mark.parametrize("written", ["LRK-1004", "LRK\u20111004", "LRK-۱۰۰۴", "LR\u200bK-1004", "ＬＲＫ－１００４"])
def test_digits_dashes_and_invisible_characters_are_normalised(written):
    findings = gate_for(r"LRK-[0-9]{3,5}").check(f"é\u00ad see {written}.").findings
    assert [(finding.rule, finding.text) for finding in findings] == [("pattern.doc", written)]


def test_case_and_accents_are_kept():
    assert gate_for("Ünite [A-C]").check("ünite A, Unite B").verdict == "pass"
    assert gate_for("Ünite [A-C]").check("Ünite C").verdict == "block"


def test_a_runaway_regex_is_an_error_that_names_its_entry(monkeypatch):
    monkeypatch.setattr(patterns, "BASE_SECONDS", 0.05)
    with pytest.raises(GateError, match=r"patterns\[1\].*deadline"):
        gate_for(r"(?:a|aa|\w)+\1?(b)$").check("a" * 60 + "b!")


def test_other_busy_threads_do_not_use_up_the_deadline(monkeypatch):
    monkeypatch.setattr(patterns, "BASE_SECONDS", 0.3)
    monkeypatch.setattr(patterns, "SECONDS_PER_MILLION_CHARACTERS", 0)
    stop = threading.Event()

    def burn():
        while not stop.is_set():
            hashlib.pbkdf2_hmac("sha256", b"a", b"b", 200_000)  # runs without the GIL

    threads = [threading.Thread(target=burn) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        report = gate_for(r"\w+-\d{4}").check("words and more " * 4000 + "doc-2041")
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert [finding.text for finding in report.findings] == ["doc-2041"]


@pytest.mark.parametrize(
    ("regex", "text"), [("پرونده-[۰-۹]+", "پرونده-۱۲۳"), ("LRK–\\d+", "LRK–123"), ("گل\u200cیخ", "گل\u200cیخ")]
)
def test_a_regex_is_normalised_like_the_draft(regex, text):
    assert [finding.text for finding in gate_for(regex).check(text).findings] == [text]
