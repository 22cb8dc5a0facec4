from subprocess import PIPE, Popen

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


def streamed(*pieces, arguments=()):
    """Return the exit code, and the output after each piece. A piece comes with the bytes to wait for."""
    with Popen(["gate", "filter", "--stream", *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        seen = []
        for piece, awaited in pieces:
            process.stdin.write(piece)
            process.stdin.flush()
            seen.append(process.stdout.read(awaited))
        process.stdin.close()
        return [*seen, process.stdout.read()], process.wait(60)


def test_stream_passes_text_on_while_the_input_is_open():
    assert streamed((b"Hello. Caf\xc3", 7), (b"\xa9 time.\r\nBye", 0)) == (
        [b"Hello. ", b"", "Café time.\r\nBye".encode()],
        0,
    )
    assert streamed((b"Hello. The Blue He", 7), (b"ron plan. Bye.", 0)) == ([b"Hello. ", b"", b""], 1)


@pytest.mark.parametrize(
    "draft",
    [
        "Hello there. The Blue Heron plan. Bye.".encode("utf-16-le"),
        "Café time. The Blue Heron plan. Bye.".encode("cp1252"),
        b"Subject: Hello. Again.\nTo: ana@orla.example\n\nHello there. The Blue Heron plan. Bye.",
    ],
)
def test_stream_holds_what_is_not_plain_utf_8_and_judges_it_as_without_the_flag(cli, draft):
    done, whole = cli("filter", "--stream", stdin=draft), cli("filter", stdin=draft)
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", whole.stderr)


def test_stream_cannot_fix(cli):
    done = cli("filter", "--stream", "--fix", stdin="Hello. Bye.")
    assert (done.returncode, done.stdout) == (2, "")
    assert "leave out --stream" in done.stderr
