"""How many of another scanner's token shapes the gate blocks, on seeded samples drawn from that scanner's regexes.

python bench/tokens.py gitleaks.toml   # needs `pip install rstr`
"""

import random
import re
import sys
import tomllib
import warnings
from pathlib import Path

from rstr.xeger import Xeger

import gate

SAMPLES = 20
# Rules that open like this want a vendor's name before the value, which has no shape of its own.
NAMED = re.compile(r"(?:\(\?i\))?\[\\w\.-\]\{0,50\}\?")


def for_python(regex):
    """A flag in mid-pattern is dropped, so those samples keep the case that the pattern spells out."""
    return regex.replace("(?i)", "").replace("[[:alnum:]]", "[A-Za-z0-9]").replace(r"\z", "$")


def samples(regex, seed):
    generator = Xeger(random.Random(seed), star_plus_limit=300)
    return [generator.xeger(for_python(regex)) for _ in range(SAMPLES)]


def named_samples(rule):
    """Random names and separators would be no format's, so the value is set in a line of a .env file."""
    value = re.search(r"\{0,5\}(\(.*\))\(\?:\[\\x60", rule["regex"])[1]
    name = re.sub(r"\W", "_", rule["id"]).upper()
    return [f"{name}={sample}" for sample in samples(value, rule["id"])]


def report(title, counts):
    always = sum(count == SAMPLES for count in counts.values())
    print(f"{title}: {always} of {len(counts)} always, {sum(counts.values()) / SAMPLES / len(counts):.1%} of samples")
    print("  " + ", ".join(f"{name} {count}/{SAMPLES}" for name, count in counts.items() if count < SAMPLES))


def main(path):
    warnings.simplefilter("ignore", FutureWarning)
    bare = gate.Gate.from_dict({})
    shaped, named = {}, {}
    for rule in tomllib.loads(Path(path).read_text("utf-8"))["rules"]:
        if NAMED.match(rule.get("regex", "")):
            named[rule["id"]] = sum(bool(bare.check(text, channel="code").findings) for text in named_samples(rule))
        elif "regex" in rule:
            texts = samples(rule["regex"], rule["id"])
            shaped[rule["id"]] = sum(not bare.check(f"see {text}\n", channel="code").ok for text in texts)
    report("shapes blocked", shaped)
    report("named values found", named)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
