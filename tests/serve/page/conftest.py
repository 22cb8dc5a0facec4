import pytest
from playwright.sync_api import expect

from tests.serve.browser import CHROMIUM, IS_REQUIRED, chromium

expect.set_options(timeout=30_000)


class Writer:
    """Someone at the page."""

    def __init__(self, page, server):
        self.page, self.server = page, server

    def write(self, text, state):
        self.page.get_by_role("textbox", name="Draft").fill(text)
        self.sees(state)

    def sees(self, state):
        expect(self.page.locator("#verdict")).to_have_attribute("data-state", state)

    def attach(self, name, content):
        self.page.set_input_files("#picker", {"name": name, "mimeType": "text/plain", "buffer": content})

    def copy(self, notice):
        self.page.get_by_role("button", name="Copy draft").press("Enter")
        expect(self.page.locator("#notice")).to_contain_text(notice)

    @property
    def state(self):
        return self.page.get_attribute("#verdict", "data-state")

    @property
    def marks(self):
        return self.page.locator("#marks mark").all_text_contents()

    @property
    def cards(self):
        return self.page.locator("#findings li").all_text_contents()

    @property
    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")


@pytest.fixture(scope="module")  # Playwright runs an event loop, which must not outlast these tests
def browser():
    if not (CHROMIUM or IS_REQUIRED):
        pytest.skip("needs Chromium")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, serve):
    """Open the page. No test may end with a script error, a breach of the security policy or a request elsewhere."""
    faults, contexts = [], []

    def open_page(*flags, env=None, **options):
        server = serve("--workers", "1", *flags, env=env)
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.url)
        page.locator("h1:visible").wait_for()
        return Writer(page, server)

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def writer(policy, visit):
    return visit()
