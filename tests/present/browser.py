"""Headless Chromium from PATH, and pages that are watched for errors and requests."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def watched(browser, file, view="", beside=(), **options):
    """The open page. It must log nothing, and ask only for itself and the files named `beside`."""
    faults, address = [], file.resolve().as_uri()
    allowed = {address, *(file.resolve().with_name(name).as_uri() for name in beside)}

    def requested(request):
        if request.url.partition("#")[0] not in allowed and not request.url.startswith("data:"):
            faults.append(f"request for {request.url}")

    with browser.new_context(**{"viewport": {"width": 1366, "height": 900}} | options) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(f"{message.type}: {message.text}"))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", requested)
        try:
            page.goto(f"{address}#{view}" if view else address)
            page.wait_for_selector("#app")
            yield page
        finally:
            assert not faults
