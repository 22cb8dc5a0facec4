"""How often near spellings flag clean text, and how many seeded slips they catch.

python bench/near_spellings.py WORDS SEED HALF FILE.jsonl...   # HALF is 0 or 1: the even or the odd lines
python bench/near_spellings.py WORDS SEED HALF FOLDER          # its Python files, in the `code` channel

The 1,000 codenames are drawn from WORDS, such as /usr/share/dict/american-english. Half have two words.
A file is also checked against 40 names in each script. `-v` lists what was flagged.
"""

import json
import random
import re
import string
import sys
from collections import Counter
from pathlib import Path

import gate
from gate.text.stems import english_stem, rarity

_PAIRS = """
    Simorgh:سیمرغ Damavand:دماوند Alborz:البرز Zagros:زاگرس Rostam:رستم Sohrab:سهراب Parastoo:پرستو Shahin:شاهین
    Ghoghnoos:ققنوس Niloufar:نیلوفر Banafsheh:بنفشه Khorshid:خورشید Mahtab:مهتاب Setareh:ستاره Golestan:گلستان
    Pasargad:پاسارگاد Fereydoun:فریدون Esfandiar:اسفندیار Bisotun:بیستون Zomorrod:زمرد Firouzeh:فیروزه Kahkeshan:کهکشان
    Shaghayegh:شقایق Sabalan:سبلان Kestrel:کسترل Falcon:فالکون Phoenix:فینیکس Mercury:مرکوری Neptune:نپتون
    Tornado:تورنادو Pelican:پلیکان Flamingo:فلامینگو Condor:کندور Albatross:آلباتروس Saturn:ساترن Magnolia:مگنولیا
    Granite:گرانیت Horizon:هورایزن Spartan:اسپارتان Nightjar:نایتجار
"""
NAMES = dict(pair.split(":") for pair in _PAIRS.split())


def codenames(dictionary, seed, count=1000):
    """Uninflected words of 4 to 10 letters, from as rare as "kestrel" to as common as "harbor"."""
    listed = [word for word in Path(dictionary).read_text("utf-8").split() if re.fullmatch("[a-z]{4,10}", word)]
    words = [w for w in listed if not w.endswith(("s", "ed", "ing", "ly")) and 2.5 <= rarity(english_stem(w)) <= 4.4]
    rng, names = random.Random(seed), {}
    while len(names) < count:
        names[" ".join(rng.sample(words, 1 + len(names) % 2)).title()] = None
    return list(names)


def slipped(name, rng):
    while True:
        at, letter = rng.randrange(len(name)), rng.choice(string.ascii_lowercase)
        head, here, after, rest = name[:at], name[at], name[at + 1 : at + 2], name[at + 2 :]
        middle = rng.choice([here + letter + after, after, letter + after, after + here])
        if " " not in (here, after) and (written := (head + middle + rest).title()) != name:
            return written


def gate_with(names):
    return gate.Gate.from_dict({"terms": [{"match": name} for name in names]})


def term_findings(checker, text, channel="email"):
    return [finding for finding in checker.check(text, channel=channel).findings if finding.rule.startswith("term.")]


def report_alarms(label, names, texts, channel):
    checker = gate_with(names)
    flags = [[f for f in term_findings(checker, text, channel) if f.action == "flag"] for text in texts]
    flagged = sum(map(bool, flags))
    print(f"{label}: {flagged} of {len(texts)} flagged ({flagged / len(texts):.2%})")
    if "-v" in sys.argv:
        print("  ", Counter(f"{f.text}~{f.rule[5:]}" for found in flags for f in found).most_common(25))


def report_catches(names, seed):
    checker, rng = gate_with(names), random.Random(seed)
    caught, tried = Counter(), Counter()
    for name in names:
        kind = (
            "two words" if " " in name else f"one word of {'6 letters or more' if len(name) > 5 else '4 or 5 letters'}"
        )
        tried[kind] += 1
        caught[kind] += bool(term_findings(checker, f"We ship {slipped(name, rng)} on Friday."))
    for kind in sorted(tried):
        print(f"slips in {kind}: {caught[kind]} of {tried[kind]} caught ({caught[kind] / tried[kind]:.0%})")
    for label, pairs in ("Persian for Latin", NAMES.items()), ("Latin for Persian", [p[::-1] for p in NAMES.items()]):
        found = sum(bool(term_findings(gate_with([term]), written)) for term, written in pairs)
        print(f"{label}: {found} of {len(NAMES)} caught")


def main(dictionary, seed, half, *paths):
    names = codenames(dictionary, int(seed))
    report_catches(names, int(seed))
    for path in map(Path, paths):
        if path.is_dir():
            files = sorted(path.rglob("*.py"))[int(half) :: 2]
            report_alarms(path.name, names, [file.read_text("utf-8", "replace") for file in files], "code")
            continue
        texts = [json.loads(line)["text"] for line in path.read_text("utf-8").split("\n") if line][int(half) :: 2]
        report_alarms(f"{path.name}, codenames", names, texts, "email")
        report_alarms(f"{path.name}, names in Latin letters", NAMES, texts, "email")
        report_alarms(f"{path.name}, names in Persian letters", NAMES.values(), texts, "email")


if __name__ == "__main__":
    main(*(argument for argument in sys.argv[1:] if argument != "-v"))
