"""Read the words of an RTF document, which writers split with formatting codes and spell with escapes."""

import re

from gate.formats.collector import BREAK, Collector
from gate.formats.view import ALWAYS, View

_GROUP = r"(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_TOKEN = re.compile(
    rf"\{{(?:\\\*)?\\(?:fonttbl|colortbl|stylesheet|latentstyles|themedata|colorschememapping|datastore)\b{_GROUP}"
    r"|\\u(?P<unicode>-?\d{1,5}) ?(?:\\'[0-9a-fA-F]{2}|\?)?|(?P<bytes>(?:\\'[0-9a-fA-F]{2})++)"
    r"|\\(?P<word>[a-zA-Z]++)-?\d*+ ?|\\(?P<symbol>[\s\S])|[{}\r\n]|[0-9a-fA-F]{64,}+"
)
_BREAKS = "par pard cell title subject author operator doccomm keywords company fldrslt footnote header footer *"
_SHOWN = {"line": "\n", "tab": "\t", "~": " ", "_": "-", "endash": "-", "emdash": "-", "rquote": "'", "lquote": "'"}
_SHOWN |= dict.fromkeys([*_BREAKS.split(), "\n"], BREAK) | {char: char for char in "\\{}"}


def read_rtf(collector: Collector, source: str, label: str) -> None:
    page = re.search(r"\\ansicpg(\d{3,4})", source)

    def as_shown(found: re.Match[str]) -> str:
        if found["unicode"]:
            return chr(int(found["unicode"]) % 0x10000).encode("utf-8", "replace").decode()
        if found["bytes"]:
            data = bytes.fromhex(found[0].replace("\\'", ""))
            return collector.decode(data, f"cp{page[1] if page else 1252}", label)
        if found["word"] in ("super", "sub", "nosupersub"):
            view.seam(ALWAYS)
        return _SHOWN.get(found["word"] or found["symbol"], "")

    view = View(source)
    view.rewrite(0, len(source), _TOKEN, as_shown)
    view.add_to(collector, label)
    if "\\objdata" in source:
        collector.skip("input.binary", label)
    if "\\pict" in source:
        collector.skip("input.image", label)
