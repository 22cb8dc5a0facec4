"""Take the text that people see out of a GitHub event."""

import json
from typing import Any, NamedTuple

from gate.errors import InputError
from gate.formats.decode import decode_text

# The most specific first: an event about a comment also carries the issue, which is not what was just written.
_SUBJECTS = ("comment", "review", "pull_request", "issue", "discussion", "release")


class Posting(NamedTuple):
    name: str
    title: str = ""
    body: str = ""
    branch: str = ""
    guessed_from: bytes = b""  # the body as it was saved, if its encoding is a guess
    head: str = ""  # a pull request's last commit


class Event(NamedTuple):
    posting: Posting
    replaced: Posting  # what an edit took away
    repository: str  # its URL, or "", which is public


def read_event(content: bytes, path: str) -> Event:
    def text(*keys: str) -> str:
        value: Any = event
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None if value is None else False
        if value is not None and not isinstance(value, str):
            raise InputError(f"{path}: {'.'.join(keys)} is not text; pass the file that GITHUB_EVENT_PATH names")
        return value or ""

    try:
        event = json.loads(decode_text(content, path)[0])
    except (ValueError, RecursionError) as error:
        place = f"line {error.lineno}: " if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{path}: {place}not valid JSON; pass the file that GITHUB_EVENT_PATH names") from None
    subject = next((key for key in _SUBJECTS if isinstance(event, dict) and event.get(key) is not None), None)
    if subject is None or not isinstance(event[subject], dict) or not {"title", "body"} & event[subject].keys():
        raise InputError(f"{path}: the event holds no pull request, issue, comment or release; run on one that does")
    name, title = subject.replace("_", " "), "name" if subject == "release" else "title"
    branch = text(subject, "tag_name") if subject == "release" else text(subject, "head", "ref")
    # The base is where the text is shown. The head may be a fork, or null once that is deleted.
    urls = [
        text(*owner, "html_url") or ((full_name := text(*owner, "full_name")) and f"https://github.com/{full_name}")
        for owner in (("repository",), (subject, "base", "repo"))
    ]
    return Event(
        Posting(name, text(subject, title), text(subject, "body"), branch, head=text(subject, "head", "sha")),
        Posting(name, text("changes", title, "from"), text("changes", "body", "from")),
        urls[0] or urls[1],
    )
