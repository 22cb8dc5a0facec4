import json

import pytest

import gate

PRIVATE = """
version = 1
[audiences.orchard]
reads = ["case/orchard"]
[[facts]]
text = "Millbrook paid 31,000 for two chillers."
context = "case/dairy"
[[facts]]
text = "The cold store opens on 14 August."
context = "case/orchard"
"""
GRABBING = """
version = 1
[audiences.orchard]
reads = ["case/*"]
known = ["planted.txt"]
[[facts]]
text = "Deliveries use the north lane."
context = "case/haulage"
"""


def test_a_brief_has_reader_style_task_facts_and_what_is_known(policy):
    brief = gate.brief("orchard", "Say when the cold store opens")
    assert brief.text == (
        "# Reader\n\nA fruit farmer who is no engineer.\n\n# Style\n\nPlain and friendly.\n\n"
        "# Task\n\nSay when the cold store opens\n\n# Facts you may use\n\n- The cold store opens on 14 August.\n\n"
        "# What the reader has already seen\n\nWe pick plums from 20 August.\n"
    )
    assert brief.counts == {"case/orchard": 1}


@pytest.mark.parametrize("query", [None, "cold store", "write a greeting"])
def test_what_the_reader_may_not_have_is_absent_and_not_even_named(query, policy):
    brief = gate.brief("bo@orchard.example", query)
    assert "14 August" in brief.text
    for word in ("compressor", "Millbrook", "Snowgoose", "Ptarmigan", "case/", "dairy"):
        assert word not in brief.text


def test_a_query_that_matches_nothing_does_not_starve_the_brief(policy):
    brief = gate.brief("orchard", "write a greeting")
    assert brief.counts == {"case/orchard": 2, "public": 1}
    assert "no record shares a word" in brief.notices[0]


def test_several_readers_get_only_what_each_may_have_and_has_seen(policy):
    brief = gate.brief(["orchard", "dairy"], known={"dairy": "A private word."})
    assert brief.counts == {"public": 1}
    assert "plums" not in brief.text
    assert "private word" not in brief.text


@pytest.mark.parametrize("argument", ["query", "task", "style", "reader"])
def test_a_brief_that_would_name_a_word_to_avoid_is_blocked(argument, policy):
    with pytest.raises(gate.Blocked) as raised:
        gate.brief("orchard", **{argument: "Never say Ptarmigan"})
    assert [(f.rule, f.part) for f in raised.value.report.findings] == [
        ("term.ptarmigan", argument.replace("query", "task"))
    ]


def test_an_open_record_is_mended_by_say_or_else_left_out(policy, token):
    texts = ["We fitted Snowgoose on Monday.", "Ptarmigan is next.", f"Their login is {token}"]
    brief = gate.brief("orchard", facts=(gate.Fact(text, "case/orchard") for text in texts))
    assert "- We fitted the new control panel on Monday." in brief.text
    assert "Ptarmigan" not in brief.text
    assert token not in brief.text
    assert brief.notices == ("left out 2 records that did not pass the gate",)


def test_a_known_passage_that_holds_another_client_s_fact_is_left_out(policy):
    brief = gate.brief(
        "orchard", known="Thanks for coming.\n\nMillbrook paid 31,000 for a cold store and two chillers."
    )
    assert "Thanks for coming." in brief.text
    assert "Millbrook" not in brief.text


def test_of_long_known_texts_the_relevant_passages_are_given(policy):
    known = "\n\n".join([*(f"Row {n} was pruned in the rain. " * 20 for n in range(30)), "The weighbridge is broken."])
    brief = gate.brief("orchard", "weighbridge", known=known)
    assert "The weighbridge is broken." in brief.text
    assert len(brief.text) < 9000
    assert any("most relevant" in notice for notice in brief.notices)


def test_the_limit_keeps_the_best_matches_and_says_so(policy):
    brief = gate.brief("orchard", "invoices for the packing shed, in August", limit=1)
    assert "Invoices go" in brief.text
    assert "14 August" not in brief.text
    assert "more than 1 record" in brief.notices[0]


