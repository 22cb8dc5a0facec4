"""Find a tree's plans and reviews without listing the tree, and read what they say a label stands for."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gate.detect.rules.citations import DOCUMENT_ENDINGS
from gate.system.git import ObjectReader

MOST_BYTES = 256 << 10  # of one document, or one folder's listing
_MOST_LISTINGS = 48
_MOST_READ = 24

_PLAN_WORDS = "plan|spec|task|todo|roadmap|milestone|phase|design|review|audit|finding|requirement|adr|rfc|prd|backlog"
_PLAN_NAME = rf"(?i)(?<![a-z])(?:open)?(?:{_PLAN_WORDS})(?:s|ning)?(?![a-z])"
_HOLDS_PLANS = r"(?i)docs?|documentation|notes|\.(?:github|claude|cursor|kiro|specify|agents?)"
_FOLDER_MODE = b"40000"
# Words that any change and any plan may share, cut as `_stems` cuts them.
_EMPTY_STEMS = frozenset(
    re.findall(r"\w+", "the and for with from that this into add adds fix feat test tests updat use new all not imple")
)


class Document(NamedTuple):
    path: str
    blob: str | None


def plans_in(objects: ObjectReader, commit: str) -> Iterator[Document]:
    """Yield the documents whose path suggests a plan, from a bounded number of folders, the likeliest first."""
    entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), re.DOTALL)
    folders = deque([("", f"{commit}^{{tree}}")])
    for _ in range(_MOST_LISTINGS):
        if not folders:
            return
        folder, tree = folders.popleft()
        listing = objects.find(tree)
        for mode, raw_name, object_id in entry.findall((listing and listing.content) or b""):
            name = raw_name.decode(errors="replace")
            if mode != _FOLDER_MODE:
                if name.endswith(DOCUMENT_ENDINGS) and re.search(_PLAN_NAME, folder + name):
                    yield Document(folder + name, object_id.hex())
            elif re.search(_PLAN_NAME, name):
                folders.appendleft((f"{folder}{name}/", object_id.hex()))
            elif folder or re.fullmatch(_HOLDS_PLANS, name):
                folders.append((f"{folder}{name}/", object_id.hex()))


def likeliest(documents: Sequence[Document], text: str) -> list[Document]:
    """Prefer a name that shares words with the text, and then a late one, since plans are dated or numbered."""
    words = _stems(text)
    return sorted(documents, key=lambda one: (len(words & _stems(one.path)), one.path), reverse=True)[:_MOST_READ]


def definitions(label: str, document: str) -> Iterator[str]:
    """Yield what follows the label wherever it opens a heading, an item or a table's row."""
    word, number = re.split(r"[\s#-]+|(?=\d)", label + " ", maxsplit=1)
    spelt = rf"{re.escape(word.removesuffix('s'))}s?[ #-]*0*{re.escape(number.strip().lstrip('0'))}"
    opening = r"^[^\w\n]{0,12}(?:(?:x\]|\d+\.)[^\w\n]{1,6})?"
    for found in re.finditer(rf"(?im){opening}{spelt}(?!\w)(?=(.{{0,300}})\s*(.{{0,300}}))", document):
        yield found[1] if _stems(found[1]) else found[2]


def is_about(definition: str, text: str, label: str) -> bool:
    """Half of the definition's words are in the text, or a third of the words that stand beside the label."""
    meant, own = _stems(definition) - _stems(label), _stems(label)
    beside = _stems(text[: text.find("\n")] if "\n" in text else text) - own
    return bool(meant) and (2 * len(meant & _stems(text)) >= len(meant) or 3 * len(meant & beside) >= len(beside) > 0)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d_]{3,}", text.lower())} - _EMPTY_STEMS
