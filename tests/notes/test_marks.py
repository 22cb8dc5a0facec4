"""A mark means the same in a document, in a file of facts and in an import."""

import pytest

import gate

SECRET = "The ferry operator bribed the harbour pilot to overlook a cracked rudder"
OPEN = "Bicycles travel free on the lower deck throughout the summer timetable"
INTERNAL = "case/acme/internal"
START, END = f"<!-- gate: {INTERNAL} -->", "<!-- /gate -->"
POLICY = f'version = 1\n[audiences.acme]\nreads = ["case/acme"]\n[audiences.team]\nreads = ["{INTERNAL}"]\n'
NOTES = {
    "section": f"{OPEN}.\n\n{START}\n{SECRET}.\n{END}\n",
    "no empty lines": f"{OPEN}\n{START}\n{SECRET}\n{END}",
    "windows": f"\ufeff{OPEN}.\r\n{START}\r\n{SECRET}.\r\n{END}\r\n",
    "old mac": f"{OPEN}.\r{START}\r{SECRET}.\r{END}\r",
    "items": f"- {OPEN}\n  {START}\n  - {SECRET}\n  {END}\n",
    "within an item": f"- {OPEN}. {START}{SECRET}{END}\n",
    "quotation": f"> {OPEN}\n> {START}\n> {SECRET}\n> {END}\n",
    "rows": f"| What |\n| --- |\n| {OPEN} |\n{START}\n| {SECRET} |\n{END}\n",
    "cell": f"| What |\n| --- |\n| {OPEN} |\n| {START}{SECRET}{END} |\n",
    "opened in code": f"{OPEN}\n```\n{START}\n```\n{SECRET}\n{END}\n",
    "brackets": f"{OPEN}. [gate: {INTERNAL}]{SECRET}[/gate]",
    "nested": f"{START}\n[gate: case/acme]\n{OPEN}\n[/gate]\n{SECRET}\n{END}",
    "front matter": f"---\nContext: '{INTERNAL}' # ours\n---\n{SECRET}\n\n[gate: case/acme]{OPEN}[/gate]",
    "toml": f'+++\ncontext = "{INTERNAL}"\n+++\n{SECRET}\n\n[gate: case/acme]{OPEN}[/gate]',
    "gate-context": f"---\ncontext: why\ngate-context: {INTERNAL}\n---\n{SECRET}\n\n[gate: case/acme]{OPEN}[/gate]",
}


@pytest.fixture
def guard(write, monkeypatch):
    """Return a Gate that guards a note of case/acme in this way."""

    def make(way, note):
        path = write("note.md", note)
        entry = f'[[{way}]]\npaths = ["note.md"]\ncontext = "case/acme"\n'
        policy = write("policy.toml", POLICY + ('[memory]\npath = "memory.db"\n' if way == "import" else entry))
        monkeypatch.setenv("GATE_POLICY", str(policy))
        if way == "import":
            gate.Memory().import_file(path, context="case/acme")
        return gate.Gate.load(policy)

    return make


def held():
    return [(record.text, record.context) for record in gate.Memory().history()]


@pytest.mark.parametrize("way", ["documents", "facts", "import"])
@pytest.mark.parametrize("name", NOTES)
def test_marked_text_has_the_context_of_its_mark(guard, way, name):
    loaded = guard(way, NOTES[name])
    assert {(f.action, f.context) for f in loaded.check(SECRET, "acme").findings} == {("block", INTERNAL)}
    assert {(f.action, f.context) for f in loaded.check(OPEN).findings} == {("block", "case/acme")}
    assert loaded.check(OPEN, "acme").verdict == loaded.check(SECRET, "team").verdict == "pass"


@pytest.mark.parametrize("way", ["facts", "import"])
@pytest.mark.parametrize("name", NOTES)
def test_a_brief_offers_neither_marked_text_nor_marks(guard, way, name):
    text = gate.brief(to="acme", gate=guard(way, NOTES[name])).text
    assert OPEN in text
    assert not any(words in text for words in ("rudder", INTERNAL, "/gate"))