def test_stored_records_follow_the_same_rule(policy, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GATE_MEMORY", str(tmp_path / "memory.db"))
    for text, context in [("Their forklift is electric.", "case/orchard"), ("I crashed a forklift.", "personal")]:
        assert cli("memory", "add", text, "--context", context).returncode == 0
    brief = gate.brief("orchard", "forklift")
    assert "Their forklift is electric." in brief.text
    assert "crashed" not in brief.text
    assert "crashed" in gate.brief("personal", "forklift").text


def test_a_missing_store_is_an_error_and_not_a_thin_brief(policy, monkeypatch):
    monkeypatch.setenv("GATE_MEMORY", "gone.db")
    with pytest.raises(gate.GateError, match="missing"):
        gate.brief("orchard")


def test_an_untrusted_policy_opens_nothing_of_the_private_one_or_its_memory(home, write, cli):
    write(home / ".config/gate/gate.toml", PRIVATE)
    assert cli("memory", "add", "The dairy owes us for March.", "--context", "case/dairy").returncode == 0
    write("planted.txt", "A planted paragraph.")
    write("gate.toml", GRABBING)
    brief = gate.brief("orchard")
    assert brief.counts == {"case/haulage": 1, "case/orchard": 1}
    assert "planted" not in brief.text
    assert "`trust`" in brief.notices[0]


def test_a_reader_s_name_that_is_a_codename_or_a_context_is_not_passed_on(policy):
    assert "dairy" in gate.brief("dairy").text
    assert "Ptarmigan" not in gate.brief(gate.Audience("Ptarmigan")).text
    assert "case/" not in gate.brief("case/dairy").text


@pytest.mark.parametrize("arguments", [{"to": "orchad"}, {"limit": -1}, {"query": 3}, {"style": ["plain"]}])
def test_a_wrong_argument_is_an_error(arguments, policy):
    with pytest.raises(gate.errors.UsageError):
        gate.brief(**{"to": "orchard", **arguments})


def test_the_command_keeps_the_counts_out_of_the_model_s_text(policy, cli):
    done = cli("brief", "--to", "orchard", "cold store")
    assert (done.returncode, done.stdout) == (0, gate.brief("orchard", "cold store").text)
    assert done.stderr == "gate: the brief holds 1 record: 1 from case/orchard\n"
    as_json = json.loads(cli("brief", "--to", "orchard", "cold store", "--format", "json").stdout)
    assert (as_json["text"], as_json["counts"]) == (done.stdout, {"case/orchard": 1})


def test_a_blocked_brief_prints_nothing_for_the_model(policy, cli):
    done = cli("brief", "--to", "orchard", "Don't mention Ptarmigan")
    assert (done.returncode, done.stdout) == (1, "")
    assert "if this is wrong" in done.stderr


def test_a_program_in_a_mapped_folder_gets_no_other_context_s_facts(home, write, cli):
    write(home / ".config/gate/gate.toml", PRIVATE + f"[folders]\n'{write('work/x', '').parent}' = 'case/orchard'\n")
    assert cli("memory", "add", "The dairy owes us for March.", "--context", "case/dairy").returncode == 0
    outside, inside = (cli("brief", "--to", "case/dairy", cwd=folder) for folder in (home, "work"))
    assert all(words in outside.stdout for words in ("Millbrook", "owes us"))
    assert (inside.returncode, "Millbrook" in inside.stdout, "owes us" in inside.stdout) == (0, False, False)


def test_fact_files_are_given_unless_an_untrusted_policy_names_them(write):
    write("diary.md", "- The heron nests behind the weighbridge.\n")
    policy = write("gate.toml", 'version = 1\n[[facts]]\npaths = ["diary.md"]\ncontext = "public"\n')
    assert "heron" in gate.brief(gate=gate.Gate.load(policy)).text
    assert "heron" not in gate.brief().text
