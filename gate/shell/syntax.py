"""Parse a shell command with tree-sitter, and put right the places where its grammar differs from the shell.

The grammar is given a copy of the command in which the few spellings that it misreads are masked, byte for byte.
Text is always taken from the original. What may still be wrong makes the script `doubtful`.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, PathFinder
from itertools import pairwise
from typing import Any, NamedTuple

from tree_sitter import Language, Node, Parser

from gate.errors import InputError
from gate.shell.model import HOLE

_HEREDOC = rb"(?<!<)<<(-?)[ \t]*\\?(['\"]?)([\w.-]+)\2"
_SEQUENCES = ("program", "list", "pipeline", "negated_command")
_MOST_REPAIRS = 20
_CHUNK, _MOST_REREADS = 1024, 50


class Script(NamedTuple):
    source: bytes
    root: Node
    doubtful: bool

    def text(self, start: int, end: int) -> str:
        try:
            return self.source[start:end].decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:  # in broken syntax, a node can end inside a character
            return self.source[start:end].decode(errors="ignore") + HOLE

    def text_of(self, node: Node) -> str:
        return self.text(node.start_byte, node.end_byte)


class Step(NamedTuple):
    """One simple or compound command, with what the grammar hung on a node above it."""

    node: Node
    operator: str  # the one before it, such as `|` or `&&`
    redirects: list[Node]


def parse(command: str) -> Script:
    source = command.encode("utf-8", "surrogatepass")
    only_text: set[int] = set()  # where `<<` turned out to start no heredoc
    masked, heredocs = _masked(source, only_text)
    for _ in range(_MOST_REPAIRS):
        root = _tree_of(bytes(masked))
        nodes = list(_descendants(root))
        real = {node.end_byte for node in nodes if node.type == "heredoc_start"}
        if mistaken := [start for start in heredocs if start not in real]:
            only_text.add(mistaken[0])
            masked, heredocs = _masked(source, only_text)
        elif swallowed := [span for node in nodes for span in _swallowed_line_ends(node, masked)]:
            for start, end in swallowed:
                masked[start:end] = b";".ljust(end - start)
        else:
            return Script(source, root, root.has_error or any(_ends_early(node, source) for node in nodes))
    return Script(source, root, doubtful=True)


def steps_of(nodes: list[Node]) -> list[Step]:
    """Flatten lists and pipelines, since a redirection belongs to the last command before it and not to the list."""
    steps: list[Step] = []
    operator = ""
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if not node.is_named:
            operator = node.type if node.type in ("|", "|&", "&&", "||") else operator
        elif node.type in _SEQUENCES or (node.type == "redirected_statement" and node.child_by_field_name("body")):
            pending += node.children[::-1]
        elif node.type.endswith("_redirect") and steps:
            steps[-1].redirects.append(node)
            if node.type == "heredoc_redirect":  # the rest of its line is inside it
                rest = [
                    child for field in ("redirect", "operator", "right") for child in node.children_by_field_name(field)
                ]
                pending += [child for child in node.children[::-1] if child in rest or child.type == "pipeline"]
        elif node.type != "comment":
            steps.append(Step(node, operator, []))
            operator = ""
    return steps


def _masked(source: bytes, only_text: set[int]) -> tuple[bytearray, list[int]]:
    """Return the copy, and where the delimiter of each heredoc that it masks ends."""
    # The grammar's scanner hands code points to C's isdigit(), and crashes on a high one. No syntax is beyond ASCII.
    masked = source.translate(bytes(range(128)) + b"%" * 128)
    masked = re.sub(rb"(?<=\s)-(?=[ \t]+\d?<<)", b"_", masked)  # a lone dash before a heredoc would be dropped
    masked = re.sub(rb"(?m)^\\[^'\n]", b"__", masked)  # this would be joined to the line before
    result = bytearray(re.sub(rb"\\\n(?=[ \t]*\n)", b"  ", masked))
    heredocs: list[int] = []
    position = unclosed = 0
    for start in re.finditer(_HEREDOC, source):
        if start.start() < position or start.end() in only_text:
            continue
        line = re.compile(rb"(?s)(?:[^\\\n]|\\.)*+\n").match(source, start.end())
        closing = re.compile(rb"(?m)^%b%b(?=\r?$|\))" % (rb"\t*" if start[1] else b"", re.escape(start[3])))
        if not line or not (end := closing.search(source, line.end())):
            if (unclosed := unclosed + 1) > _MOST_REPAIRS:
                break
            continue
        # Only the delimiter's own line ends a heredoc, and the walk expands its body, so the grammar need not see it.
        position = end.start()
        if position > line.end():
            result[line.end() : position] = b"\n".rjust(position - line.end(), b"~")
        heredocs.append(start.end())
        if source[start.end() : start.end() + 1] == b";":
            _chain_after_heredoc(result, start.start(3) - len(start[2]), start.end())
    return result, heredocs


def _chain_after_heredoc(masked: bytearray, start: int, end: int) -> None:
    """The grammar takes no `;` after a heredoc's delimiter. `&&` has the same commands in the same order."""
    rest = masked[end + 1 : masked.find(b"\n", end)]
    if not rest.strip():
        masked[end] = ord(" ")
    elif masked[start] in b"'\"" and rest.startswith(b" "):
        masked[end : end + 2] = b"&&"


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node.named_children


def _swallowed_line_ends(node: Node, masked: bytearray) -> Iterator[tuple[int, int]]:
    """After a pipeline of three commands, the grammar can take the next line for more arguments."""
    if node.type in ("command", "file_redirect"):
        words = [child for child in node.children if child.type != "comment"]
        for before, after in pairwise(words):
            if b"\n" in masked[before.end_byte : after.start_byte].replace(b"\\\n", b""):
                yield before.end_byte, after.start_byte


def _ends_early(node: Node, source: bytes) -> bool:
    if node.type != "heredoc_end":
        return False
    before = source[source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
    return bool(before.strip(b"\t")) or source[node.end_byte : node.end_byte + 1] not in b"\r\n)"


def _tree_of(source: bytes) -> Node:
    """On text that is far from shell, the grammar goes back over it so often that the time grows with its square."""
    reads_left = _MOST_REREADS * (len(source) // _CHUNK + 20)

    def read(offset: int, _: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK] if reads_left > 0 else b""

    root = _parser().parse(read).root_node
    if reads_left <= 0:
        raise InputError("the command has more than the shell parser can follow; check its quotes, or split it")
    return root


@cache
def _parser() -> Parser:
    return Parser(Language(_grammar().language()))


def _grammar() -> Any:
    """Load the compiled grammar alone if it is where it always was: its package takes as long to import as Python
    takes to start, for the sake of highlighting queries."""
    package = PathFinder.find_spec("tree_sitter_bash")
    folders = [os.path.dirname(package.origin)] if package and package.origin else []
    compiled = PathFinder.find_spec("tree_sitter_bash._binding", folders)
    if compiled and isinstance(compiled.loader, ExtensionFileLoader):
        module = compiled.loader.create_module(compiled)
        compiled.loader.exec_module(module)
        return module
    return import_module("tree_sitter_bash")
