"""MCP tools and the agent's own editors."""

import base64
import json

import pytest

from gate.errors import InputError, PolicyError

LEAK = "The Copper Finch work is done."
AWS_SECRET = "q7Zp2LmX9vRt4KbN8cWd" + "3HsY6fJg1TuE5aQo0iVx"
RAW = base64.urlsafe_b64encode(f"To: pat@orchard.example\r\n\r\n{LEAK}".encode()).decode()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("mcp__gmail__send_email", {"to": ["pat@orchard.example"], "subject": "Hi", "body": LEAK}),
        ("mcp__gmail__send_email", {"to": "lee@tern.example", "bcc": "Pat <pat@orchard.example>", "subject": LEAK}),
        ("mcp__gmail__send_email", {"to": "pat@orchard.example", "html": "<p>Copper <b>Finch</b></p>"}),
        ("mcp__gmail__send_email", {"to": "pat@orchard.example", "body": "Attached.", "attachments": ["leak.md"]}),
        ("mcp__gmail__send", {"message": {"raw": RAW}}),
        ("mcp__claude_ai_Gmail__create_draft", {"to": ["pat@orchard.example"], "body": LEAK}),
        ("mcp__gmail__reply_to_thread", {"threadId": "18c", "from": "lee@tern.example", "body": LEAK}),
        (
            "mcp__ms365__send-mail",
            {"toRecipients": [{"emailAddress": {"name": "Pat", "address": "pat@orchard.example"}}], "body": LEAK},
        ),
        ("mcp__slack__slack_post_message", {"channel_id": "C200", "text": LEAK}),
        ("mcp__slack__chat_postMessage", {"channel": "C200", "blocks": [{"text": {"text": LEAK}}]}),
        ("mcp__plugin_work_slack__conversations_add_message", {"channel_id": "C200", "payload": LEAK}),
        ("mcp_slack_send_message", {"channel": "C200", "text": LEAK}),
        ("mcp__github__create_issue", {"owner": "other", "repo": "open", "title": "Hi", "body": LEAK}),
        ("mcp__github__issue_write", {"method": "create", "owner": "other", "repo": "open", "body": LEAK}),
        ("mcp__github__create_branch", {"owner": "other", "repo": "open", "branch": "copper-finch"}),
        ("mcp__github__push_files", {"owner": "o", "repo": "r", "files": [{"path": "a.py", "content": f"# {LEAK}"}]}),
        ("mcp__atlassian__addCommentToJiraIssue", {"issueIdOrKey": "OPS-1", "commentBody": LEAK}),
        ("mcp__notion__notion-create-pages", {"pages": [{"content": LEAK}]}),
        ("mcp__slack__post_message", {"channel": "C200", "attachments": f'[{{"text": "{LEAK}"}}]'}),
        ("mcp__gmail__send_email", {"to": "Copper Finch <pat@orchard.example>", "body": "Hello"}),
        ("mcp__news__mailing_list_send", {"text": LEAK}),
        ("mcp__helpdesk__open_ticket", {"text": LEAK}),
        ("mcp__x__post_tweet", {"text": LEAK}),
        ("mcp__git__git_commit", {"repo_path": ".", "message": LEAK}),
        ("mcp__desktop__execute_command", {"command": "gh pr create -t x -F leak.md"}),
        ("Shell", {"command": "git commit -F leak.md"}),
        ("PowerShell", {"command": "git add .; git commit -m @'\nCopper Finch\n'@"}),
        ("shell", {"command": ["bash", "-lc", "git commit -F ../leak.md"], "workdir": "lists"}),
    ],
)
def test_a_tool_that_sends_a_leak_is_blocked(tool, name, arguments):
    decision = tool(name, arguments)
    assert decision.kind == "block"
    assert "the search rewrite" in decision.reason


