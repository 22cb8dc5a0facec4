"""Fuzz the RTF parser."""

from driver import fuzz

import gate

HEAD = rb"{\rtf1\ansi\ansicpg1251\deff0{\fonttbl{\f0\fcharset0 A;}{\f1\fcharset128 B;}{\f2\cpg1254 C;}}"
SAMPLES = [
    HEAD + rb"Blue {\*\bkmkstart a}{\v x}Heron{\super 1}\par\f2 K\'fd{\footnote\pard Note}{\deleted a}{\revised b}}",
    HEAD + rb"\dbch\af1 \'95\\\'83e \uc2\u305??\u-10174??\u-8265??{\field{\*\fldinst A}{\fldrslt Blue Heron}}}",
    HEAD + b"\\f1 \x95\x5c{\\pict\\bin4 \0}\xff{}{\\pict 89504e470d0a1a0a}{\\object{\\*\\objdata 41424344}}}",
]
WORDS = (
    r"\bin \bin9 \bin-1 \u \u55357 \u-1 \u56832 \uc0 \uc99 \' \'81 \f1 \fcharset130 \ansicpg65001 \ansicpg1200 "
    r"\ansicpg932 \cpg37 \mac \plain \v0 {\* {\pict {\fonttbl \dbch \par \super"
)

if __name__ == "__main__":
    guardian = gate.Gate.from_dict({"version": 1, "terms": [{"match": "Blue Heron"}]})
    fuzz(guardian.check, SAMPLES, tokens=WORDS.encode().split())
