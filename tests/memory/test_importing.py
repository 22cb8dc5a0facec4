import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gate
from gate.errors import InputError, UsageError

pytestmark = pytest.mark.every_store

FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-v1"
CLEAN = [("Acme pays 41,500 a year", "case/acme"), ("Çarşamba günü izinli", "personal")]
CSV = 'text,context\n"Acme pays 41,500 a year",case/acme\nÇarşamba günü izinli,personal\n'
LINES = "".join(json.dumps({"text": text, "context": context}) + "\n" for text, context in CLEAN)


def held(memory):
    return [(record.text, record.context) for record in memory.history()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv", CSV.replace("\n", "\r\n").encode("utf-16")),
        (
            "a.csv",
            "\ufeffMy facts\n\nContext; Text\nCase/Acme;Acme pays 41,500 a year\n;\npersonal;Çarşamba günü izinli",
        ),
        ("a.tsv", "text\tcontext\nAcme pays 41,500 a year\tcase/acme\nÇarşamba günü izinli\tpersonal"),
        ("a.jsonl", LINES),
        ("a", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("a.json", json.dumps([{"text": text, "context": context} for text, context in CLEAN], indent=2)),
    ],
    ids=range(7),
)
def test_a_plain_file_imports_however_it_was_saved_and_only_once(memory, write, name, content):
    assert memory.import_file(write(name, content)).added == {"case/acme": 1, "personal": 1}
    assert (memory.import_file(name).present, memory.import_file(write("copy.csv", CSV)).present) == (2, 2)
    assert held(memory) == CLEAN


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("a.csv", "A secret,work/x", "a context starts with"),
        ("a.csv", ",personal", "the text is empty"),
        ("a.csv", "A secret, with a comma,personal", "no column"),
        ("a.csv", '"A secret,personal', "not closed"),
        ("a.jsonl", '{"text": "A secret"', "not valid JSON"),
        ("a.jsonl", "[" * 100_000, "not valid JSON"),
        ("a.jsonl", '"A secret"', "not an object"),
        ("a.jsonl", '{"text": "A secret", "context": 7}', "context"),
        ("a.jsonl", '{"text": "A secret", "context": "personal", "context": "public"}', "twice"),
        ("a.jsonl", '{"text": "A secret", "until": "01/02/2027"}', "reads two ways"),
        ("a.jsonl", '{"text": "A secret", "time": "2027-01-01Tnoon"}', "time"),
        ("a.jsonl", '{"text": "A secret", "sensitive": "maybe"}', "neither true nor false"),
        ("a.jsonl", '{"text": "A secret", "keep_until": "2999-01-01"}', "name"),
        ("a.jsonl", '{"text": "A secret", "id": "a", "corrects": "a"}', "comes before"),
        ("a.jsonl", '{"entry": "grant", "context": "personal", "to": "shared/x"}', "never reads personal"),
    ],
    ids=range(15),
)
def test_a_bad_row_names_its_line_and_changes_nothing(memory, write, name, bad, cause):
    with pytest.raises(InputError, match=f"{name}: line 4: .*{cause}") as caught:
        memory.import_file(write(name, (CSV if name == "a.csv" else LINES + "\n") + bad + "\n"))
    assert "secret" not in str(caught.value)
    assert not memory._store.exists()


@pytest.mark.parametrize("day", ["2999-06-30", "2999/6/30 00:00", "30.06.2999", "6/30/2999", "30 June 2999"])
def test_a_date_with_one_reading_is_understood(memory, write, day):
    memory.import_file(write("a.csv", f"text,context,time,until\nA fact,personal,{day},{day}"))
    assert [(record.time, record.until) for record in memory.history()] == [("2999-06-30T00:00:00Z", "2999-06-30")]


def test_a_row_for_a_closed_case_fails_the_import(memory, write):
    record = memory.open("case/acme").add("An earlier fact")
    memory.close_case("case/acme")
    with pytest.raises(InputError, match="line 2: the case is closed"):
        memory.import_file(write("a.csv", CSV))
    assert held(memory) == [(record.text, record.context)]


def test_two_files_may_use_the_same_ids(memory, write):
    for _ in range(2):
        memory.import_file(write("a.csv", "id,text,context\n1,First,personal"))
        memory.import_file(write("b.csv", "id,text,context,corrects\n1,Second,personal,\n2,Third,personal,1"))
    assert [record.text for record in memory.open("personal").recall()] == ["Third", "First"]
    assert len(memory.history()) == 3


MEM0 = {
    "next": "https://mem0.example/page/2",
    "results": [
        {"id": "7f3a", "memory": "Likes tea", "user_id": "sam", "created_at": "2026-07-01T10:00:00.5-07:00"},
        {"id": "9c1b", "memory": "Acme pays late", "user_id": "sam", "run_id": "acme", "metadata": None},
        {"id": "0d2e", "memory": "Ships on Fridays", "agent_id": "builder"},
    ],
}


def test_mem0_scopes_are_listed_by_a_dry_run_and_mapped_narrowest_first(memory, write):
    path = write("mem0.json", json.dumps(MEM0, indent=1))
    dry = memory.import_file(path, dry_run=True)
    assert (dry.added, dry.scopes) == ({"unlabelled": 3}, {"agent_id:builder": 1, "run_id:acme": 1, "user_id:sam": 2})
    assert "other pages" in dry.notices[0]
    with pytest.raises(UsageError, match="mapped scope"):
        memory.import_file(path, mapping={"user_id:smа": "personal"}, context="shared/internal")
    assert not memory._store.exists()
    memory.import_file(path, mapping={"user_id:sam": "personal", "acme": "case/acme"})
    assert held(memory) == [
        ("Likes tea", "personal"),
        ("Acme pays late", "case/acme"),
        ("Ships on Fridays", "unlabelled"),
    ]
    assert memory.history("7f3a")[0].time == "2026-07-01T17:00:00Z"


