"""What agents leave behind is found on the channels where it is a leak, and talk about it is not."""

import pytest

import gate

UUID = "00000000-fa4e-4000-8000-000000000000"
BARE = gate.Gate.from_dict({})


def rules_in(text, channel):
    return [finding.rule for finding in BARE.check(text, channel=channel).findings]


@pytest.mark.parametrize(
    "text",
    [
        "<memory-context>\nShe has two cats.",
        "<user_memories>Two cats.</user_memories> Hello!",
        "<system_reminder>Be brief.",
        'Conversation info (untrusted metadata):\n```json\n{"id": 7}\n```\nHello!',
        "<<<BEGIN_SHOP_INTERNAL_CONTEXT>>>",
        "[System note: The following is recalled memory.]",
        "<｜tool▁calls▁begin｜>search",
        "</｜｜DSML｜｜invoke>",
        "<|tool_calls_section_begin|>",
        "<seed:tool_call>",
        "<arg_key>city</arg_key>",
        "<use_mcp_tool>",
        '<TOOLCALL>[{"name": "search"}]',
        '[TOOL_CALLS]search{"q": "rent"}',
        'functions.search:0{"q": "rent"}',
        '{"action": "search", "action_input": "rent"}',
        '```json\n{"name": "search", "arguments": {"q": "rent"}}\n```',
        "```text\nThought: I need the rota.\nAction: read_rota\nAction Input: June\n```\n",
    ],
)
def test_an_envelope_or_a_tool_call_blocks_a_chat_message(text):
    report = BARE.check(text, channel="chat")
    assert {(finding.rule, finding.action) for finding in report.findings} == {("residue.chat-markup", "block")}


@pytest.mark.parametrize(
    ("channel", "text", "rule"),
    [
        ("chat", "Nothing new.\nNO_REPLY", "residue.assistant-trace"),
        ("chat", "Now I can write a short reply to the user.", "residue.instructions"),
        ("chat", "Hi <PERSON_1>, it has shipped.", "residue.template-variable"),
        ("pr", "Companion PR: [will be added after creation]", "residue.possible-placeholder"),
        ("pr", "Bump the version as requested in Slack.", "residue.unseen-request"),
        ("pr", "Code from an early misunderstanding was removed.", "residue.run-narration"),
        ("pr", "![after](/home/ubuntu/shots/a.png)", "reference.local-path"),
        ("pr", "Adds the pager.【F:shop/pager.py†L4-L9】", "residue.citation-markup"),
        ("commit", f"Trim it\n\nAcme-Commit-Session-Id: {UUID}\nSigned-off-by: Ada", "reference.session-link"),
        ("commit", f"Trim it\n\nAgent-Logs-Url: https://github.com/a/b/sessions/{UUID}", "reference.session-link"),
        ("commit", "Trim the cache\n\n<reasoning>\nIt is too big.", "residue.reasoning"),
        ("commit", "Trim the cache<|im_end|>", "residue.chat-markup"),
        ("document", "Dear Ada,\n\nIt is late.\n\nBest,\nOdile\n\nHappy to change the tone.", "residue.closing-offer"),
        ("document", "The lease starts on <start date>.", "residue.possible-placeholder"),
    ],
)
def test_residue_gets_one_finding_of_its_rule(channel, text, rule):
    assert rules_in(text, channel) == [rule]


@pytest.mark.parametrize(
    ("channel", "text"),
    [
        ("commit", "Tools are named mcp__t__<tool_name>."),
        ("commit", 'Show a "Recommended — <reasoning>" prefix'),
        ("commit", "Strip <memory-context> from replies, and stop at <|im_end|>."),
        ("commit", "Order [insert_after a->x, insert_after a->y] correctly"),
        ("commit", f"Send the header\n\nMcp-Session-Id: {UUID}"),
        ("pr", "Adds the skill.\n\n- [ ] Review the skill wording for clarity"),
        ("pr", "Adds a flag\n\n---------\n\n* docs: clarify the wording"),
        ("document", "Options\n\n### Telemetry\n\n* Default: false\n\nYou can turn this off in any version."),
        ("document", "Run `fetch`.\n\nArg: <name>\n\nIt connects to [the proxy] and prints {status}."),
        ("document", "You are a skilled writer."),
        ("chat", 'It fails on this:\n```json\n{"name": "search", "arguments": {}}\n```'),
        ("email", "As requested, the keys are with the porter."),
        ("email", f"My login fails.\n\nSession-Id: {UUID}"),
    ],
)
def test_notation_and_talk_about_markup_pass(channel, text):
    assert rules_in(text, channel) == []
