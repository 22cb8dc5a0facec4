"""`guard` as a model's tool."""

import asyncio
import base64
import contextvars
import dataclasses
import io
import os
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, NotRequired, TypedDict

import pydantic
import pytest

import gate
from gate import guard

POLICY = """version = 1
[audiences.team]
addresses = ["*@mill.example"]
reads = ["shared/internal"]
[[terms]]
match = "Amber Kestrel"
say = "the move"
"""
CY, CLIENT = "cy@mill.example", "bo@client.example"
LEAK = "The Amber Kestrel plan"
SECRET = "The quarry lease with Ostrander ends in November"


@pytest.fixture(autouse=True)
def policy(write, monkeypatch):
    monkeypatch.setenv("GATE_POLICY", str(path := write("policy.toml", POLICY)))
    return path


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("plan.txt"), text, zipfile.ZIP_DEFLATED)
        archive.comment = b"???>>>???>>>~~~"  # so that the two alphabets differ
    return buffer.getvalue()


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def attach(kind, **options):
    return guard(["body", "files"], kind={"files": kind}, **options)(lambda files, body="Hello": "sent")


def blocked_parts(function, *args, **kwargs):
    with pytest.raises(gate.Blocked) as blocked:
        function(*args, **kwargs)
    return [finding.part for finding in blocked.value.report.findings if finding.action == "block"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_model_gets_feedback_and_its_second_draft_goes_out(is_async, caplog):
    sent = []

    def plain(body, to):
        sent.append(body)

    async def awaited(body, to):
        sent.append(body)

    tool = guard("body", "to", on_block="return")(awaited if is_async else plain)
    run = asyncio.run if is_async else lambda result: result
    assert run(tool(LEAK, CLIENT)) == gate.check(LEAK, untrusted_to=CLIENT).feedback() != ""
    assert run(tool("The move", CLIENT)) is None
    assert sent == ["The move"]
    assert "term in body" in caplog.text
    assert "Kestrel" not in caplog.text


def test_only_the_model_s_own_mistakes_are_returned(policy):
    assert "files: gone.pdf cannot be read (no such file" in attach("path", on_block="return")("gone.pdf")
    assert "files 2: not valid Base64" in attach("base64", on_block="return")([encoded("Hi"), "a"])

    @guard("body", on_block="return")
    def sends_more(body):
        gate.check(LEAK).raise_if_blocked()

    with pytest.raises(gate.Blocked):
        sends_more("Hello")
    policy.write_text("version = ")
    with pytest.raises(gate.PolicyError):
        attach("path", on_block="return")([])


def test_options_that_cannot_work_are_refused_at_once():
    async def fetch():
        return []

    def chunks(body):
        yield body

    for message, build in {
        "on_block": lambda: guard("body", on_block="ignore"),
        "`kind`": lambda: guard("body", kind={"files": "path"}),
        "generator": lambda: guard("body", on_block="return")(chunks),
        "no argument 'mial'": lambda: guard("mial.body")(lambda mail: None),
        "no argument 'ctx'.*`facts`": lambda: guard("body", facts=lambda ctx: [])(lambda context, body: None),
        "`facts` is async": lambda: guard("body", facts=fetch)(lambda body: None),
    }.items():
        with pytest.raises(gate.UsageError, match=message):
            build()


def test_a_path_is_read_with_its_name(write):
    Path("plan.zip").write_bytes(zipped(LEAK))
    clean, named = str(write("clean.txt", "Hi")), str(write("amber-kestrel.txt", "Hi"))
    send = attach("path")
    assert blocked_parts(send, [clean, "plan.zip", named]) == ["files 2, plan.txt", "files 3, file name"]
    for files in ("plan.zip", b"plan.zip", Path("plan.zip"), {"Plan": "plan.zip"}, {"plan.zip": ""}):
        assert blocked_parts(send, files) == ["files, plan.txt"]
    assert blocked_parts(send, {"Amber Kestrel.txt": clean}) == ["files"]
    assert {send(files) for files in (clean, [clean], None, "", [])} == {"sent"}


@pytest.mark.parametrize("path", ["gone.txt", ".", "pipe", "*.toml", "a\0b", "Amber Kestrel.txt", LEAK * 999])
def test_what_is_not_one_file_is_an_error_that_holds_no_term(path):
    os.mkfifo("pipe")
    with pytest.raises(gate.InputError, match=r"^files: .* cannot be read") as error:
        attach("path")([path])
    assert "Kestrel" not in str(error.value)


def test_a_file_s_name_taken_for_text_is_pointed_out(write, caplog):
    path = str(write("plan.txt", LEAK))
    attach("text")([path])
    assert caplog.text == ""
    attach("auto")([path])
    assert "'files' names a file, which was not read" in caplog.text


@pytest.mark.parametrize(
    "encode",
    [
        base64.b64encode,
        lambda data: base64.b64encode(data).decode(),
        lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
        lambda data: base64.encodebytes(data).decode().replace("\n", "\r\n  "),
        lambda data: "data:application/zip;base64," + base64.b64encode(data).decode().replace("+", "%2B"),
        lambda data: "data:," + "".join(f"%{byte:02x}" for byte in data),
        lambda data: {"plan.zip": base64.b64encode(data).decode()},
        lambda data: [{"fileName": "a.zip", "mimeType": "a/b", "size": 12345, "content": base64.b64encode(data)}],
    ],
)
def test_base64_is_read_in_each_of_its_forms(encode):
    assert blocked_parts(attach("base64"), encode(zipped(LEAK))) == ["files, plan.txt"]
    assert attach("base64")(encode(zipped("Hello"))) == "sent"


def test_the_names_beside_base64_are_checked():
    name, content = "amber-kestrel.txt", encoded("Hi")
    for files in ({name: content}, [{"name": name, "data": content}], f"data:text/plain;name={name};base64,{content}"):
        assert blocked_parts(attach("base64"), files)


@pytest.mark.parametrize("broken", [LEAK, "deck.pptx", "QUJDR", "QQ==QQ==", "QUJD…", "data:;base64,%%%", "data:x"])
def test_broken_base64_is_an_error(broken):
    with pytest.raises(gate.InputError, match=r"^files: not valid Base64"):
        attach("base64")(broken)


def test_a_whole_mail_in_base64_goes_to_its_headers():
    send = guard("raw", to="raw", kind="base64")(lambda raw: "sent")
    assert send(encoded(f"From: {CY}\nTo: {CY}\nSubject: Hi\n\n{LEAK}")) == "sent"
    assert blocked_parts(send, encoded(f"From: {CY}\nTo: {CY}\nBcc: {CLIENT}\nSubject: Hi\n\n{LEAK}")) == ["raw"]


class Model(pydantic.BaseModel):
    body: str
    to: list
    note: str


@dataclasses.dataclass
class Data:
    body: str
    to: list
    note: str


class Row(NamedTuple):
    body: str
    to: list
    note: str


@pytest.mark.parametrize("shape", [dict, Model, Data, Row, SimpleNamespace])
def test_dotted_names_lead_through_models_and_lists(shape):
    def mails(body, *addresses):
        return [shape(body=body, to=[{"address": address} for address in addresses], note=LEAK), None]

    send = guard("mails.body", "mails.to.address")(lambda mails: "sent")
    assert send(mails(LEAK, CY)) == send(mails("Hello", CLIENT)) == "sent"
    assert blocked_parts(send, mails(LEAK, CY, CLIENT)) == blocked_parts(send, mails(LEAK)) == ["mails.body"]
    for text, to in (("mails.bdy", ()), ("mails.body.title", ()), ("mails.copy", ()), ("mails.body", "mails.to.adr")):
        with pytest.raises(gate.UsageError, match="correct the name"):
            guard(text, to, on_block="return")(lambda mails: "sent")(mails("Hello", CY))


class Letter(TypedDict):
    body: str
    footer: NotRequired[str]


def test_only_a_declared_key_may_be_left_out():
    def send(letters: list[Letter] | None):
        return "sent"

    def by_name(letters: dict[str, Letter]):
        return "sent"

    assert guard("letters.footer")(send)([{"body": "Hi"}]) == "sent"
    assert blocked_parts(guard("letters.footer")(send), [{"body": "Hi"}, {"body": "Hi", "footer": LEAK}])
    with pytest.raises(gate.UsageError, match="without 'foter'"):
        guard("letters.foter")(send)([{"body": "Hi"}])
    with pytest.raises(gate.UsageError, match="without 'body'"):
        guard("letters.body")(by_name)({"first": {"body": LEAK}})


@pytest.mark.parametrize(
    "facts",
    [
        lambda user: user.facts,
        lambda user, /, other=1: iter(user.facts),
        lambda **arguments: arguments["user"].facts,
        lambda body, *, user=None: user.facts,
    ],
)
def test_facts_come_from_the_call(facts):
    alice, bob = SimpleNamespace(facts=[gate.Fact(SECRET, "personal")]), SimpleNamespace(facts=[])
    send = guard("body", facts=facts)(lambda user, body: "sent")
    assert blocked_parts(send, alice, SECRET) == ["body"]
    assert send(bob, body=SECRET) == "sent"


def test_concurrent_users_each_get_their_own_gate_and_audience():
    theirs = contextvars.ContextVar("gate")

    async def audience(room):
        await asyncio.sleep(0)
        return gate.Audience("room", reads=[room])

    @guard("body", gate=theirs.get, audience=audience, on_block="return")
    async def post(room, body):
        return "sent"

    async def user(term, room):
        theirs.set(gate.Gate.from_dict({"terms": [{"match": term, "context": "case/a"}]}))
        return await post(room, "Blue Heron is late") == "sent"

    async def everyone():
        users = [("Blue Heron", "case/a"), ("Blue Heron", "case/b"), ("Red Kite", "case/b")]
        return await asyncio.gather(*(user(*each) for each in users * 3))

    assert asyncio.run(everyone()) == [True, False, True] * 3


@pytest.mark.parametrize("option", ["facts", "audience", "gate"])
def test_a_look_up_that_fails_sends_nothing(option):
    for provider, error in (
        (lambda: None, gate.UsageError),
        (lambda: 7, gate.UsageError),
        (lambda: asyncio.sleep(0), gate.UsageError),
        (contextvars.ContextVar("unset").get, LookupError),
    ):
        with pytest.raises(error):
            guard("body", on_block="return", **{option: provider})(lambda body: "sent")("Hello")


def test_the_loop_goes_on_during_a_check_which_keeps_context_variables():
    user, began, loop_ran, seen = contextvars.ContextVar("user"), threading.Event(), threading.Event(), []

    def facts():  # a generator, so the check itself runs it
        began.set()
        seen.append((loop_ran.wait(20), user.get()))
        yield from ()

    @guard("body", facts=facts)
    async def send(body):
        return "sent"

    async def main():
        user.set("alice")
        task = asyncio.create_task(send("Hello"))
        while not (began.is_set() or task.done()):
            await asyncio.sleep(0.001)
        loop_ran.set()
        return await task

    assert (asyncio.run(main()), seen) == ("sent", [(True, "alice")])


def test_a_model_s_link_is_read_as_text():
    class Invitation(pydantic.BaseModel):
        link: pydantic.HttpUrl

    send = guard(text="invitation", gate=gate.Gate.from_dict({"terms": [{"match": "Nightjar"}]}))(lambda invitation: 1)
    assert send(Invitation(link="https://a.example/plan")) == 1
    with pytest.raises(gate.Blocked):
        send(Invitation(link="https://a.example/nightjar"))
