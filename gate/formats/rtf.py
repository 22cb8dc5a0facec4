"""Read the words of an RTF document, which writers split with formatting codes and spell with escapes."""

import codecs
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from gate.formats.collector import BREAK, Collector
from gate.formats.decode import codec_for
from gate.formats.opaque import keep_for_ocr, read_strings
from gate.formats.view import ALWAYS, View

MAX_GROUP_DEPTH = 10_000
_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]++)(?P<number>-?\d{1,10})?+ ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<symbol>[\s\S]?)"
    r"|(?P<brace>[{}])|[\r\n\0]++|(?P<text>[^\\{}\r\n\0]++)"
)
_HEX_DATA = re.compile(r"[0-9a-fA-F]{64,}+")
# Destinations. An aside is text that stands apart from the sentence in which its group lies, as does any `\*` group.
_MACHINERY = "fonttbl colortbl stylesheet latentstyles themedata colorschememapping datastore"
_ASIDES = (
    "info title subject author operator doccomm keywords company manager category comment footnote annotation fldinst "
    "header headerl headerr headerf footer footerl footerr footerf bkmkstart bkmkend xe tc shp shptxt sn sv "
    "listtext pntext"
)
_DESTINATIONS = {word: word for word in (*_MACHINERY.split(), "pict", "objdata")}
_DESTINATIONS |= dict.fromkeys([*_ASIDES.split(), "*"], "text")
_SHOWN = {"line": "\n", "tab": "\t", "_": "-", "endash": "-", "emdash": "-", "rquote": "'", "lquote": "'"}
_SHOWN |= {"ldblquote": '"', "rdblquote": '"', "bullet": "•", "zwnj": "\u200c", "zwj": "\u200d"}
_SHOWN |= dict.fromkeys(("~", "emspace", "enspace", "qmspace"), " ")
_SHOWN |= dict.fromkeys(("par", "cell", "nestcell", "row", "sect", "page", "column", "\n", "\r"), BREAK)
_SEAMS = ("super", "sub", "nosupersub", "up", "dn", "fldrslt", "chftn", "pard")
_MARKS = ("v", "deleted", "revised")  # hidden text, and tracked changes
# What each reading leaves out: nothing; what the page does not show; what was not there before the changes.
_READINGS = (frozenset[str](), frozenset({"v", "deleted"}), frozenset({"revised"}))
_DOCUMENT_CHARSETS = {"mac": "mac-roman", "pc": "cp437", "pca": "cp850"}
_FONT_CHARSETS = {
    0: "cp1252", 2: "cp1252", 77: "mac-roman", 78: "cp932", 79: "cp949", 80: "gb18030", 81: "cp950", 84: "mac-arabic",
    85: "mac-greek", 86: "mac-turkish", 88: "mac-latin2", 89: "mac-cyrillic", 128: "cp932", 129: "cp949", 130: "johab",
    134: "gb18030", 136: "cp950", 161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256",
    179: "cp1256", 180: "cp1256", 181: "cp1255", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250",
    254: "cp437", 255: "cp850",
}  # fmt: skip
_CODE_PAGES = {0: "cp1252", 10000: "mac-roman", 65001: "utf-8"}


class _Piece(NamedTuple):
    text: str  # empty where a word may end
    start: int
    end: int
    marks: frozenset[str]


@dataclass(slots=True)
class _Group:
    """What holds until the closing brace."""

    pieces: list[_Piece]
    destination: str = "text"
    font: int | None = None
    wide_font: int | None = None  # for double-byte text
    is_wide: bool = False
    fallback: int = 1  # characters that follow each `\u`, for programs that do not know it
    marks: frozenset[str] = frozenset()


def read_rtf_bytes(collector: Collector, data: bytes) -> None:
    """For a file with bytes that are no UTF-8. Each becomes one character, so positions count bytes."""
    read_rtf(collector, data.decode("latin-1"), "", is_bytes=True)


