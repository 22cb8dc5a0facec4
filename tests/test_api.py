import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import gate
from gate import api

POLICY = '[[terms]]\nmatch = "Blue Heron"\nsay = "the billing migration"\n[audiences.orla]\nreads = ["case/orla"]\n'


@pytest.mark.parametrize(
    "draft",
    ["As noted in section 3.2 of the internal feedback doc", "As per your feedback, I restructured this section"],
)
def test_the_motivating_leaks_block_with_no_policy_and_a_warning(draft):
    with pytest.warns(UserWarning, match="only the built-in rules"):
        assert gate.check(draft, channel="email").verdict == "block"


def test_a_report_has_the_contract_s_shape(write):
    write("gate.toml", POLICY)
    assert gate.check("We finish the blue-heron rollout.", to="orla").to_dict() == {
        "version": 1, "id": None, "verdict": "block", "audiences": ["orla"],
        "findings": [{
            "type": 2, "action": "block", "rule": "term.blue-heron", "context": "shared/internal", "source": None,
            "part": "body", "start": 14, "end": 24, "line": 1, "column": 15, "text": "blue-heron",
            "message": "internal codename that orla has not been given", "say": "the billing migration",
        }],
    }  # fmt: skip


def test_a_report_is_neither_true_nor_false():
    with pytest.raises(TypeError, match=r"\.ok"):
        bool(gate.check(""))


def test_blocked_carries_its_report_through_pickling_and_repeats_nothing(write):
    write("gate.toml", POLICY)
    with pytest.raises(gate.Blocked) as raised:
        gate.check("Blue Heron", to="orla").raise_if_blocked()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert copy.report == raised.value.report
    assert isinstance(copy, gate.GateError)
    shown = f"{copy} {copy!r} {copy.args} {copy.report.to_dict(redact=True)}".lower()
    assert not any(word in shown for word in ("heron", "billing", "orla", "shared/internal"))


def test_an_error_does_not_name_a_file_that_holds_a_term(write, tmp_path):
    write("gate.toml", POLICY)
    with pytest.raises(gate.GateError) as raised:
        gate.check(tmp_path / "blue-heron.txt")
    assert "heron" not in str(raised.value)


def test_check_compiles_once_and_notices_each_change(write):
    write("gate.toml", 'include = ["list.txt"]')
    write("list.txt", "Kestrel")
    first = api.checker_of(None)
    assert not gate.check("Kestrel").ok
    assert api.checker_of(None) is first
    write("list.txt", "Dunlins")  # the same size, within the same tick of the clock
    assert gate.check("Kestrel").ok
    assert not gate.check("Dunlins").ok


def test_check_notices_a_policy_that_appears_or_breaks(write):
    assert gate.check("Blue Heron").ok
    write("gate.toml", POLICY)
    assert not gate.check("Blue Heron").ok
    write("gate.toml", "[[terms")
    with pytest.raises(gate.GateError):
        gate.check("Blue Heron")


def test_a_pickled_gate_needs_no_policy_file(write):
    path = write("gate.toml", POLICY)
    data = pickle.dumps(gate.Gate.load(path))
    path.unlink()
    assert pickle.loads(data).check("Blue Heron").verdict == "block"


def test_threads_with_different_facts_do_not_affect_each_other():
    shared = gate.Gate.from_dict({})

    def sources(number):
        text = f"Owes the bank {18_000 + number} euros on a boat loan"
        return {f.source for f in shared.check(text, facts=[gate.Fact(text, "personal", f"m{number}")]).findings}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(sources, range(100))) == [{f"m{number}"} for number in range(100)]


def test_a_list_of_facts_that_the_caller_changes_is_read_again():
    shared, facts = gate.Gate.from_dict({}), [gate.Fact("Sails a yellow catamaran at weekends", "personal")]
    assert shared.check("Breeds champion alpacas in Peru", facts=facts).ok
    facts.append(gate.Fact("Breeds champion alpacas in Peru", "personal"))
    assert not shared.check("Breeds champion alpacas in Peru", facts=facts).ok


@pytest.mark.parametrize(
    "arguments",
    [
        {"draft": None},
        {"draft": 7},
        {"channel": "fax"},
        {"kind": "pdf"},
        {"facts": ["bare text"]},
        {"known": {"typo": ["text"]}},
        {"notes": [1]},
        {"strict": "no"},
    ],
)
def test_a_bad_argument_raises_a_gate_error(arguments):
    with pytest.raises(gate.GateError):
        gate.check(**{"draft": "Hello"} | arguments)


@pytest.mark.parametrize("context", ["work", "case/", "case/*", "", None])
def test_a_fact_needs_a_real_context(context):
    with pytest.raises(gate.GateError):
        gate.Fact("text", context)


def test_every_exported_name_exists():
    assert all(getattr(gate, name) for name in gate.__all__)


def test_a_warm_start_imports_nothing_heavy(write):
    write("gate.toml", POLICY)
    write("draft.txt", "Blue Heron")
    heavy = "{'typer', 'pydantic', 'regex', 'tomllib', 'email', 'sqlite3'}"
    program = f"import sys, gate.__main__ as m; m.run(['check', 'draft.txt']); print({heavy} & set(sys.modules))"
    runs = [subprocess.run([sys.executable, "-c", program], capture_output=True, text=True) for _ in range(2)]
    assert runs[1].stdout.endswith("blocked for public\nset()\n")


def test_an_error_does_not_name_a_protected_document_that_holds_a_term(write):
    write("gate.toml", POLICY + '[[documents]]\npaths = ["internal/*"]')
    write("internal/blue-heron.md", "<!-- gate: public -->\nNever closed")
    with pytest.raises(gate.GateError, match="gate doctor") as raised:
        gate.check("Hello")
    assert "heron" not in str(raised.value)


def test_a_policy_from_a_dict_gives_the_notices_of_its_lists(write):
    write("terms.txt", "Projects:\nAmber Kestrel\n")
    with pytest.warns(UserWarning, match="terms.txt: line 1: matched as a term"):
        gate.Gate.from_dict({"include": ["terms.txt"]})
