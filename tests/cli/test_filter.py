import pytest


@pytest.fixture(autouse=True)
def policy(write):
    write("gate.toml", '[[terms]]\nmatch = "Blue Heron"\nsay = "the migration"\n')


@pytest.mark.parametrize("draft", [b"", b"\xef\xbb\xbfcaf\xc3\xa9\r\nno newline", "Hello\n".encode("utf-16")])
def test_a_clean_draft_is_copied_byte_for_byte_in_silence(cli, draft):
    done = cli("filter", stdin=draft)
    assert (done.returncode, done.stdout, done.stderr) == (0, draft, b"")


def test_a_blocked_draft_writes_nothing(cli):
    done = cli("filter", stdin="Blue Heron")
    assert (done.returncode, done.stdout) == (1, "")
    assert "block[term.blue-heron]" in done.stderr


def test_a_flagged_draft_goes_through_with_its_report_aside(cli):
    done = cli("filter", stdin="This closes F-12.")
    assert (done.returncode, done.stdout) == (0, "This closes F-12.")
    assert "flag[reference." in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_fix_keeps_the_encoding_and_line_ends(cli, encoding):
    done = cli("filter", "--fix", stdin="Café: the Blue Heron plan\r\n".encode(encoding))
    assert (done.returncode, done.stdout) == (0, "Café: the migration plan\r\n".encode(encoding))


def test_what_fix_cannot_repair_still_blocks(cli):
    done = cli("filter", "--fix", stdin="Blue Heron is in src/blue_heron.py")
    assert (done.returncode, done.stdout) == (1, "")
