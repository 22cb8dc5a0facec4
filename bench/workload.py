"""Seeded made-up terms and facts, and prose to hide them in."""

import json
import random
import re
from pathlib import Path
from pydoc_data.topics import topics

DRAFT_SIZE = 2048
_SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]


def made_up_terms(count):
    """Half are of two words. A longer list starts with the shorter one."""
    rng, terms = random.Random(1), {}
    while len(terms) < count:
        words = ("".join(rng.choices(_SYLLABLES, k=rng.randint(3, 4))) for _ in range(1 + len(terms) % 2))
        terms[" ".join(words).title()] = None
    return list(terms)


def made_up_facts(count, text):
    """A name, a number, and five words drawn evenly from the vocabulary of the text that will be checked."""
    rng = random.Random(2)
    words, names = sorted(set(re.findall(r"\b[a-z]{4,}\b", text))), made_up_terms(104_000)[-4000:]
    template = "{} has a {} {} and will {} the {} {} for {:,} euros"
    return [template.format(rng.choice(names), *rng.sample(words, 5), rng.randrange(100, 90_000)) for _ in range(count)]


def prose(cases=None):
    """The texts of a file of cases or, without one, the language reference that ships with Python."""
    if cases is None:
        return "\n\n".join(topics[name] for name in sorted(topics))
    lines = Path(cases).read_text("utf-8").split("\n")
    return "\n\n".join(json.loads(line)["text"] for line in lines if line)


def drafts(text, term, count=200):
    """Different drafts of 2,048 characters, each with the term planted in its middle."""
    step, half = (len(text) - DRAFT_SIZE) // count, (DRAFT_SIZE - len(term) - 2) // 2
    starts = range(0, step * count, step)
    return [f"{text[start : start + half]} {term} {text[start + half : start + 2 * half]}" for start in starts]


def long_text(text, term, size):
    """`size` characters, with the term planted every 100,000."""
    text = (text * (size // len(text) + 1))[:size]
    return f" {term} ".join(text[start : start + 100_000] for start in range(0, size, 100_000)) + f" {term}"
