"""Fuzz the reader of addresses, remotes and handles."""

from driver import fuzz

import gate
from gate.draft import Draft, Part

TEAM = {"addresses": ["*@firm.example"], "remotes": ["forge.example/firm/*"], "handles": ["slack:C012"]}
GATE = gate.Gate.from_dict({"audiences": {"team": TEAM | {"reads": ["shared/internal"]}}, "terms": [{"match": "Zebu"}]})
SAMPLES = [
    b'"Doe, J" <j@firm.example>, Group: a@firm.example, b@else.example;',
    b"=?utf-8?q?Ay=C5=9Fe?= <a@firm.example> (work); b@firm.example",
    b"https://user:pass@forge.example:8443/firm/app.git/",
    b"git@forge.example:firm/app.git",
    b"file:///srv/git/app",
    b"slack:C012",
    b"case/orla",
]


def read(data):
    written = data.decode("utf-8", "surrogateescape")
    if GATE.check(Draft([Part("body", "Zebu")], recipients=[written])).ok:
        assert any(claim in written.lower() for claim in ("firm", "slack:c012", "=?")), "a stranger passed as the team"
    GATE.check("Zebu", to=written)


if __name__ == "__main__":
    fuzz(read, SAMPLES, tokens=[b"://", b"=?", b"?=", b"../", b"mailto:", b"[::1]", b"firm.example"])