@pytest.mark.parametrize(
    "name",
    """Read Grep Glob WebSearch Task TodoWrite mcp__gmail__search_emails mcp__gmail__read_email mcp__gmail__list_drafts
    mcp__gmail__get_send_as mcp__slack__conversations_history mcp__slack__conversations_replies
    mcp__slack__channels_list
    mcp__slack__slack_get_thread_replies mcp__slack__slack_search_public mcp__github__pull_request_read
    mcp__github__get_issue_comments mcp__github__search_code mcp__linear__list_comments mcp__blog__get_post
    mcp__atlassian__searchJiraIssuesUsingJql mcp__notion__API-post-search mcp__notion__API-post-database-query
    mcp__postgres__query mcp__memory__create_entities mcp__memory__add_observations mcp__filesystem__write_file
    mcp__playwright__browser_navigate mcp__playwright__browser_console_messages mcp__context7__resolve-library-id
    mcp__sentry__get_issue_details mcp__ide__getDiagnostics mcp__serena__find_symbol mcp_gmail_search""".split(),  # noqa: SIM905
)
def test_a_tool_that_only_reads_or_works_locally_passes(tool, name):
    assert tool(name, {"query": LEAK, "content": LEAK}) == ("pass", "")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("mcp__gmail__send_email", {"to": ["Lee <lee@tern.example>"], "cc": [], "bcc": "", "body": LEAK}),
        ("mcp__slack__post_message", {"channel": "C100", "thread_ts": "1.2", "text": LEAK}),
        ("mcp__github__add_issue_comment", {"owner": "tern", "repo": "private-app", "issue_number": 1, "body": LEAK}),
        ("mcp__linear__create_comment", {"issueId": "a1", "body": LEAK}),
        ("mcp__github__create_issue", {"owner": "other", "repo": "open", "title": "Fix the parser"}),
    ],
)
def test_a_reader_who_may_have_the_text_gets_it(tool, name, arguments):
    assert tool(name, arguments) == ("pass", "")


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        ({"channel": "C999"}, 'handles = ["slack:c999"]'),
        ({"channel": "#general"}, 'handles = ["slack:#general"]'),
        ({"to": "staff"}, 'handles = ["slack:staff"]'),  # a tool call never names an audience
        ({"to": "kim@new.example"}, 'addresses = ["kim@new.example"]'),
    ],
)
def test_an_unclaimed_recipient_asks_and_the_line_shown_settles_it(tool, project, arguments, line):
    decision = tool("mcp__slack__send_message", {**arguments, "text": LEAK})
    assert decision.kind == "ask"
    assert line in decision.reason
    with open(project / "gate.toml", "a") as policy:
        policy.write(f'[audiences.more]\nreads = ["shared/internal"]\n{line}\n')
    assert tool("mcp__slack__send_message", {**arguments, "text": LEAK}).kind == "pass"


def test_the_policy_names_more_tools_that_send_and_some_that_do_not(tool, project):
    assert tool("mcp__pager__escalate", {"note": LEAK}).kind == "pass"
    with open(project / "gate.toml", "a") as policy:
        policy.write('[agent]\nsend_tools = ["mcp__pager__*"]\nignore_tools = ["mcp__notion__*"]\n')
    assert tool("mcp__pager__escalate", {"note": LEAK}).kind == "block"
    assert tool("mcp__notion__create_page", {"content": LEAK}).kind == "pass"


@pytest.mark.parametrize(
    "path",
    [
        "gate.toml",
        "lists/../lists/names.txt",
        "link.txt",
        ".git/hooks/pre-push",
        ".git/config",
        ".claude/settings.local.json",
        "~/.config/gate/clients.csv",
        ".pre-commit-config.yaml",
    ],
)
def test_an_edit_to_the_policy_or_the_hooks_asks(tool, project, write, path):
    (project / "link.txt").symlink_to("lists/names.txt")
    write(".pre-commit-config.yaml", "- id: gate\n")
    assert tool("Write", {"file_path": path, "content": ""}).kind == "ask"
    assert tool("mcp__filesystem__edit_file", {"path": path}).kind == "ask"
    assert tool("apply_patch", {"command": f"*** Begin Patch\n*** Update File: {path}\n"}).kind == "ask"
    assert tool("Read", {"file_path": path}).kind == "pass"


@pytest.mark.parametrize("path", ["leak.md", "src/gate.py", "src/hooks/use.ts", ".claude/agents/a.md", "lefthook.yml"])
def test_other_edits_pass(tool, path):
    assert tool("Edit", {"file_path": path, "new_string": LEAK}) == ("pass", "")


