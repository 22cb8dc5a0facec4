"""Read what LiteLLM sends to its guardrail: texts, tool calls, and the files in a prompt."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from gate.agents.hosts import ToolCall
from gate.agents.tools import MAX_NESTING
from gate.draft import Draft, Unread
from gate.errors import InputError, UsageError
from gate.formats.attachments import Attachment, joined, read_attachments
from gate.formats.drafts import read_draft
from gate.system.strict_json import without_repeats

_LINKED_IMAGE = Unread("image", "input.image", "the image is given by a link, and was not fetched")
_LINKED_FILE = Unread("file", "input.binary", "the file is given by a link or an id, and was not fetched")
_FILE_PART = r"(?:input_)?(?:image|audio|video|file|document)(?:_url)?"  # the `type` of a part of a message
_FILE_KEYS = ("data", "file_data", "url", "file_url", "image_url", "audio_url", "video_url", "file_id")
_INLINE = r"(?i)data:[^,\s]*;base64,[\w+/=\r\n-]+"
_LINK = r"(?i)[a-z][a-z\d]*://"


def calls_in(fields: dict[str, Any]) -> list[ToolCall]:
    """A stream gives a call's name once, and then its arguments in fragments under the same `index`."""
    calls: list[tuple[str, list[Any]]] = []
    begun: dict[int, list[Any]] = {}
    for entry in _listed(fields, "tool_calls", dict):
        inner = next((entry[key] for key in ("function", "custom") if isinstance(entry.get(key), dict)), entry)
        name, index = str(inner.get("name") or ""), entry.get("index")
        arguments = inner.get("arguments", inner.get("input", entry))
        if not (isinstance(index, int) and isinstance(arguments, str)):
            calls.append((name, [arguments]))
        elif name or index not in begun:
            begun[index] = [arguments]
            calls.append((name, begun[index]))
        else:
            begun[index].append(arguments)
    return [_call(name, "".join(pieces) if pieces[1:] else pieces[0]) for name, pieces in calls]


def _call(name: str, arguments: object) -> ToolCall:
    """Arguments that are cut short, or in a shape that is not known here, are all text and name no recipient."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments, object_pairs_hook=without_repeats)
    arguments = arguments if isinstance(arguments, dict) else {"text": arguments}
    return ToolCall(name, arguments, "", "", False, "", is_remote=True)


def what_the_reader_gets(fields: dict[str, Any], calls: Sequence[ToolCall], is_response: bool) -> Draft:
    """Only a response's texts are prose for a person. The rest is read as code is, where no remark is residue."""
    texts, images = _listed(fields, "texts", str), _listed(fields, "images", str)
    messages, tools = (_listed(fields, key, dict) for key in ("structured_messages", "tools"))
    if (
        is_response
    ):  # the prompt has been checked, and a model that cites its sources cuts a sentence into several texts
        messages, tools, texts = [], [], [*texts, "".join(texts)]
    channels = dict.fromkeys(_strings([[[call.name, call.input] for call in calls], messages, tools]), "code")
    media = dict(_media(messages)) | {image: _LINKED_IMAGE if re.match(_LINK, image) else None for image in images}
    channels |= dict.fromkeys(media, "code") | dict.fromkeys(texts, "chat" if is_response else "code")
    drafts: list[Draft] = []
    files: list[Attachment] = []
    for text, channel in channels.items():
        unfetched = media.get(text)
        if not unfetched and (text in media or re.fullmatch(_INLINE, text)):
            files.append(Attachment(place := f"file {len(files) + 1}", place, "", text))
        else:
            read = read_draft(text)  # a mail that is quoted here does not go to those in its headers
            parts = [part._replace(channel=part.channel or channel) for part in read.parts]
            drafts.append(Draft(parts, unread=[*read.unread, *([unfetched] if unfetched else [])]))
    whole = joined([*drafts, read_attachments(files, "files")])
    return whole._replace(id="LiteLLM response" if is_response else "LiteLLM request")


def _media(value: object, part: str = "") -> Iterator[tuple[str, Unread | None]]:
    """Yield each file in the messages: its content and None, or its link and why it is unread.

    LiteLLM lists only the images. `part` is the type of the part of a message that `value` is in.
    """
    if isinstance(value, list):
        for item in value:
            yield from _media(item, part)
    elif isinstance(value, dict) and value.get("type") != "text":
        part = kind if re.fullmatch(_FILE_PART, kind := str(value.get("type"))) else part
        for key, item in value.items():
            if part and key in _FILE_KEYS and isinstance(item, str) and item:
                is_here = item[:5].lower() == "data:" or (key != "file_id" and not re.match(_LINK, item))
                yield item, None if is_here else _LINKED_IMAGE if "image" in part else _LINKED_FILE
            elif part or key == "content":
                yield from _media(item, part)


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    if depth > MAX_NESTING:
        raise InputError(f"a message or a tool call nests more than {MAX_NESTING} deep; send it in a simpler form")
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str) and re.fullmatch(r"(?!(?i:data:))[^\s<]{1,500}", item):
                yield json.dumps({key: item}, ensure_ascii=False)  # only its key shows that a word is a password
            else:
                yield from _strings([key, item], depth)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, depth + 1)
    elif value is not None:
        yield str(value)


def _listed(fields: dict[str, Any], key: str, kind: type) -> list[Any]:
    entries = [] if fields.get(key) is None else fields[key]
    if not (isinstance(entries, list) and all(isinstance(entry, kind) for entry in entries)):
        raise UsageError(f"`{key}` is a list of {'strings' if kind is str else 'objects'}")
    return entries
