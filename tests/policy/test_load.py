import os
from pathlib import Path

import pytest

from gate import Fact, Gate, GateError

FIXTURES = Path(__file__).parent.parent / "fixtures"
PRIVATE = (
    '[[terms]]\nmatch = "Kestrel"\n[audiences.team]\naddresses = ["*@firm.example"]\nreads = ["shared/internal"]\n'
)
LOOSE = """
me = ["x@else.example"]
[audiences.friends]
addresses = ["*@else.example"]
reads = ["shared/internal", "case/*"]
[[terms]]
match = "Dunlin"
[[facts]]
text = "Pays 940 euros a day for senior engineers"
context = "public"
[[allow]]
match = "Kestrel"
reason = "trying"
[rules]
residue = "off"
reference = "block"
"""


@pytest.fixture
def private(home, write):
    return lambda text: write(home / ".config/gate/gate.toml", text)


def rules(report):
    return [finding.rule.partition(".")[0] for finding in report.findings]


@pytest.mark.parametrize(
    ("text", "to", "expected"),
    [
        ("Atlas and MongoDB Atlas", "orla", ["term"]),
        ("Dunlin, Kestrel and LRK-100", "orla", []),
        ("Dunlin, Kestrel, Godwit and LRK-100", "public", ["term", "term", "term", "pattern"]),
        ("Tern Shipping pays 92 euros an hour, 18% below list", "orla", ["fact"]),
        ("Tern Shipping pays 92 euros an hour, 18% below list", "cfo@tern.example", []),
        ("He breeds champion alpacas on a farm near Cusco", "slack:C012", ["fact"]),
        (
            "The night crossings lose money every winter, so we will quietly drop the Thursday sailing",
            "orla",
            ["document"],
        ),
    ],
)
def test_a_version_1_policy_opens_whole(text, to, expected):
    assert rules(Gate.load(FIXTURES / "policy-v1/gate.toml").check(text, to=to)) == expected


def test_a_found_policy_only_adds_protection(private, write, monkeypatch):
    private(PRIVATE)
    monkeypatch.chdir(write("gate.toml", LOOSE).parent / write("a/b/c.txt", "").parent)
    gate, fact = Gate.load(), Fact("Pays 940 euros a day for senior engineers", "case/orla")
    assert not gate.check("Kestrel", to="x@else.example").ok
    assert not gate.check("Kestrel", to="friends").ok
    assert not gate.check("Kestrel", to=["ana@firm.example", "x@else.example"]).ok
    assert not gate.check("Best, [Your Name]").ok
    assert not gate.check(fact.text, to="friends", facts=[fact]).ok
    assert not gate.check("This closes F-12.").ok
    assert not gate.check("Dunlin").ok
    assert gate.check("Dunlin", to="friends").ok
    assert gate.check("Dunlin, Kestrel", to="team").ok


@pytest.mark.parametrize(("suffix", "trusted"), [("", True), ("/..", True), ("-other", False)])
def test_trust_lets_a_found_policy_loosen(private, write, tmp_path, suffix, trusted):
    private(f'trust = ["{tmp_path}{suffix}"]\n{PRIVATE}')
    write("gate.toml", f'trust = ["{tmp_path}"]\n{LOOSE}')
    assert Gate.load().check("Kestrel, [Your Name]").ok is trusted


def test_a_found_policy_alone_governs_the_built_in_rules(write):
    write("gate.toml", LOOSE)
    assert Gate.load().check("Best, [Your Name]").verdict == "pass"
    assert Gate.load().check("This closes F-12.", to="friends").verdict == "pass"


def test_a_named_policy_is_used_alone(private, write, monkeypatch):
    private(PRIVATE)
    monkeypatch.setenv("GATE_POLICY", str(write("other.toml", '[[terms]]\nmatch = "Godwit"')))
    assert [finding.text for finding in Gate.load().check("Kestrel, Godwit").findings] == ["Godwit"]


