"""The page never shows or copies on an answer that is old, and says plainly when it has none."""

import os

import pytest
from playwright.sync_api import expect

LEAK = "We finish Blue Heron on Friday."
TOKEN = "a-token-for-this-test"
# Answers wait until the test lets them go, and arrive even if the page has given up on them.
HOLD = """() => {
    const real = fetch;
    window.held = [];
    window.fetch = async (url, options) => {
        const response = await real(url, {...options, signal: null});
        const answer = await response.json();
        await new Promise(release => held.push(release));
        return {ok: response.ok, status: response.status, json: async () => answer};
    };
}"""


def wait_until_held(page, count):
    while page.evaluate("held.length") < count:
        page.wait_for_timeout(20)


def release(page, index):
    page.evaluate("index => { held[index](); return new Promise(done => setTimeout(done)) }", index)


@pytest.mark.parametrize("change", ["text", "reader", "file"])
def test_a_late_pass_is_never_shown_beside_a_change(writer, change):
    page = writer.page
    page.fill("#to", "kim@firm.example" if change == "reader" else "")
    harmless = LEAK if change == "reader" else "Hello."
    writer.write(harmless, "pass")
    page.evaluate(HOLD)
    page.fill("#draft", f"{harmless} Thanks.")
    assert writer.state == "checking"
    wait_until_held(page, 1)
    if change == "file":
        writer.attach("plan.txt", LEAK.encode())
    else:
        page.fill(*{"text": ("#draft", LEAK), "reader": ("#to", "ana@orla.example")}[change])
    wait_until_held(page, 2)
    writer.copy("has not been checked")
    release(page, 1)
    if change == "file":
        wait_until_held(page, 3)
        assert writer.state == "checking"
        release(page, 2)
    assert writer.state == "block"
    release(page, 0)
    assert writer.state == "block"


def test_a_file_that_passed_for_an_earlier_reader_is_checked_again(writer):
    page = writer.page
    page.fill("#to", "kim@firm.example")
    page.evaluate(HOLD)
    writer.attach("plan.txt", LEAK.encode())
    wait_until_held(page, 1)
    release(page, 0)
    wait_until_held(page, 2)
    page.fill("#to", "ana@orla.example")
    for index in (1, 2, 3):
        assert writer.state == "checking"
        wait_until_held(page, index + 1)
        release(page, index)
    assert writer.state == "block"


def test_only_a_copy_is_logged_and_a_blocked_draft_is_not_copied(writer):
    page = writer.page
    page.evaluate("navigator.clipboard.writeText('earlier')")
    page.fill("#to", "ana@orla.example")
    writer.write(LEAK, "block")
    page.get_by_role("link", name="Log").click()
    expect(page.locator("#log-summary")).to_contain_text("Nothing was stopped")
    page.go_back()
    for _ in range(2):
        writer.copy("still blocked")
    assert writer.clipboard == "earlier"
    page.press("#draft", "ControlOrMeta+a")
    page.keyboard.press("ControlOrMeta+c")
    expect(page.locator("#notice")).to_contain_text("You copied from a draft that is still blocked")
    writer.write("See /Users/sam/notes/plan.md", "flag")
    writer.copy("Copied.")
    assert writer.clipboard == "See /Users/sam/notes/plan.md"
    page.get_by_role("link", name="Log").click()
    expect(page.locator("#log-summary")).to_have_text("1 stopped, 1 flagged.")
    expect(page.locator("tbody tr")).to_contain_text(["Flagged", "Stoppedana@orla.exampleProtected name"])
    assert "Friday" not in page.inner_text("#log")


def test_a_copy_works_without_the_clipboard_api_as_on_plain_http(writer):
    writer.page.evaluate("navigator.clipboard.writeText = undefined")
    writer.write("Hello.", "pass")
    writer.copy("Copied.")
    assert writer.clipboard == "Hello."


def test_a_copy_goes_by_the_policy_of_that_moment(writer, policy):
    writer.page.evaluate("navigator.clipboard.writeText('earlier')")
    writer.write("Nightjar ships.", "pass")
    policy.write_text(policy.read_text() + '[[terms]]\nmatch = "Nightjar"\n')
    while writer.server.check("Nightjar ships.").json()["verdict"] != "block":
        writer.page.wait_for_timeout(50)
    writer.copy("the rules have changed")
    writer.sees("block")
    assert writer.clipboard == "earlier"


def test_a_file_that_changed_on_disk_loses_its_pass(writer, write):
    writer.page.set_input_files("#picker", file := write("plan.txt", "Hello."))
    writer.write("Hello.", "pass")
    file.write_text(LEAK)
    os.utime(file, (0, 1_000_000_000))
    writer.copy("Not copied")
    writer.write("Hello again.", "error")
    assert "plan.txt" in writer.page.inner_text("#advice")


def test_each_failure_has_plain_words_and_no_command(policy, visit):
    writer = visit("--max-mb", "1")
    page, advice, working = writer.page, writer.page.locator("#advice"), policy.read_text()
    writer.write("Hello.", "pass")
    writer.attach("large.txt", b"word " * 300_000)
    expect(advice).to_contain_text("large.txt\u2069: This is more than the gate can check at once")
    page.get_by_role("button", name="Remove").click()
    writer.sees("pass")

    policy.write_text("[[terms")
    while writer.server.check("").status_code == 200:
        page.wait_for_timeout(50)
    writer.write("Hello again.", "error")
    expect(advice).to_have_text("The gate cannot read its rules. Tell whoever looks after it. Do not send this yet.")
    writer.copy("has not been checked")
    policy.write_text(working)
    page.get_by_role("button", name="Try again").click()
    writer.sees("pass")

    writer.server.stop()
    writer.write("Hello once more.", "error")
    expect(advice).to_contain_text("cannot be reached")
    page.get_by_role("link", name="Log").click()
    expect(page.locator("#log-summary")).to_contain_text("The log could not be read")


def test_it_says_when_there_is_no_policy(visit):
    expect(visit().page.get_by_text("only the general checks run")).to_be_visible()


def test_a_token_is_asked_for_and_nothing_is_stored(policy, visit, home):
    writer = visit(env={"GATE_SERVE_TOKEN": TOKEN})
    page = writer.page
    for token in ("wrong", TOKEN):
        page.get_by_role("textbox", name="Access token").fill(token)
        page.keyboard.press("Enter")
        if token != TOKEN:
            expect(page.get_by_role("alert")).to_contain_text("not accepted")
    writer.write(LEAK, "block")
    writer.copy("still blocked")
    assert page.context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}
    assert page.evaluate("async () => sessionStorage.length + (await caches.keys()).length") == 0
    for field in ("#draft", "#to", "#token"):
        assert page.locator(field).evaluate("it => [it.spellcheck, it.translate, it.autocomplete]") == [0, 0, "off"]
    assert not any(b"on Friday" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    page.reload()
    expect(page.locator("#token")).to_be_focused()
    assert page.input_value("#draft") == ""