def read_rtf(collector: Collector, source: str, label: str, *, is_bytes: bool = False) -> None:
    parser = _Parser(collector, source, label, is_bytes, western="cp1252")
    parser.parse()
    parser.add_text()
    parser.add_files()
    if parser.is_ambiguous:
        parser = _Parser(collector, source, label, is_bytes, western=parser.codec)
        parser.parse()
        parser.add_text()


class _Parser:
    def __init__(self, collector: Collector, source: str, label: str, is_bytes: bool, western: str) -> None:
        self._collector, self._source, self._label, self._is_bytes = collector, source, label, is_bytes
        self.codec = "cp1252"
        # Some writers call every font Western, and mean the document's code page.
        self._western, self.is_ambiguous = western, False
        self._fonts: dict[int | None, str] = {}
        self._default_font: int | None = None
        self._group = _Group([])
        self._outer: list[_Group] = []
        self._flows = [("text", self._group.pieces)]  # the body, then each destination
        self._to_skip = 0
        self._undecoded, self._undecoded_at = b"", 0  # the first half of a double-byte character

    def parse(self) -> None:
        position = 0
        while token := _TOKEN.match(self._source, position):
            start, position = token.span()
            if token["brace"]:
                self._brace(token["brace"])
            elif token["word"] == "bin":
                position = self._binary(position, int(token["number"] or 0))
            elif token["text"]:
                skipped = min(self._to_skip, position - start)
                self._to_skip -= skipped
                self._text(token["text"][skipped:], start + skipped)
            elif self._to_skip and (token["byte"] or token["symbol"] in ("\\", "{", "}", "~", "_", "-")):
                self._to_skip -= 1
            elif token["byte"]:
                self._bytes(bytes.fromhex(token["byte"]), start, position)
            elif token["symbol"] in ("\\", "{", "}"):
                self._bytes(token["symbol"].encode(), start, position)
            elif word := token["word"] or token["symbol"]:
                self._to_skip = 0
                self._control(word, int(token["number"]) if token["number"] else None, start, position)
        if self._group.destination != "text":  # it was never closed, and may have swallowed the body
            self._collector.skip("input.malformed", self._label)

    def add_text(self) -> None:
        flows = [pieces for destination, pieces in self._flows if destination == "text" and pieces]
        marks = {mark for pieces in flows for piece in pieces for mark in piece.marks}
        for left_out in dict.fromkeys(reading & marks for reading in _READINGS):
            view = View(self._source)
            for pieces in flows:
                view.end_line()
                previous = pieces[0]
                for piece in (piece for piece in pieces if not piece.marks & left_out):
                    if not piece.text or piece.marks != previous.marks:
                        view.seam(ALWAYS)
                    view.put(piece.text, piece.start, piece.end)
                    previous = piece
            view.add_to(self._collector, self._label, "code" if left_out else None)

    def add_files(self) -> None:
        for destination, pieces in self._flows:
            if destination not in ("pict", "objdata"):
                continue
            digits = re.sub("[^0-9a-fA-F]+", "", "".join(piece.text for piece in pieces))
            data = bytes.fromhex(digits[: len(digits) // 2 * 2])
            if destination == "pict":
                keep_for_ocr(inner := self._collector.inside("picture"), data)
                inner.skip("input.image")
            else:
                read_strings(inner := self._collector.inside("embedded object"), data)
                inner.skip("input.binary")

    def _brace(self, brace: str) -> None:
        self._to_skip = 0
        if brace == "{":
            if len(self._outer) >= MAX_GROUP_DEPTH:
                raise self._collector.past_limit(f"has RTF groups nested more than {MAX_GROUP_DEPTH:,} deep")
            self._outer.append(self._group)
            self._group = replace(self._group)
        elif self._outer:
            self._group = self._outer.pop()

    def _control(self, word: str, number: int | None, start: int, end: int) -> None:
        group = self._group
        if word in _DESTINATIONS:
            if group.destination not in _MACHINERY.split():
                group.destination, group.pieces = _DESTINATIONS[word], []
                self._flows.append((group.destination, group.pieces))
        elif word in _SHOWN:
            self._put(_SHOWN[word], start, end)
        elif word in _SEAMS:
            self._put("", start, end)
        elif word in _MARKS:
            group.marks = group.marks - {word} if number == 0 else group.marks | {word}
        elif word == "plain":
            group.font, group.wide_font, group.is_wide, group.marks = None, None, False, frozenset()
        elif word in ("dbch", "loch", "hich"):
            group.is_wide = word == "dbch"
        elif word in _DOCUMENT_CHARSETS:
            self.codec = _DOCUMENT_CHARSETS[word]
        elif word == "u" and number is not None:
            self._unicode(chr(number % 0x10000), start, end)
        elif number is not None:
            self._setting(word, number)

    def _setting(self, word: str, number: int) -> None:
        group = self._group
        if word == "f":
            group.font, group.wide_font = number, None if group.is_wide else group.wide_font
        elif word == "af" and group.is_wide:
            group.wide_font = number
        elif word == "uc":
            group.fallback = max(0, number)
        elif word == "deff":
            self._default_font = number
        elif word == "ansicpg":
            self.codec = _codec_of_page(number)
        elif word == "cpg" and group.destination == "fonttbl":
            self._fonts[group.font] = _codec_of_page(number)
        elif word == "fcharset" and number != 1:  # 1 is the document's own
            self._fonts[group.font] = _FONT_CHARSETS.get(number, "ascii")

    def _unicode(self, char: str, start: int, end: int) -> None:
        pieces = self._group.pieces
        if "\udc00" <= char <= "\udfff" and pieces and pieces[-1].text == "\ufffd":
            first = _TOKEN.match(self._source, pieces[-1].start)
            if first and first["word"] == "u":
                char, start = chr(int(first["number"]) % 0x10000) + char, pieces.pop().start
        self._put(char.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"), start, end)
        self._to_skip = self._group.fallback

    def _binary(self, start: int, size: int) -> int:
        """Take in the bytes after `\\bin`, and return where they end."""
        if not 0 <= size <= len(self._source) - start:
            self._collector.skip("input.malformed", self._label)
            return start
        data = self._source[start : start + size].encode("latin-1", "replace")
        if self._group.destination in ("pict", "objdata"):
            self._put(data.hex(), start, start + size)
        elif data:
            self._flows.append(("objdata", [_Piece(data.hex(), start, start + size, frozenset())]))
        return start + size

    def _text(self, text: str, start: int) -> None:
        if self._group.destination != "text":
            self._put(text, start, start + len(text))
        elif self._is_bytes and not text.isascii():
            for position, byte in enumerate(text.encode("latin-1"), start):
                self._bytes(bytes([byte]), position, position + 1)
        elif self._undecoded and text and text[0].isascii():
            self._bytes(text[0].encode(), start, start + 1)
            self._text(text[1:], start + 1)
        elif text and not _HEX_DATA.fullmatch(text):
            self._put(text, start, start + len(text))

    def _bytes(self, data: bytes, start: int, end: int) -> None:
        if self._group.destination != "text":
            return
        if self._undecoded:
            data, start = self._undecoded + data, self._undecoded_at
        decoder = codecs.getincrementaldecoder("ascii" if data.isascii() else self._font_codec())("replace")
        text = decoder.decode(data)
        self._undecoded, self._undecoded_at = decoder.getstate()[0], start
        if "\ufffd" in text:
            self._collector.skip("input.encoding", self._label)
        if text:
            self._put(text, start, end)

    def _font_codec(self) -> str:
        group = self._group
        fonts = (group.wide_font if group.is_wide else None, group.font, self._default_font)
        codec = self._fonts.get(next((font for font in fonts if font is not None), 0), self.codec)
        if codec != "cp1252":
            return codec
        self.is_ambiguous |= self.codec != codec
        return self._western

    def _put(self, text: str, start: int, end: int) -> None:
        self._group.pieces.append(_Piece(text, start, end, self._group.marks))


def _codec_of_page(number: int) -> str:
    """An unknown page is read as ASCII, so that any other byte is reported."""
    return _CODE_PAGES.get(number) or codec_for(f"cp{number}") or "ascii"
