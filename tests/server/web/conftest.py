"""The page of a service in this process, by plain HTTP or in a real Chromium."""

import os
import re
import shutil
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from covey.hosts.claude_code.host import CLAUDE_CODE
from covey.model import Caller
from covey.server.web.loopback import Pages
from covey.server.web.request import Laptop
from tests.support.conversation import Machine

_IN_CI = bool(os.environ.get("CI"))
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def laptop(home, project, no_model):
    with closing(Machine(home, project)) as laptop:
        yield laptop


@pytest.fixture
def url(laptop):
    caller = Caller(folder=str(laptop.project), person="ada")
    return laptop.service.singleton(Pages).open(caller, Laptop(CLAUDE_CODE, lambda ctx: []))


@pytest.fixture
def site(url):
    """A client that has signed in. `site.csrf` is what its forms carry."""
    with httpx.Client(base_url=url.partition("?")[0], follow_redirects=True, timeout=30) as site:
        site.get(url)
        site.csrf = re.search(r'name="csrf" value="(\w+)"', site.get("/try").text)[1]
        yield site


# Not for the session: while Playwright runs, no other test in the process can use asyncio.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    # The shell is the same engine without the browser's own windows, which cost more than a test.
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        (pytest.fail if _IN_CI else pytest.skip)("install chromium-headless-shell or chromium")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET, env=env)


@pytest.fixture
def tab(browser):
    """A blank tab. A script's error, or anything that the security policy blocks, fails a test."""
    faults = []
    with browser.new_context(ignore_https_errors=True) as context:
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("dialog", faults.append)
        tab.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield tab
    assert faults == []


@pytest.fixture
def page(tab, url):
    tab.goto(url)
    return tab
