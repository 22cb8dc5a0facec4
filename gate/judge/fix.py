"""Make the edits that need no judgement: put a `say` in a bare codename's place, and delete whole pieces of residue."""

import re
from collections.abc import Sequence

from gate.draft import Draft, source_of
from gate.report import Finding
from gate.system.shipped import shipped_table
from gate.text.fold import Folded
from gate.text.sentences import split_at_ends
from gate.text.spans import Spans
from gate.text.tokens import tokenise

_REACH = 80
# A term is a word of the prose only between these. Anything else may be a URL, an identifier or an inflection.
_FREE_BEFORE = re.compile(r"""(?:^|\s)[(\["“‘«]?\**\Z""")
_FREE_AFTER = re.compile(r"""\**[)\]"”»]?[.,;:!?،؛؟]*[)"”»]?(?:\s|\Z)""")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|<[^<>\n]*>", re.DOTALL)
_BEFORE_FIRST_WORD = re.compile(r"""(?:["')]?|(?:.*\n)?[ \t]*(?:[-*>]|#+|\d+\.)[ \t])\s*[("*]*""", re.DOTALL)

_DIVIDER_AFTER = re.compile(r"(?:---+|\*\*\*+)[ \t]*(?:\r?\n){2,}")
_DIVIDER_BEFORE = re.compile(r"(?<=\n)(?:\r?\n)+(?:---+|\*\*\*+)[ \t]*\r?\n\Z")

Edit = tuple[int, int, str]


def is_body(text: str, draft: Draft) -> bool:
    """Whether the offsets of findings in the draft's body count in `text`. In a mail or an archive they do not."""
    return all(source_of(part) == text for part in draft.parts if part.name == "body")


def fixed_body(text: str, draft: Draft, findings: Sequence[Finding]) -> tuple[str, int]:
    """As `fixed`, for the text that the draft was read from and all of the draft's findings."""
    return fixed(text, [finding for finding in findings if finding.part == "body"] if is_body(text, draft) else [])


def fixed(text: str, findings: Sequence[Finding]) -> tuple[str, int]:
    """Return the text and the number of edits. The findings' offsets count in `text`."""
    located = [(f.start, f.end, f) for f in findings if f.start is not None and f.end is not None]
    confidential = Spans((start, end) for start, end, finding in located if finding.type == 1)
    code = Spans(found.span() for found in _CODE.finditer(text))
    edits = []
    for start, end, finding in located:
        replacement = finding._detail.replacement
        if replacement is None or any(confidential.overlapping(start, end)):
            continue
        if not replacement:
            edits.append(_deletion(text, start, end))
        elif not code.covers(start, end) and (edit := _substitution(text, start, end, replacement)):
            edits.append(edit)
    return _applied(text, edits + _dividers(text, edits))


def _dividers(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """A model sets `---` between its own remarks and the draft. It goes with a remark at either end."""
    deleted = [(start, end) for start, end, replacement in edits if not replacement]
    found = [_DIVIDER_AFTER.match(text, end) for start, end in deleted if start == 0]
    found += [_DIVIDER_BEFORE.search(text, max(0, start - _REACH), start) for start, end in deleted if end == len(text)]
    return [(*divider.span(), "") for divider in found if divider]


def _applied(text: str, edits: Sequence[Edit]) -> tuple[str, int]:
    pieces, position, count = [], 0, 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= position or (not replacement and end > position):
            pieces += [text[position:start], replacement]
            position, count = end, count + 1
    return "".join(pieces) + text[position:], count


def _deletion(text: str, start: int, end: int) -> Edit:
    """Take the spaces or blank lines along that would be left dangling."""
    left, right = start, end
    while left > 0 and text[left - 1] in " \t":
        left -= 1
    while right < len(text) and text[right] in " \t":
        right += 1
    starts_line = left == 0 or text[left - 1] == "\n"
    if not starts_line:
        return (left if end == len(text) or not text[end].isalnum() else start), end, ""
    if right < len(text) and text[right] not in "\r\n" and text[end - 1] != "\n":
        return start, right, ""
    after = re.compile(r"(?:[ \t]*\r?\n)*").match(text, end if text[end - 1] == "\n" else right)
    stop = after.end() if after else right
    if stop == len(text):  # the last paragraph: the text now ends with the line before it
        kept = len(text[:left].rstrip())
        return min(left, text.find("\n", kept) + 1) if kept else 0, stop, ""
    if left == 0 or re.search(r"\n[ \t]*\r?\n\Z", text[max(0, left - _REACH) : left]):
        return left, stop, ""
    return left, text.find("\n", end - 1) + 1, ""


def _substitution(text: str, start: int, end: int, say: str) -> Edit | None:
    before, written = text[max(0, start - _REACH) : start], text[start:end]
    if not _FREE_BEFORE.search(before) or not _FREE_AFTER.match(text, end):
        return None
    words = shipped_table("articles.toml")
    article, _, noun = say.partition(" ")
    has_article = bool(noun) and article.lower() in words["articles"]
    folded = Folded(before)
    sentence = split_at_ends(folded.lower)[-1]
    earlier = tokenise(re.split(r"[,;:]\s", folded.text[len(folded.text) - len(sentence) :])[-1])[-4:]
    for distance, as_written in enumerate(reversed(earlier)):
        word = as_written.lower()
        if word in words["breaks"]:
            break
        if word in words["determiners"] or word.endswith("'s"):
            if has_article and distance:
                return None  # "the new Nightjar" and "the team ships Nightjar" need different repairs
            say = noun if has_article else say
            break
        if word in words["unclear"] and (has_article or not distance):
            return None
        if has_article and not distance and not as_written.islower():
            return None  # a number or a name that belongs to the phrase: "Project Nightjar"
    if _BEFORE_FIRST_WORD.fullmatch(sentence) and not written.islower():
        say = ("İ" if say[0] == "i" and re.search("[ığş]", say) else say[0].upper()) + say[1:]
    return start, end, say