def test_mcp_observations_keep_their_entity_and_a_second_import_labels_them(memory, write):
    lines = [
        {"type": "entity", "name": "Priya", "entityType": "person", "observations": ["Has a twin", "Fears flying"]},
        {"type": "relation", "from": "Priya", "to": "Acme", "relationType": "works_at"},
    ]
    path = write("memory.json", "\n".join(map(json.dumps, lines)))
    memory.import_file(path)
    assert memory.import_file(path, mapping={"type:person": "personal"}).labelled == 2
    assert memory.import_file(path).added == {}
    expected = [
        ("Priya: Has a twin", "personal"),
        ("Priya: Fears flying", "personal"),
        ("Priya works at Acme", "unlabelled"),
    ]
    assert held(memory) == expected


NOTE = """---
name: Health
type: user
---
# About Sam

Sam is in hospital
on Tuesday afternoons.

**Diet:**
- Avoids **gluten** and [dairy](diet.md)
```sh
make test
```
| Day | Plan |
| --- | --- |
| Monday | swimming lesson |
"""


def test_a_folder_of_markdown_memory_gives_its_items_and_not_its_index(memory, write):
    write("shop/memory/MEMORY.md", "- [Health](health.md) - hospital days\n- Deploys need two approvals\n")
    write("shop/memory/health.md", NOTE.replace("\n", "\r\n"))
    memory.import_file("shop", mapping={"type:user": "personal", "folder:shop": "project/shop"})
    assert held(memory) == [
        ("Deploys need two approvals", "project/shop"),
        ("Sam is in hospital on Tuesday afternoons.", "personal"),
        ("Avoids gluten and dairy", "personal"),
        ("Monday, swimming lesson", "personal"),
    ]


@pytest.fixture
def rich(tmp_path):
    return gate.Memory(shutil.copy(FIXTURE / "memory.db", tmp_path / "fixture.db"))


def test_the_first_format_opens_whole(rich, monkeypatch, on_day):
    with closing(sqlite3.connect(rich.path)) as raw:
        assert raw.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchall() == [(0x47415445, 1)]
    monkeypatch.setenv("GATE_MEMORY", rich.path)
    assert gate.check("in hospital on Tuesday afternoons").verdict == "block"
    assert rich.export() == (FIXTURE / "export.jsonl").read_text("utf-8")
    assert [record.text for record in rich.open("project/roadmap").recall("acme")] == ["Acme pays 43,000 a year"]
    assert rich.open("case/borealis").recall().closed


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_export_and_import_lose_nothing(rich, write, form):
    for text in ("=1+1", "'=quoted", "'plain", '-2; "x",\r\n@y\u2028z', "+text,context", "Twice", "Twice"):
        rich.open("project/x", step="@step").add(text, source="=HYPERLINK(1)")
    path, copy = write(f"export.{form}", rich.export(format=form)), gate.Memory("copy.db")
    for memory in (copy, copy, rich):
        assert memory.import_file(path).notices == ()
        assert (memory.export(), memory.history()) == (rich.export(), rich.history())
    cells = [cell for row in csv.reader(io.StringIO(rich.export(format="csv"), newline="")) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in cells)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV.replace("text", "Fact", 1)),
        ("a.csv", CSV.replace("text", "Memory", 1)),
        ("a.jsonl", LINES.replace('"text"', '"content"')),
        ("a.json", "\n".join(json.dumps(json.loads(line), indent=2) for line in LINES.splitlines())),
        ("a.json", '{"results": [' + "\n,".join(LINES.splitlines()) + "]}"),
    ],
)
def test_other_names_for_the_text_and_other_layouts_of_json_give_the_same_records(memory, write, name, content):
    memory.import_file(write(name, content))
    assert held(memory) == CLEAN


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('{"text": "a b",\n{"text": "c d"}\n', 1),
        ('{"text": "a b"}\n{"text": "c d"\n', 2),
        ('{\n "text": "a b"\n "context": "personal"\n}', 3),
        ('{"other": [1],\n"results": [\n{"memory": "a b"},\n\n{"memory": ""}]}', 5),
        ('[\n{"text": "a b"},\n{"text": "c d", "context": "work"}\n]', 3),
    ],
)
def test_a_bad_json_row_is_named_by_its_own_line(memory, write, content, line):
    with pytest.raises(InputError, match=rf"a\.json: line {line}\b"):
        memory.import_file(write("a.json", content))


def test_langgraph_items_are_mapped_by_their_narrowest_namespace(memory, write):
    items = [
        {"namespace": ["sam", "notes"], "key": "1", "value": {"content": "Likes green tea"}},
        {"namespace": ["sam", "acme"], "key": "2", "value": {"day_rate": 900, "terms": {"notice": ["30 days"]}}},
    ]
    mapping = {"namespace:sam": "personal", "namespace:sam/acme": "case/acme"}
    memory.import_file(write("a.json", json.dumps(items)), mapping=mapping)
    assert held(memory) == [("Likes green tea", "personal"), ("day rate: 900; notice: 30 days", "case/acme")]


def test_an_underlined_heading_is_no_fact(memory, write):
    memory.import_file(write("notes.md", "My notes\n====\n- Likes green tea\n"), context="personal")
    assert held(memory) == [("Likes green tea", "personal")]
