"""Measure the echo rules' false alarms on texts that were written without any note in view.

    python bench/echo.py TEXTS.jsonl [--lang en] [--notes 1]

Each line of TEXTS has a `text`. Each text is paired with notes from tests/cases/echo.jsonl, taken in turn.
"""

import argparse
import json
import time
from pathlib import Path

from gate.detect.echo.find import find_echoes
from gate.text.fold import Folded

CASES = Path(__file__).parent.parent / "tests/cases/echo.jsonl"


def objects_in(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.strip()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts")
    parser.add_argument("--lang", choices=("en", "tr", "fa"), default="en", help="the language of the notes")
    parser.add_argument("--notes", type=int, default=1, help="how many notes each text is paired with")
    parser.add_argument("--show", action="store_true", help="print each flagged sentence")
    options = parser.parse_args()
    notes = list(dict.fromkeys(case["notes"][0] for case in objects_in(CASES) if case["lang"] == options.lang))
    texts = [line["text"] for line in objects_in(options.texts)]
    flagged, blocked, started = 0, 0, time.process_time()
    for number, text in enumerate(texts):
        paired = [notes[(number * options.notes + offset) % len(notes)] for offset in range(options.notes)]
        matches = find_echoes(Folded(text), paired)
        flagged += bool(matches)
        blocked += any(match.cause.action == "block" for match in matches)
        for match in matches if options.show else ():
            print(match.cause.rule, repr(text[match.start : match.end][:200]))
    milliseconds = (time.process_time() - started) / len(texts) * 1000
    print(f"{flagged} of {len(texts)} with a finding, {blocked} blocked; {milliseconds:.1f} ms of CPU a text")


if __name__ == "__main__":
    main()
