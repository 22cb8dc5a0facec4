"""Fuzz the PDF reader. Most changes are made inside one object, so that the file's table stays right."""

import random

from driver import fuzz, mutate

import gate

DRAWING = b"""BT /F 10 Tf 50 700 Td (Rollout of Blue) Tj 200 0 Td [(3 Ma) -400 (rch)] TJ -200 -12 Td (Heron Kes-) Tj
0 -12 Td (trel) Tj 3 Ts (AB) Tj ET q 0 1 -1 0 800 0 cm /X Do Q /I Do"""
RESOURCES = b"/Resources<</Font<</F 5 0 R>>/XObject<</X 7 0 R/I 8 0 R>>>>"
PAGE = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 6 0 R/Annots[9 0 R]%s>>" % RESOURCES
# A stream is written as its keys, a bar and its data. The last four objects are unused.
OBJECTS = [
    b"<</Type/Catalog/Pages 2 0 R>>",
    b"<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2>>",
    PAGE,
    PAGE,
    b"<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 10 0 R>>",
    b"|" + DRAWING,
    b"/Subtype/Form/BBox[0 0 99 99]|BT /F 9 Tf (B L U E) Tj ET",
    b"/Subtype/Image/Width 2/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray|ab",
    b"<</Subtype/Stamp/Rect[0 0 99 99]/Contents(Note)/AP<</N 7 0 R>>>>",
    b"|begincmap 2 beginbfchar <41> <06440627> <42> <d842dfb7> endbfchar endcmap",
    PAGE,
    b"|BT /F 9 Tf (Old) Tj ET",
    b"<</F(a.txt)/EF<</F 14 0 R>>>>",
    b"/Type/EmbeddedFile|Blue Heron",
]
TOKENS = [
    *(b" %d 0 R " % number for number in range(1, 15)),
    *(b" null ", b"<<", b">>", b"/Filter/FlateDecode", b"/Rotate 90", b"/Type/Page", b"<d800>", b"<0000>", b" /X Do "),
    *(b" 0 0 0 0 0 0 cm ", b" 99999999999 0 0 99999999999 0 0 cm ", b" -9 Tz ", b"/Span<</ActualText(a)>>BDC "),
]


def assembled(objects: list[bytes]) -> bytes:
    body, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        keys, bar, data = content.partition(b"|")
        written = b"<<%s/Length %d>>\nstream\n%s\nendstream" % (keys, len(data), data) if bar else content
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, written)
    return b"%s%strailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (body, table, len(objects) + 1, len(body))


def mutator(rng: random.Random, data: bytes) -> bytes:
    if rng.random() < 0.2:
        return mutate(rng, data, TOKENS)
    objects = list(OBJECTS)
    index = rng.randrange(len(objects))
    objects[index] = mutate(rng, objects[index], TOKENS)
    return assembled(objects)


if __name__ == "__main__":
    guardian = gate.Gate.from_dict({"version": 1, "terms": [{"match": "Blue Heron"}]})
    fuzz(guardian.check, [assembled(OBJECTS)], mutator=mutator)
