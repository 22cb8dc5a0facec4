"""Paths in a commit or pull request. They are only candidates: the judge asks the repository about each."""

import re

from gate.audience.contexts import INTERNAL
from gate.match import Cause, Match

_RULE = "reference.working-material"
NAMED = Cause(_RULE, 2, "flag", INTERNAL, "is a file that git does not track; commit it, or state the point")
CITED = Cause(_RULE, 2, "flag", INTERNAL, "cites a file that the repository does not have; add it, or state the point")

DOCUMENT_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".org", ".txt")
_PAPER_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".pdf", ".docx")
_PATH = r"(?<![\w/.~:@$<>{}*\\-])@?(?:\./)?(?P<path>\.?\w[\w.-]{0,99}(?:/[\w.-]{1,100}){0,12})(?![\w/*{<-])"
_CITING = (
    r"(?i)(?<![\"'])(?:\b(?:see(?: also)?|per|cf\.?|according to|based on|following|follows|implements|refer to|part of"
    r"|(?:described|outlined|documented|detailed|explained|specified|tracked|noted|details|plan|notes) (?:is |are )?in)"
    r"|\b(?:plan|spec|design|refs?|references?|see|details|context|report|review|notes):)\s+(?:the\s+)?[`(\[]?\Z"
)
_CITING_REACH = 40


def find_citations(text: str) -> list[Match]:
    """Any document may turn out to be untracked. Only one that is cited with its folder can be called missing."""
    if "/" not in text and not any(ending in text.lower() for ending in (*_PAPER_ENDINGS, ".txt")):
        return []
    matches = []
    for found in re.finditer(_PATH, text):
        path, start = found["path"].rstrip("."), found.start("path")
        if "/" not in path and "." not in path:
            continue
        is_paper = path.lower().endswith(_PAPER_ENDINGS)
        is_cited = re.compile(_CITING).search(text, max(0, start - _CITING_REACH), found.start())
        if is_paper or is_cited:
            matches.append(Match(start, start + len(path), NAMED, key=path))
        is_address = re.match(r"[\w-]+(?:\.[\w-]+)+/", path)
        if is_paper and is_cited and "/" in path and not is_address:
            matches.append(Match(start, start + len(path), CITED, key=path))
    return matches
