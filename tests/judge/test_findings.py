import gzip
from base64 import b64encode

import pytest

from gate import Gate

TOKEN = "ghp_" + "Zq8Lw3Xv7Nc2Rb5Ty9Km4Hd6Fg1Js0PaUe3i"
PAGE = f"<html><body><p>{TOKEN}</p></body></html>".encode()


@pytest.mark.parametrize(
    ("template", "content"),
    [
        ("Amber Kestrel {} Amber Kestrel", gzip.compress(TOKEN.encode(), mtime=0)),
        ('<html><p>Amber Kestrel <a href="data:text/html;base64,{}">Amber Kestrel</a>', PAGE),
        ('<html><p>Amber Kestrel <a href="data:text/plain;base64,{}">Amber Kestrel</a>', TOKEN.encode()),
        ('<html><p>Amber <img src="data:text/html;base64,{}">Kestrel, Amber Kestrel', PAGE),
    ],
)
def test_a_secret_in_an_encoded_file_is_masked_in_the_excerpts_beside_it(template, content):
    encoded = b64encode(content).decode()
    findings = Gate.from_dict({"terms": [{"match": "Amber Kestrel"}]}).check(template.format(encoded).encode()).findings
    assert {finding.rule for finding in findings} >= {"secret.token", "term.amber-kestrel"}
    shown = " ".join(f"{finding.text} {finding._detail}" for finding in findings)
    assert "Amber Kestrel" in shown
    assert [at for at in range(len(encoded) - 8) if encoded[at : at + 8] in shown] == []
