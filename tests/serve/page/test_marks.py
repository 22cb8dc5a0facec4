"""What the page marks, lists and mends."""

import io

import docx
from playwright.sync_api import expect

LEAK = "We finish Blue Heron on Friday."
PASTE = "text => navigator.clipboard.writeText(text)"
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.txt"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_a_leak_is_marked_with_its_type_reason_and_replacement(writer):
    writer.sees("empty")
    writer.write(LEAK, "block")
    assert writer.marks == ["Blue Heron"]
    box = writer.page.locator("#marks mark").bounding_box()
    writer.page.mouse.click(box["x"] + 5, box["y"] + 5)
    reason = "Internal codename that an outsider has not been given."
    for words in ("Unclear to the reader", "Must change", reason, "Write the billing migration instead."):
        expect(writer.page.locator("#tip")).to_contain_text(words, use_inner_text=True)
        assert words in writer.cards[0]
    writer.page.keyboard.press("Escape")
    expect(writer.page.locator("#tip")).to_be_hidden()


def test_changing_the_reader_changes_the_marks(writer):
    writer.write(LEAK, "block")
    writer.page.get_by_role("checkbox", name="team").check()
    writer.sees("pass")
    assert writer.marks == []
    writer.page.get_by_role("checkbox", name="team").uncheck()
    for typed, state, taken in [
        ('"Lee, Kim" <kim@firm.example>; Team', "pass", "kim@firm.example counts as team."),
        ("kim@firm.example, ana@orla.example", "block", "ana@orla.example counts as an outsider."),
        ("kim@firm.example ana@orla.example", "block", "counts as an outsider."),
        ("team, Ana", "block", "What is not an address counts as an outsider."),
    ]:
        writer.page.get_by_role("textbox", name="To").fill(typed)
        writer.sees(state)
        assert taken in writer.page.inner_text("#counted-as")
        assert writer.marks == (["Blue Heron"] if state == "block" else [])


def test_offsets_are_right_after_emoji_and_pasted_crlf(writer):
    writer.page.evaluate(PASTE, "👩‍👩‍👧 Hi,\r\n\r\n🎉🎉 Blue Heron 🎉 ships.\r\n𝒜 [Your Name]")
    writer.page.press("#draft", "ControlOrMeta+v")
    writer.sees("block")
    assert writer.marks == ["Blue Heron", "[Your Name]"]
    writer.page.get_by_role("button", name="[Your Name]").press("Enter")
    writer.page.keyboard.type("Sam")
    assert writer.page.input_value("#draft").endswith("ships.\n𝒜 Sam")
    writer.page.keyboard.press("ControlOrMeta+Home")
    writer.page.keyboard.type("Oh ")
    assert writer.marks == ["Blue Heron"]


def test_overlapping_findings_share_a_mark(writer):
    writer.write("See /Users/sam/blue-heron/plan.md today.", "block")
    assert writer.marks == ["/Users/sam/", "blue-heron", "/plan.md"]
    writer.page.get_by_role("button", name="blue-heron: select").click()
    writer.page.keyboard.press("ArrowLeft")
    writer.page.keyboard.press("ArrowRight")
    expect(writer.page.locator("#tip > div")).to_have_count(2)


def test_files_are_picked_dropped_and_removed(writer):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph(LEAK)
    document.save(file)
    writer.write("The plan is attached, as promised.", "pass")
    with writer.page.expect_file_chooser() as chooser:
        writer.page.get_by_role("button", name="Add files").click()
    chooser.value.set_files({"name": "plan.docx", "mimeType": "application/zip", "buffer": file.getvalue()})
    writer.sees("block")
    writer.page.evaluate(DROP, LEAK)
    writer.attach("body", LEAK.encode())  # the gate's own name for the text
    writer.attach("scan.bin", bytes(range(256)) * 4)
    writer.attach("empty.txt", b"")
    writer.sees("block")
    assert writer.marks == []
    for card, name in zip(writer.cards, ["plan.docx", "dropped.txt", "body", "scan.bin"], strict=True):
        assert f"In {name}" in card
        assert ("Not fully checked" if name == "scan.bin" else LEAK) in card
    assert writer.page.locator(".state").all_inner_texts() == [*["blocked"] * 3, "flagged", "passed"]
    expect(writer.page.locator("#fix")).to_be_hidden()
    for name in ("plan.docx", "dropped.txt", "body"):
        writer.page.get_by_role("button", name=f"Remove {name}").click()
    writer.sees("flag")


def test_typing_does_not_send_a_file_again_but_another_reader_does(writer):
    writer.attach("plan.txt", LEAK.encode())
    writer.sees("block")
    sent = []
    writer.page.on("request", lambda request: sent.extend(request.post_data_json["files"]))
    writer.write("Hello.", "block")
    assert sent == []
    writer.page.get_by_role("checkbox", name="team").check()
    writer.sees("pass")
    assert [file["name"] for file in sent] == ["plan.txt"]


def test_the_fixes_are_those_of_the_filter_and_can_be_undone(writer, cli):
    draft = f"Sure! Here is the revised email:\n\nHi Ana 🎉,\n\n{LEAK}\n"
    writer.write(draft, "block")
    writer.page.get_by_role("button", name="Apply 2 safe fixes").click()
    writer.sees("pass")
    mended = "Hi Ana 🎉,\n\nWe finish the billing migration on Friday.\n"
    assert writer.page.input_value("#draft") == cli("filter", "--fix", stdin=draft).stdout == mended
    writer.copy("Copied.")
    assert writer.clipboard == mended
    writer.page.get_by_role("button", name="Undo fixes").click()
    writer.sees("block")
    assert writer.page.input_value("#draft") == draft
    writer.page.click("#fix")
    writer.page.press("#draft", "x")
    expect(writer.page.locator("#undo")).to_be_hidden()  # it would throw the new words away


def test_a_long_list_is_cut_and_says_so(writer):
    writer.write(f"{LEAK}\n" * 1100, "block")
    assert (len(writer.marks), len(writer.cards)) == (1000, 100)
    assert writer.page.inner_text("#advice").startswith("1,100 things")
    assert writer.page.inner_text("#more").startswith("And 1,000 more")


def test_a_draft_a_file_name_and_a_policy_stay_text(write, visit):
    markup = "<img src=x onerror=alert(1)><b>x</b>"
    policy = f'[[terms]]\nmatch = "Blue Heron"\nsay = "{markup}"\n[audiences.team]\ndescription = "{markup}"\n'
    writer = visit("--policy", write("gate.toml", policy))
    writer.page.fill("#to", f'"{markup}"@orla.example')
    writer.attach(f"{markup}.txt", f"See {markup} Blue Heron".encode())
    writer.write(f"See </textarea>{markup} Blue Heron", "block")
    assert writer.marks == ["Blue Heron"]
    assert f"Write {markup} instead" in writer.cards[0]
    assert f"In {markup}.txt" in writer.cards[1]
    writer.copy("still blocked")
    writer.page.get_by_role("link", name="Log").click()
    expect(writer.page.locator("#entries")).to_be_visible()
    assert writer.page.locator("main img, main b").count() == 0
