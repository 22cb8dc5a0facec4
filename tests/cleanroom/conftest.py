import sys

import pytest

POLICY = """
version = 1

[audiences.orchard]
addresses = ["*@orchard.example"]
reads = ["case/orchard"]
description = "A fruit farmer who is no engineer."
style = "Plain and friendly."
known = ["seen.txt"]

[audiences.dairy]
reads = ["case/dairy"]

[[terms]]
match = "Snowgoose"
say = "the new control panel"

[[terms]]
match = "Ptarmigan"

[[facts]]
text = "The cold store opens on 14 August."
context = "case/orchard"

[[facts]]
text = "Invoices go to the packing shed."
context = "case/orchard"

[[facts]]
text = "Our fitter ordered the wrong compressor for their cold store."
context = "case/orchard/internal"

[[facts]]
text = "Millbrook paid 31,000 for a cold store and two chillers."
context = "case/dairy"

[[facts]]
text = "The workshop is shut on Sundays."
context = "public"
"""


@pytest.fixture
def policy(write, monkeypatch):
    write("seen.txt", "We pick plums from 20 August.\n")
    path = write("policy.toml", POLICY)
    monkeypatch.setenv("GATE_POLICY", str(path))
    return path


@pytest.fixture
def script(write):
    """Return the command of a scripted model."""

    def command(source):
        return [sys.executable, "-S", str(write("model.py", source))]

    return command


@pytest.fixture
def token():
    return "ghp_" + "FAKE0a1B2c3D4e5F6g7H8i9J0kLmNoPqRsTu"
