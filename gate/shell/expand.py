"""Expand the words of a parsed command as the shell would, with a hole for whatever only running it could tell."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from gate.shell.model import HOLE, decode_escapes, is_known, within_limit
from gate.shell.syntax import Script, parse

_QUOTED_ESCAPE = r'\\([$`"\\\n])'
_IN_HEREDOC = r"\\[$`\\\n]|\$\w+|\$\{[^{}\n]*\}|`[^`]*`|\$\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|\$\("
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")


class Expander(NamedTuple):
    script: Script
    folder: str
    variables: Mapping[str, str]
    output_of: Callable[[Script, Node], str]  # runs a substitution
    file_with: Callable[[str], str]  # gives the path of a pipe with this content

    def words(self, nodes: Sequence[Node]) -> list[str]:
        words: list[str] = []
        previous: Node | None = None
        for node in nodes:
            fields = self._split(node)
            gap = self.script.source[previous.end_byte : node.start_byte] if previous else b" "
            if words and fields and not gap.replace(b"\\\n", b""):  # one word, continued on the next line
                words[-1] += fields.pop(0)
            words += fields
            previous = node
        return words

    def value(self, node: Node) -> str:
        kind, text = node.type, self.script.text_of(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return decode_escapes(text[2:-1])
        if kind == "string":
            return self._quoted(node)
        if kind in ("concatenation", "command_name", "translated_string", "array"):
            children = node.named_children if kind in ("translated_string", "array") else node.children
            separator = " " if kind == "array" else ""
            return within_limit([self.value(child) + separator for child in children])
        if kind == "variable_assignment":
            value = node.child_by_field_name("value")
            return self.script.text(node.start_byte, value.start_byte) + self.value(value) if value else text
        if kind in ("simple_expansion", "expansion"):
            return self._variable(node, text)
        if kind == "command_substitution":
            return self.output_of(self.script, node).rstrip("\n")
        if kind == "process_substitution":
            return self.file_with(self.output_of(self.script, node))
        if kind == "arithmetic_expansion":
            return "0"
        if kind == "word" and re.match(r"~(?:/|$)", text) and self._starts_word(node):
            return self._lookup("HOME") + _unescaped(text[1:])
        return HOLE if kind == "ERROR" else _unescaped(text)

    def assigned(self, assignment: Node) -> str:
        value = assignment.child_by_field_name("value")
        return self.value(value) if value else ""

    def heredoc(self, redirect: Node) -> str:
        parts = {child.type: child for child in redirect.children}
        if not {"heredoc_start", "heredoc_body", "heredoc_end"} <= parts.keys():
            return HOLE
        source = self.script.source
        start, end = (source.rfind(b"\n", 0, parts[kind].start_byte) + 1 for kind in ("heredoc_body", "heredoc_end"))
        if source.endswith(b"\n\n", 0, start):  # the grammar leaves out a body that is one empty line
            start -= 1
        body = self.script.text(start, end)
        if "<<-" in parts:
            body = re.sub(r"(?m)^\t+", "", body)
        if re.search(r"['\"\\]", self.script.text_of(parts["heredoc_start"])):
            return body
        return self._interpolated(body)

    def _interpolated(self, body: str) -> str:
        """Expand a heredoc's body. The grammar misses backticks there, so each expansion is parsed by itself."""
        pieces, position = [], 0
        for found in re.finditer(_IN_HEREDOC, body):
            pieces.append(body[position : found.start()])
            position = found.end()
            if found[0].startswith("\\"):
                pieces.append(found[0][1].strip("\n"))
                continue
            script = parse(f'x="{found[0]}"')
            parsed = not script.doubtful and script.root.children[0].type == "variable_assignment"
            # The words stay if they do not parse: checking too much is the safe mistake.
            pieces.append(self._replace(script=script).assigned(script.root.children[0]) if parsed else found[0] + HOLE)
        return within_limit([*pieces, body[position:]])

    def _split(self, node: Node) -> list[str]:
        value, text = self.value(node), self.script.text_of(node)
        if text in ('"$@"', '"${@}"') or re.fullmatch(r'"\$\{\w+\[@\]\}"', text):
            return self._list(text.strip('"${}[]').removesuffix("[@") or "@")
        bare = node.children[0] if node.type == "command_name" and node.children else node
        if bare.type in _EXPANSIONS and is_known(value):
            return value.split()
        if any(quote in text for quote in "'\"") or not is_known(value):
            return [value]
        braces = re.fullmatch(r"([^{}]*)\{([^{},]*,[^{}]*)\}([^{}]*)", value)
        choices = [braces[1] + choice + braces[3] for choice in braces[2].split(",")] if braces else [value]
        return [path for choice in choices for path in self._globbed(choice)]

    def _globbed(self, word: str) -> list[str]:
        # A deep pattern could walk the whole disk. Left as it is, it names no file, so a send with it is refused.
        levels = sum(bool(re.search(r"[*?\[]", segment)) for segment in word.split("/"))
        if not 0 < levels <= 3 or len(word) > 500 or "\0" in word or not is_known(self.folder):
            return [word]
        from glob import glob

        return sorted(glob(word, root_dir=self.folder)) or [word]

    def _list(self, name: str) -> list[str]:
        count = self.variables.get(f"{name}[#]")
        return [self.variables[f"{name}[{index}]"] for index in range(int(count))] if count else [HOLE]

    def _quoted(self, node: Node) -> str:
        pieces, position = [], node.start_byte + 1
        for child in node.named_children:
            if child.type in _EXPANSIONS:
                # The grammar counts the spaces before an expansion as part of it.
                raw = self.script.source[child.start_byte : child.end_byte]
                start = child.end_byte - len(raw.lstrip())
                pieces += [_unescaped(self.script.text(position, start), _QUOTED_ESCAPE), self.value(child)]
                position = child.end_byte
        end = node.end_byte - 1 if self.script.source.endswith(b'"', 0, node.end_byte) else node.end_byte
        return within_limit([*pieces, _unescaped(self.script.text(position, end), _QUOTED_ESCAPE)])

    def _variable(self, node: Node, text: str) -> str:
        if found := re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", text.strip()):
            return self._lookup(found[1] or found[2])
        if text.strip() in ("$?", "$$", "$!", "$#"):
            return "0"
        # `${name:-default}` and its kin give the variable's value, or words that stand inside the braces.
        name = re.match(r"\s*\$\{?[#!]?(\w*)", text)
        inner = [self.value(child) for child in node.named_children[1:]]
        known = self.variables.get(name[1], "") if name else ""
        return known if known and ":-" in text else within_limit([known, HOLE, *inner])

    def _lookup(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        return {"PWD": self.folder, "HOME": os.path.expanduser("~"), "RANDOM": "0"}.get(name, HOLE)

    def _starts_word(self, node: Node) -> bool:
        return self.script.source[node.start_byte - 1 : node.start_byte] in b" \t\n=<>;&|("


def _unescaped(text: str, escape: str = r"(?s)\\(.)") -> str:
    return re.sub(escape, lambda found: found[1].strip("\n"), text) if "\\" in text else text