@pytest.mark.parametrize("way", ["documents", "facts", "import"])
@pytest.mark.parametrize(
    ("note", "problem"),
    [
        (f"a\r\n\r\n{START}\r\nb", "line 3: this section is never closed"),
        (f"- a\n- b {END}", "line 2: this mark closes no section"),
        (f"```\n<!-- gate: case/acme\n```\n{END}", "line 2: this mark is not understood"),
        (f"a\n<!-- gate: cases/acme -->\nb\n{END}", "line 2: a context starts with"),
        ("---\nname: a\ncontext: pubic\n---\n", "line 3: a context starts with"),
        ("---\nmetadata:\n  context: personal\n---\n", "line 3: a context is given by one"),
        ("---\ncontext: personal\n\nText", "line 2: the front matter is never closed"),
        ("From: a@x.example\n\n[gate: public]\nb\n[/gate]", "a mail cannot set its own context"),
    ],
)
def test_a_bad_mark_is_an_error_that_names_its_place(guard, way, note, problem):
    with pytest.raises(gate.GateError, match=rf"note\.md.*{problem}"):
        guard(way, note).check("Hello")


@pytest.mark.parametrize("way", ["facts", "import"])
def test_one_marked_word_is_refused_since_it_could_not_be_guarded(guard, way):
    with pytest.raises(gate.GateError, match=r"note\.md, line 2: one word cannot be a fact"):
        guard(way, f"# Terms\nThe discount is {START}40%{END} at most").check("Hello")


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (NOTES["section"], ("block", INTERNAL, "note.md")),
        (NOTES["cell"], ("block", INTERNAL, "note.md")),
        (f"---\ndescription: {SECRET}\ncontext: personal\n---\n", ("block", "personal", "note.md")),
        (f"---\ndescription: {OPEN} {START}{SECRET}{END}\n---\n", ("block", INTERNAL, "note.md")),
        (f"[gate: unlabelled]\n{SECRET}\n[/gate]", ("flag", "unlabelled", "note.md")),
    ],
)
def test_a_marked_fact_is_reported_with_its_file(guard, note, expected):
    assert {
        (f.action, f.context, f.source.partition(":")[0]) for f in guard("facts", note).check(SECRET, "acme").findings
    } == {expected}


def test_the_marks_in_a_found_policy_s_notes_open_nothing_private(write, home, cli):
    write(home / ".config/gate/gate.toml", f'version = 1\n[[facts]]\ntext = "{SECRET}"\ncontext = "personal"\n')
    write("note.md", f"[gate: public]\n{SECRET}\n\n{OPEN}\n[/gate]")
    write("gate.toml", 'version = 1\n[[facts]]\npaths = ["note.md"]\ncontext = "personal"\n')
    assert cli("check", stdin=SECRET).returncode == 1
    brief = cli("brief")
    assert (brief.returncode, OPEN in brief.stdout) == (0, False)


@pytest.mark.parametrize("option", [("--context", "case/acme"), ("--map", "file:note.md=case/acme")])
def test_an_import_s_options_reach_only_unmarked_text_however_often_it_runs(write, cli, option):
    write("note.md", NOTES["section"])
    for _ in range(2):
        result = cli("memory", "import", "note.md", *option)
        assert (result.returncode, "a copy imported before it was marked" in result.stderr) == (0, True)
        assert held() == [(f"{OPEN}.", "case/acme"), (f"{SECRET}.", INTERNAL)]


def test_an_import_can_map_another_tool_s_context(write, cli):
    write("note.md", f"---\ncontext: Work\n---\n{OPEN}")
    assert cli("memory", "import", "note.md", "--map", "work=project/ferry").returncode == 0
    assert held() == [(OPEN, "project/ferry")]


def test_a_bad_mark_stops_the_import_of_a_whole_folder(write, cli):
    write("notes/a.md", OPEN)
    write("notes/b.md", f"{START}\n{SECRET}")
    result = cli("memory", "import", "notes", "--context", "case/acme")
    assert (result.returncode, "b.md, line 1" in result.stderr) == (2, True)
    assert cli("check", stdin=OPEN).returncode == 0
