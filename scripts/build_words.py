"""Write patterns/words/roots.tsv and rarity.tsv from wordfreq's lists (CC BY-SA 4.0; see patterns/README.md).

Run: uv run --group tables scripts/build_words.py

Snowball's Turkish and Persian stemmers part forms that a rewording swaps ("dava" and "davası" give "dav" and "davas";
"درمانم" keeps its "my"). So in these languages an ending comes off only where it leaves a word that people use.
"""

import math
import re
from collections import Counter
from functools import cache
from pathlib import Path

from wordfreq import get_frequency_dict

from gate.text.fold import fold
from gate.text.grammar import grammar, read_language
from gate.text.stems import english_stem

FOLDER = Path(__file__).parent.parent / "patterns" / "words"
RAREST = 1.2e-7  # anything rarer has the greatest weight anyway
# A word spelt alike in Turkish and English is English unless it is this many times as common in Turkish.
TURKISH_LEAD = 8
# A root may be this many times rarer than a form of it.
NOUN_SLACK, VERB_SLACK = 4, 60
# Only the commonest words of these languages are listed, so that "und" or "avec" does not count as rare.
OTHER_LANGUAGES = (
    "ar",
    "cs",
    "da",
    "de",
    "el",
    "es",
    "fi",
    "fr",
    "id",
    "it",
    "nb",
    "nl",
    "pl",
    "pt",
    "ro",
    "ru",
    "sv",
    "uk",
)
COMMON_ELSEWHERE, KEPT_AS_ENGLISH, FOREIGN_LEAD = 1e-4, 1e-5, 400


def frequencies(language, least=0.0):
    found = Counter()
    for entry, frequency in get_frequency_dict(language, "best" if language == "en" else "small").items():
        if frequency >= least:
            for word in fold(entry.replace("\u200c", " ")).split():
                if (word := word.partition("'")[0]).isalpha():
                    found[word] += frequency
    return found


def root_finder(language, known):
    data = read_language(language)
    noun_ending, verb_ending = re.compile(data["noun_endings"]), re.compile(data["verb_endings"])
    softened, infinitives = data.get("softened", {}), data.get("infinitives", "").split()
    whole = {*grammar().months, *grammar().weekdays, *grammar().same.values(), *fold(data["whole"]).split()}
    short_roots = fold(data.get("short_roots", "")).split()

    def splits(word, ending):
        for length in range(len(word) - 1, 1, -1):
            if ending.fullmatch(word, length):
                head = word[:length]
                yield head
                if head[-1] in softened:
                    yield head[:-1] + softened[head[-1]]
                if infinitives and word[length + 1 :].startswith("yor"):  # "başla" loses its vowel in "başlıyor"
                    yield from (head + "a", head + "e")

    def usable(head, word):
        meaningful = head in short_roots or (len(head) > 2 and head not in grammar().stop)
        return meaningful and known[head] * NOUN_SLACK >= known[word]

    @cache
    def root(word):
        if word in grammar().same:
            return root(grammar().same[word])
        if word in whole:
            return word
        for prefix in data.get("prefixes", "").split():
            if word.startswith(prefix) and len(rest := word[len(prefix) :]) > 2 and known[rest] > known[word]:
                return root(rest)
        verbs = {head: sum(known[head + end] for end in infinitives) for head in splits(word, verb_ending)}
        verbs = {head: count for head, count in verbs.items() if count * VERB_SLACK >= known[word]}
        nouns = [*splits(word, noun_ending), *(() if infinitives else splits(word, verb_ending))]
        noun = max((head for head in nouns if usable(head, word)), key=known.get, default=None)
        verb = max(verbs, key=verbs.get, default=None)
        if verb and (not noun or len(verb) >= len(noun)):
            return verb
        return root(noun) if noun else word

    return root


def write(name, columns, rows):
    lines = sorted(f"{word}\t{value}\n".encode() for word, value in rows.items())
    header = f"# {columns}. From scripts/build_words.py and wordfreq's data; CC BY-SA 4.0.\n"
    # A running gate has the old file mapped into memory, so it must not change in place.
    new = FOLDER / f"{name}.new"
    new.write_bytes(header.encode() + b"".join(lines))
    new.replace(FOLDER / name)


def main():
    english, turkish, persian = frequencies("en"), frequencies("tr"), frequencies("fa")
    own = {
        "tr": {word for word in turkish if word.isascii() and turkish[word] > TURKISH_LEAD * english[word]},
        "fa": {word for word in persian if "\u0600" <= word[0] <= "\u06ff"},
    }
    roots = {}
    for language, known in (("tr", turkish), ("fa", persian)):
        root = root_finder(language, known)
        for word in own[language]:
            # "planı" must meet "plan", which is read as English.
            as_english = root(word) in english and root(word) not in own[language]
            roots[word] = english_stem(root(word)) if as_english else root(word)
            if not as_english:
                roots.setdefault(root(word), root(word))

    def totals(known):
        found = Counter()
        for word, frequency in known.items():
            word = grammar().same.get(word, word)
            found[roots.get(word) or english_stem(word)] += frequency
        return found

    common = totals(english)
    for known, words in ((turkish, own["tr"]), (persian, own["fa"])):
        common |= totals({word: known[word] for word in words})
    for language in OTHER_LANGUAGES:
        for stem, count in totals(frequencies(language, COMMON_ELSEWHERE)).items():
            if common[stem] < KEPT_AS_ENGLISH or count > FOREIGN_LEAD * common[stem]:
                common[stem] = max(common[stem], count)
    write("roots.tsv", "Turkish or Persian word, its root", roots)
    zipf = {stem: round(10 * (math.log10(count) + 9)) for stem, count in common.items() if count >= RAREST}
    write("rarity.tsv", "Stem, ten times the Zipf frequency of its forms", zipf)


if __name__ == "__main__":
    main()