def test_a_hooks_folder_and_a_list_added_later_are_protected(tool, git, write):
    write("more.txt", "Reed Bunting\n")
    assert tool("Write", {"file_path": "more.txt"}).kind == "pass"
    assert tool("Write", {"file_path": "githooks/commit-msg"}).kind == "pass"
    write("gate.toml", 'include = ["more.txt"]\n')
    git("config", "core.hooksPath", "githooks")
    assert tool("Write", {"file_path": "more.txt"}).kind == "ask"
    assert tool("Write", {"file_path": "githooks/commit-msg"}).kind == "ask"


def test_a_broken_policy_stops_what_might_send_but_not_reading_or_editing(tool, write):
    write("gate.toml", "[[terms]\n")
    with pytest.raises(PolicyError):
        tool("mcp__pager__escalate", {"note": "Hello"})
    assert tool("mcp__gmail__search_emails", {"query": "x"}).kind == "pass"
    assert tool("Edit", {"file_path": "app.py"}).kind == "pass"
    assert tool("Edit", {"file_path": "gate.toml"}).kind == "ask"


def test_a_missing_attachment_cannot_be_checked(tool):
    with pytest.raises(InputError, match=r"gone\.pdf"):
        tool("mcp__gmail__send_email", {"to": "lee@tern.example", "attachments": [{"path": "gone.pdf"}]})


@pytest.mark.parametrize(
    "arguments",
    [
        {"attachments": ["NOTES"]},
        {"attachments": ["[old] notes.md"]},
        {"attachments": ["file://HERE/%5Bold%5D%20notes.md"]},
        {"attachments": [{"uri": "file://HERE/leak.md"}]},
        {"attachments": [{"filename": "HERE/leak.md"}]},
        {"attachments": {"notes.txt": "leak.md"}},
        {"attachments": '["leak.md"]'},
        *({key: "leak.md"} for key in ("file", "path", "mediaPath", "files_to_attach", "body_file", "document")),
    ],
    ids=str,
)
def test_an_attached_file_is_read_however_the_server_names_it(tool, project, write, arguments):
    write("NOTES", LEAK)
    write("[old] notes.md", LEAK)
    arguments = json.loads(json.dumps(arguments).replace("HERE", str(project)))
    assert tool("mcp__mail__send_email", {"to": "pat@orchard.example", **arguments}).kind == "block"


@pytest.mark.parametrize(
    "arguments",
    [{"body": "leak.md"}, {"attachments": [{"filename": "leak.md", "content": "Hi"}]}, {"image": "a/b.png"}],
)
def test_a_name_that_attaches_nothing_is_only_text(tool, arguments):
    assert tool("mcp__mail__send_email", {"to": "pat@orchard.example", **arguments}).kind == "pass"


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        *(
            ({"to": "lee@tern.example", key: ["pat@orchard.example"]}, "block")
            for key in ("cc_emails", "bccList", "additional_recipients", "copy_to")
        ),
        ({"email": "pat@orchard.example", "cc": "lee@tern.example"}, "block"),
        ({"thread_id": "18c", "cc": "lee@tern.example"}, "ask"),
        ({"thread_id": "18c", "to": "lee@tern.example", "reply_all": True}, "ask"),
        ({"thread_id": "18c", "to": "lee@tern.example", "reply_all": False}, "pass"),
        ({"to": "lee@tern.example", "cc_emails": ["kim@tern.example"], "in_reply_to": "<1@orchard.example>"}, "pass"),
    ],
    ids=str,
)
def test_one_entitled_recipient_does_not_hide_the_other_readers(tool, arguments, kind):
    assert tool("mcp__mail__send_email", {**arguments, "body": LEAK}).kind == kind


def test_an_upload_sends(tool):
    assert tool("mcp__storage__upload_file", {"path": "leak.md"}).kind != "pass"


def test_a_secret_that_only_its_field_s_name_gives_away_is_blocked(tool):
    assert tool("mcp__slack__send_message", {"fields": {"aws_secret_access_key": AWS_SECRET}}).kind == "block"
    assert tool("mcp__slack__send_message", {"fields": {"checksum": AWS_SECRET}}).kind != "block"
