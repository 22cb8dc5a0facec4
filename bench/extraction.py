"""Count the words that an independent program reads in PDF and RTF files and that the gate misses in silence.

Usage: bench/extraction.py FOLDER. Needs `pdftotext` and LibreOffice. Up to 100 words of each file become terms. A word
counts if the gate finds it in the other program's text, so this measures reading and not matching.
"""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import gate

WORDS_A_FILE = 100
_WORD = re.compile(r"(?<!\w)[^\W\d_]{4,30}(?!\w)")


def reference_texts(files: list[Path]) -> dict[Path, str]:
    texts = {}
    for file in (file for file in files if file.suffix == ".pdf"):
        done = subprocess.run(["pdftotext", "-q", file, "-"], capture_output=True, timeout=120)
        texts[file] = done.stdout.decode(errors="replace")
    if documents := [file for file in files if file.suffix == ".rtf"]:
        with tempfile.TemporaryDirectory() as folder:
            command = ["soffice", "--headless", f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"]
            command += ["--convert-to", "txt:Text (encoded):UTF8", "--outdir", folder, *map(str, documents)]
            subprocess.run(command, capture_output=True, timeout=600, check=True)
            for file in documents:
                converted = Path(folder, f"{file.stem}.txt")
                texts[file] = converted.read_text("utf-8-sig", "replace") if converted.exists() else ""
    return texts


def missed_in(draft: object, words: set[str]) -> tuple[set[str], bool]:
    """Return the words that are not found, and whether any of the draft was named as not scanned."""
    is_named = False
    while words:  # again with the rest, since one term's finding may cover another's
        terms = {f"term.w{number}": word for number, word in enumerate(sorted(words))}
        entries = [{"id": rule.removeprefix("term."), "match": word} for rule, word in terms.items()]
        report = gate.Gate.from_dict({"version": 1, "terms": entries}).check(draft, channel="code")
        is_named |= any(finding.rule.startswith("input.") for finding in report.findings)
        found = {terms[f.rule] for f in report.findings if f.rule in terms and f.action == "block"}
        if not found:
            break
        words = words - found
    return words, is_named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.iterdir())
    totals: dict[str, Counter[str]] = {".pdf": Counter(), ".rtf": Counter()}
    for file, text in reference_texts(files).items():
        candidates = sorted(set(_WORD.findall(text)))
        words = set(random.Random(file.name).sample(candidates, min(WORDS_A_FILE, len(candidates))))
        words -= missed_in(text, words)[0]
        if not words:
            continue
        total = totals[file.suffix]
        total.update(files=1, words=len(words))
        try:
            missed, is_named = missed_in(file, words)
        except gate.GateError as error:
            total.update(refused=len(words))
            print(f"{file.name}: refused: {error}")
            continue
        outcome = "named" if is_named else "silent"
        total[outcome] += len(missed)
        if missed:
            print(f"{file.name}: {len(missed)} of {len(words)} missed, {outcome}: {' '.join(sorted(missed)[:6])}")
    for suffix, total in totals.items():
        if total:
            print(
                f"{suffix}: {total['files']} files with words, {total['words']:,} words; {total['silent']} missed in "
                f"silence ({total['silent'] / total['words']:.2%}), {total['named']} missed in files named as not "
                f"wholly scanned, {total['refused']} in refused files"
            )


if __name__ == "__main__":
    main()
