"""The page by keyboard, on a phone, in the dark and in Persian."""

import re

import pytest
from playwright.sync_api import expect

COLOURS = """selector => {
    const it = document.querySelector(selector);
    let behind = it;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
    return [getComputedStyle(it).color, getComputedStyle(behind).backgroundColor];
}"""


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)]
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_the_whole_job_is_done_by_keyboard_and_announced(writer):
    page, keys = writer.page, writer.page.keyboard
    keys.type("We finish Blue Heron on Friday.")
    expect(page.get_by_role("status").first).to_contain_text("Blocked")
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    expect(page.get_by_role("status").first).to_contain_text("Passed")
    for key in ("Tab", "Enter"):
        keys.press(key)
    expect(page.get_by_role("status").nth(1)).to_contain_text("Copied")
    assert writer.clipboard == "We finish the billing migration on Friday."
    assert not re.search(r"- (button|textbox|checkbox|link)(:|$)", page.locator("body").aria_snapshot(), re.MULTILINE)


def test_on_a_phone_nothing_overflows_and_the_marks_stay_under_their_words(policy, visit):
    writer = visit(viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True)
    page = writer.page
    writer.attach(f"{'long' * 40}.txt", b"Blue Heron")
    writer.write(f"Our office\tfinishes Blue Heron 🎉,   {'x' * 70} و گزارش را می‌فرستیم.\n\n" * 20, "block")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    expect(page.locator("#headline")).to_be_in_viewport()
    page.locator("#draft").evaluate("it => it.style.height = 0")  # then it measures its own lines
    assert page.evaluate("draft.scrollHeight") == page.evaluate("marks.offsetHeight")


def test_each_persian_paragraph_runs_from_the_right(write, visit):
    writer = visit("--policy", write("gate.toml", '[[terms]]\nmatch = "درنای آبی"\n'))
    page = writer.page
    writer.write("Hi, درنای آبی ships.\nدرنای آبی جمعه تمام می‌شود.", "block")
    frame = page.locator("#draft").bounding_box()
    english, persian = (mark.bounding_box() for mark in page.locator("#marks mark").all())
    assert english["x"] < frame["x"] + frame["width"] / 2 < persian["x"]
    page.mouse.click(persian["x"] + persian["width"] / 2, persian["y"] + persian["height"] / 2)
    assert 21 < page.evaluate("draft.selectionStart") < 30


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_schemes_have_enough_contrast(policy, visit, scheme):
    writer = visit(color_scheme=scheme)
    writer.write("We finish Blue Heron. See /Users/sam/notes/plan.md", "block")
    for selector in ("h1", ".quiet", "#draft", "#headline", "#fix", "#copy", "span.flag", ".quote mark", "ins"):
        ink, paper = map(luminance, writer.page.evaluate(COLOURS, selector))
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5, selector
        assert selector != "h1" or (ink > paper) == (scheme == "dark")


def test_the_verdict_stays_in_sight_at_the_end_of_a_long_draft(writer):
    writer.write("All is well.\n" * 200 + "Blue Heron", "block")
    writer.page.get_by_role("button", name="Blue Heron").click()
    expect(writer.page.locator("#marks mark")).to_be_in_viewport()
    expect(writer.page.locator("#headline")).to_be_in_viewport()
