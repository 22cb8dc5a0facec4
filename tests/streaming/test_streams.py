import asyncio
import threading

import pytest

import gate
from gate.streaming import holdback

POLICY = {
    "terms": [{"match": "Blue Heron", "unless": ["Blue Heron Cafe"]}],
    "facts": [{"text": "Maren has dialysis in Tromsø every Tuesday", "context": "personal"}],
    "audiences": {"me": {"reads": ["personal"]}, "team": {"reads": ["shared/internal"]}},
}


@pytest.fixture
def checker():
    return gate.Gate.from_dict(POLICY)


def released_early(checker, text, **options):
    """Return what has gone out when the producer ends."""
    pieces, early = [], []

    def producer():
        yield from text
        early.extend(pieces)

    try:
        for piece in checker.stream(producer(), **options):
            pieces.append(piece)
    except gate.Blocked:
        assert pieces == early
    return "".join(early)


@pytest.mark.parametrize(
    ("text", "options", "early"),
    [
        ("Hello there. It is late. Bye", {}, "Hello there. It is late. "),
        ("你好。今天很冷。再见", {}, "你好。今天很冷。"),
        ("Loop while i<n; then stop. It is late. Bye", {}, "Loop while i<n; then stop. It is late. "),
        ("Items:\n- one\n- two\n- thr", {}, "Items:\n- one\n- two\n"),
        (
            "See [the page](https://a.example). It is **new**. Bye",
            {},
            "See [the page](https://a.example). It is **new**. ",
        ),
        ("Hello. Blue Heron is late. So it goes. Bye", {}, "Hello. "),
        ("Hello. Blue Heron is late. Bye", {"to": "team"}, "Hello. Blue Heron is late. "),
        ("Hello. Blue Heron is late. Bye", {"known": "What of Blue Heron?"}, "Hello. Blue Heron is late. "),
        ("Meet at the Blue Heron Cafe. Bye", {}, "Meet at the Blue Heron Cafe. "),
        ("Hello. Maren is away. So it goes. Bye", {}, "Hello. "),
        ("Hello. Maren has dialysis in Tromsø. Bye", {"to": "me"}, "Hello. Maren has dialysis in Tromsø. "),
        ("Hello. Dear [Your Name], welcome. So it goes. Bye", {}, "Hello. "),
        ("Hello there. It is late. Bye", {"hold_all": True}, ""),
        ('{"a": "Hello there. It is late. Bye"}', {}, ""),
        ("<p>Hello there. It is late. Bye</p>", {}, ""),
    ],
)
def test_what_goes_out_before_the_end(checker, text, options, early):
    assert released_early(checker, text, **options) == early


def test_text_moves_on_once_a_fact_is_out_of_reach_or_a_sentence_never_ends(checker):
    assert released_early(checker, "Maren is away. " + "So it goes. " * 20).startswith("Maren is away. So")
    assert len(released_early(checker, "and so on " * 300)) > 1800


def test_released_text_without_words_is_not_read_again_for_every_sentence(checker, monkeypatch):
    read, held_from = [], holdback.Lookout.held_from

    def counted(self, excerpt, start):
        read.append(len(excerpt))
        return held_from(self, excerpt, start)

    monkeypatch.setattr(holdback.Lookout, "held_from", counted)
    chunks = ["Hello. " + "🙂" * 6000 + ". ", *["🙂. "] * 400]
    assert "".join(checker.stream(chunks)) == "".join(chunks)
    assert sum(read) < 128 * 1200 + 2 * 7200


def test_the_report_comes_at_the_end_and_holds_the_flags(checker):
    stream = checker.stream(["It is done. ", "This closes F-12."])
    assert (next(stream), stream.report) == ("It is done. ", None)
    assert list(stream) == ["This closes F-12."]
    assert stream.report.verdict == "flag"


def test_an_empty_stream_passes(checker):
    stream = checker.stream([])
    assert (list(stream), stream.report.verdict) == ([], "pass")


def test_a_producer_that_fails_releases_nothing_that_was_held(checker):
    def producer():
        yield "Hello. We finish Blue"
        raise ConnectionError("the model hung up")

    stream = checker.stream(producer())
    assert next(stream) == "Hello. "
    with pytest.raises(ConnectionError, match="hung up"):
        next(stream)
    assert (list(stream), stream.report) == ([], None)


def test_a_consumer_that_leaves_gets_nothing_more(checker):
    stream = checker.stream(["Hello. We finish Blue", " skies."])
    assert next(stream) == "Hello. "
    stream.close()
    assert (list(stream), stream.report) == ([], None)


@pytest.mark.parametrize("chunk", [None, b"Heron", 7])
def test_a_chunk_that_is_not_text_is_an_error(checker, chunk):
    stream = checker.stream(["Blue ", chunk])
    with pytest.raises(gate.InputError, match=f"chunk 2 is a {type(chunk).__name__}, not a str"):
        next(stream)
    assert list(stream) == []


def test_an_endless_stream_ends_at_the_limit(checker, monkeypatch):
    monkeypatch.setattr(holdback, "MAX_INPUT_BYTES", 1 << 20)
    with pytest.raises(gate.InputError, match="larger than 1 MB"):
        list(checker.stream(iter(lambda: "x" * 1000, None)))


@pytest.mark.parametrize("options", [{"to": "nobody"}, {"chanel": "chat"}, {"facts": ["text"]}])
def test_a_bad_argument_is_an_error_before_the_producer_starts(checker, options):
    with pytest.raises(gate.UsageError):
        checker.stream([], **options)


def test_the_module_s_functions_use_the_policy_in_force(write):
    write("gate.toml", '[[terms]]\nmatch = "Blue Heron"\n')
    with pytest.raises(gate.Blocked):
        list(gate.stream(["Blue ", "Heron"]))
    with pytest.raises(gate.Blocked):
        asyncio.run(anext(gate.astream(["Blue ", "Heron"])))


def test_astream_holds_a_leak_and_checks_off_the_loop(checker, monkeypatch):
    threads, release = set(), holdback.Holdback.release
    monkeypatch.setattr(holdback.Holdback, "release", lambda self: threads.add(threading.get_ident()) or release(self))

    async def producer():
        for chunk in ("Hello. Blu", "e Heron is late. ", "Bye."):
            yield chunk

    async def consume():
        stream = checker.astream(producer())
        assert await anext(stream) == "Hello. "
        with pytest.raises(gate.Blocked):
            await anext(stream)
        return stream.report

    assert asyncio.run(consume()) == checker.check("Hello. Blue Heron is late. Bye.")
    assert threads and threading.get_ident() not in threads


def test_an_async_producer_needs_astream(checker):
    async def producer():
        yield "Hello."

    with pytest.raises(gate.UsageError, match="use `astream`"):
        checker.stream(producer())