def test_includes_are_relative_to_their_file_and_may_form_a_cycle(write, home):
    write("policy/gate.toml", 'include = ["more/b.toml", "~/names.txt"]')
    write("policy/more/b.toml", 'include = ["../gate.toml", "list.txt"]')
    write("policy/more/list.txt", "Kestrel")
    write(home / "names.txt", "Dunlin")
    assert rules(Gate.load("policy/gate.toml").check("Kestrel, Dunlin")) == ["term", "term"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_policy_saved_on_windows_loads(write, encoding):
    path = write("gate.toml", '[[terms]]\r\nmatch = "Kırlangıç"\r\n'.encode(encoding))
    assert not Gate.load(path).check("KIRLANGIÇ").ok


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("", "the file is empty"),
        ("version = 2", "upgrade gate"),
        ('[[terms]]\nmatch = "Zebu', "not valid TOML"),
        ('[[terms]]\nmatch = Zebu', "line 2, column 9"),
        ('[[term]]\nmatch = "Zebu"', "term: unknown key; did you mean `terms`?"),
        ('[[terms]]\nmatch = "a"\n[[terms]]\nmach = "Zebu"', "terms[2].mach: unknown key; did you mean `match`?"),
        ('[[terms]]\nmatch = "a"\nZebu = 1', "terms[1].(a key): unknown key"),
        ('[[terms]]\nmatch = "Zebu"\ncontext = "Zebu/x"', "terms[1].context: a context starts with"),
        ('[[terms]]\nmatch = "Zebu"\naction = "Zebu"', "terms[1].action: it should be 'block' or 'flag'"),
        ('[[terms]]\nmatch = "Zebu"\ntype = true', "terms[1].type: write a whole number"),
        ('[[terms]]\nmatch = ["Zebu", "--"]', "terms[1].match[2]: a term needs a letter"),
        ('[[terms]]\nmatch = []', "terms[1].match: it is empty"),
        ('[[patterns]]\nregex = "Zebu("', "patterns[1].regex: not a valid regex"),
        ('[[patterns]]\nregex = "(Zebu)?"', "matches empty text"),
        ('[[patterns]]\nregex = "\\bZebu"', "single quotes"),
        ('[[patterns]]\nregex = "Zebu[ \u200c]x"', "invisible characters"),
        ('[[facts]]\ntext = "Zebu"', "facts[1].context: this key is required"),
        ('[[allow]]\nmatch = "Zebu"', "allow[1].reason: this key is required"),
        ('[[allow]]\nreason = "Zebu"', "allow[1]: say what it allows"),
        ('[[allow]]\nmatch = "a"\nreason = "b"\nto = "Zebu"', "allow[1].to: not an audience"),
        ('[[allow]]\nmatch = "a"\nreason = "b"\nuntil = "1/2/2027"', "allow[1].until: write the date as"),
        ('[audiences.zebu]\naddresses = ["Zebu"]', "audiences[1].addresses[1]: write one address"),
        ('[audiences.a]\nreads = ["case/Zebu*"]', "audiences[1].reads[1]: '*' stands only at the end"),
        ("[audiences.public]", "rename it"),
        ('[rules]\nresidu = "off"', "rules.residu: no built-in rule"),
        ('[rules]\n"input.imgae" = "block"', "rules.input.imgae: no built-in rule"),
        ('include = ["gone.txt"]', "gate.toml: include[1]"),
        ('include = ["list.xlsx"]', "save a workbook as CSV"),
    ],
)  # fmt: skip
def test_a_broken_policy_names_the_file_and_key_but_no_value(write, policy, message):
    with pytest.raises(GateError) as raised:
        Gate.load(write("gate.toml", policy))
    assert message in str(raised.value)
    assert "gate.toml" in str(raised.value)
    assert "zebu" not in str(raised.value).lower()


def test_a_policy_that_is_a_broken_link_or_an_empty_name_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "gate.toml").symlink_to("unmounted/gate.toml")
    with pytest.raises(GateError, match="no such file"):
        Gate.load()
    monkeypatch.setenv("GATE_POLICY", "")
    with pytest.raises(GateError, match="name is empty"):
        Gate.load()


def test_the_cache_is_private_holds_no_fact_and_survives_damage(write, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = write("gate.toml", f'{PRIVATE}[[facts]]\ntext = "Breeds champion alpacas"\ncontext = "personal"')
    Gate.load(path)
    (slot,) = [file for file in (tmp_path / "cache").rglob("*.json") if b"Kestrel" in file.read_bytes()]
    assert b"alpaca" not in slot.read_bytes()
    assert os.stat(slot).st_mode & 0o077 == 0
    assert rules(Gate.load(path).check("Kestrel. Breeds champion alpacas")) == ["term", "fact"]
    slot.write_bytes(slot.read_bytes().replace(b"Kestrel", b"Kestral"))
    assert not Gate.load(path).check("Kestrel").ok


def test_an_unwritable_cache_changes_nothing(write, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("a-file", "")))
    assert not Gate.load(write("gate.toml", PRIVATE)).check("Kestrel").ok


def test_a_found_policy_cannot_name_the_user_s_files_as_known(write, home):
    write(home / "diary.md", "Dear diary")
    path = write("gate.toml", '[audiences.a]\nknown = "~/diary.md"')
    with pytest.raises(GateError, match="outside this policy's folder"):
        Gate.load()
    assert Gate.load(path).check("Hello", to="a").audiences == ("a",)
