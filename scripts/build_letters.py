"""Write patterns/letters.tsv, the letters that Unicode decomposition does not bring to their plain form.

Run: uv run --group tables scripts/build_letters.py
Sources: Unicode's confusables data (through confusable-homoglyphs) and anyascii's transliterations.
"""

import unicodedata
from pathlib import Path

from anyascii import anyascii
from confusable_homoglyphs.confusables import confusables_data

LOOK_ALIKE_SCRIPTS = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "LISU", "COPTIC")
# Keyboards differ on these, and readers of Persian do not tell them apart.
ARABIC_VARIANTS = {"ي": "ی", "ى": "ی", "ے": "ی", "ك": "ک", "ة": "ه", "ە": "ه", "ہ": "ه", "ھ": "ه", "ٱ": "ا"}


def twin(letter):
    """Return the ASCII letter that this one is drawn like, if any."""
    for entry in confusables_data.get(letter, []):
        if len(entry["c"]) == 1 and entry["c"].isascii() and entry["c"].isalpha():
            return "I" if entry["c"] == "l" and letter.isupper() else entry["c"]  # the data merges I and l
    return None


def rows():
    for letter in map(chr, range(0x80, 0x10000)):
        name = unicodedata.name(letter, "")
        if not letter.isalpha() or unicodedata.normalize("NFKD", letter) != letter:
            continue
        if letter in ARABIC_VARIANTS:
            yield letter, ARABIC_VARIANTS[letter], "plain"
        elif name.startswith("LATIN") and anyascii(letter).isalpha():
            yield letter, anyascii(letter), "plain"
        elif name.startswith(LOOK_ALIKE_SCRIPTS):
            # Both cases of a letter must fold alike, or a term in that script would depend on its case.
            capital = letter.upper() if len(letter.upper()) == 1 else letter
            if plain := twin(capital) or twin(capital.lower()):
                drawn_alike = (twin(letter) or "").lower() == plain.lower()
                yield letter, plain.lower() if letter.islower() else plain.upper(), "twin" if drawn_alike else "kin"


if __name__ == "__main__":
    header = "# From scripts/build_letters.py: letter, folded form, plain | twin (drawn alike) | kin (other case)\n"
    table = Path(__file__).parent.parent / "patterns" / "letters.tsv"
    table.write_text(header + "".join("\t".join(row) + "\n" for row in rows()), "utf-8")
