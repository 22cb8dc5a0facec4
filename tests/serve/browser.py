"""Headless Chromium from PATH, which talks to nothing but the page it is given."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
IS_REQUIRED = os.environ.get("GATE_TEST_BROWSER") == "required"  # read now: each test starts without GATE_*
_QUIET = [
    "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
    "--disable-gpu", "--no-first-run", "--no-proxy-server",
]  # fmt: skip


@contextmanager
def chromium():
    assert CHROMIUM, "install Chromium, so that it is on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
