"""Take the README's picture of the page, from the quickstart example. Run: ./run python -m scripts.screenshot"""

import tempfile
from pathlib import Path

from tests.serve.browser import chromium
from tests.serve.http_server import Server

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "examples/quickstart"


def main() -> None:
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        server = Server(["--policy", EXAMPLE / "gate.toml"], {"HOME": home}, Path(home, "output"))
        try:
            server.wait_until_ready()
            page = browser.new_page(viewport={"width": 1040, "height": 720})
            page.goto(server.url)
            page.fill("#to", "ana@orla.example")
            page.fill("#draft", (EXAMPLE / "draft.txt").read_text("utf-8"))
            page.wait_for_selector("#verdict[data-state=block]")
            page.locator("#draft").blur()
            page.screenshot(path=ROOT / "docs/page.png", animations="disabled")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
