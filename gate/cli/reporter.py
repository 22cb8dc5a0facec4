"""Print reports in the chosen format as they arrive, and add them up to an exit code."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

from gate.cli import BLOCKED, COULD_NOT_CHECK, PASSED, console
from gate.errors import GateError
from gate.system.paths import work_tree_of

if TYPE_CHECKING:  # a hook that passes has nothing to render, and imports no renderer
    from gate.render.ci import Note
    from gate.report import Report

FORMATS = ("text", "json", "github", "sarif")
SHARED_FORMATS = ("github", "sarif")


class Reporter:
    def __init__(
        self,
        format: str = "text",
        stream: TextIO | None = None,
        *,
        quiet: bool = False,
        has_allow_flag: bool = True,
        top: str = os.curdir,
        is_private: Callable[[str], bool] | None = None,
    ) -> None:
        """`quiet` says nothing when all passes, as hooks and filters should. The names of files count from `top`.

        `is_private` tells whether a path must stay out of a shared log. Without it, paths are given as they came.
        """
        self._is_private = is_private
        self._format, self._stream, self._top = format, stream or sys.stdout, top
        self._quiet, self._has_allow_flag = quiet, has_allow_flag
        self._verdicts: Counter[str] = Counter()
        self._audiences: dict[str, None] = {}
        self._results: list[Note] = []
        self._errors: list[str] = []
        self._progress = console.Progress()

    def add(self, report: Report) -> None:
        self.count(report.verdict)
        self._audiences.update(dict.fromkeys(report.audiences))
        if self._format == "json":
            self._write(json.dumps(report.to_dict()) + "\n")
        elif report.findings:
            self._show(report)

    def count(self, verdict: str) -> None:
        """Count an input that has no report."""
        self._verdicts[verdict] += 1
        self._progress.show(self._verdicts.total())

    def add_error(self, error: GateError, name: str | None) -> None:
        """Record one input that could not be checked; the run goes on, to exit 2."""
        self.count("error")
        self._errors.append(str(error))
        self._progress.clear()
        console.complain(str(error))
        if self._format == "json":
            from gate.report import error_object

            self._write(json.dumps(error_object(error, name)) + "\n")
        elif self._format == "github":
            from gate.render.ci import Note, annotation

            self._write(annotation(Note("error", str(error), "could not check")))

    def finish(self) -> int:
        self._progress.clear()
        verdicts = self._verdicts
        if self._format == "sarif":
            from gate.render.ci import render_sarif

            self._write(render_sarif(self._results, self._errors))
        elif self._format == "text" and not (self._quiet and verdicts.total() == verdicts["pass"]):
            self._write(self._summary())
        return COULD_NOT_CHECK if verdicts["error"] else BLOCKED if verdicts["block"] else PASSED

    def _show(self, report: Report) -> None:
        from gate.cli.onlooker import is_person
        from gate.render.ci import annotation, notes_of
        from gate.render.text import Viewer, render_text

        if self._format == "github":
            self._write("".join(map(annotation, notes_of(report, self._file_of(report)))))
        elif self._format == "sarif":
            self._results += notes_of(report, self._file_of(report))
        else:
            viewer = Viewer(is_person(self._stream), self._has_allow_flag)
            self._write(render_text(report, viewer, colour=console.use_colour(self._stream)))

    def _file_of(self, report: Report) -> str | None:
        """Code hosts count paths from the top of the repository. The folders above `top` have not been checked."""
        path = os.path.abspath(os.path.join(self._top, report.id or ""))
        if not os.path.isfile(path):
            return None
        if self._is_private is None:
            return os.path.relpath(path, self._top).replace(os.sep, "/")
        name = os.path.relpath(path, work_tree_of(os.path.abspath(self._top)) or self._top).replace(os.sep, "/")
        return None if self._is_private(name) else name

    def _write(self, text: str) -> None:
        self._progress.clear()
        console.write(text, self._stream)

    def _summary(self) -> str:
        from gate.render.terminal import counted, printable

        words = {"error": "not checked", "block": "blocked", "flag": "flagged", "pass": "passed"}
        present = [(self._verdicts[verdict], word) for verdict, word in words.items() if self._verdicts[verdict]]
        readers = printable(f" for {', '.join(self._audiences)}") if self._audiences else ""
        if not present:
            return "nothing to check\n"
        if self._verdicts.total() == 1:
            return "" if self._errors else f"{present[0][1]}{readers}\n"
        counts = ", ".join(f"{count:,} {word}" for count, word in present)
        return f"{counted(self._verdicts.total(), 'input')}{readers}: {counts}\n"
