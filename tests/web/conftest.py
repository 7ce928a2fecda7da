import shutil

import pytest
from playwright.sync_api import Keyboard, Locator, expect, sync_playwright

from segue import Runtime
from tests.support import drop_in, write
from tests.web.support import CHROMIUM_FLAGS, TOOLS, served

PATIENCE = 60_000
PAINTED = "() => performance.getEntriesByType('paint').length"


@pytest.fixture
def site(request, project):
    """The page of a project with `TOOLS` and a draft. A test may ask for `store` as well."""
    if "store" in request.fixturenames:
        request.getfixturevalue("store")
    drop_in(TOOLS)
    write("draft.md", "We pay 400 euros.\n")
    with Runtime(project) as runtime, served(runtime) as site:
        yield site


@pytest.fixture
def asked(site):
    """A turn that waits for an approval."""
    return site.runtime.call("send", {"draft": "draft.md", "to": "ana"}).id


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


def wait_for_scripts(page, monkeypatch):
    """Playwright acts as soon as the markup is there, which may be before the scripts listen.

    Chromium may also drop a key that comes before the page is first painted.
    """

    def patient(action):
        def act(target, *args, **options):
            if isinstance(target, Locator):
                target.wait_for(state="attached")
            tab = getattr(target, "page", page)
            tab.wait_for_load_state()
            tab.wait_for_function(PAINTED)
            return action(target, *args, **options)

        return act

    for name in ("check", "click", "dblclick", "fill", "focus", "press", "select_option"):
        monkeypatch.setattr(Locator, name, patient(getattr(Locator, name)))
    for name in ("press", "type"):
        monkeypatch.setattr(Keyboard, name, patient(getattr(Keyboard, name)))


@pytest.fixture
def page(browser, site, monkeypatch):
    """A tab that holds the token. A script's error, or a request to elsewhere, fails the test."""
    name, _, value = site.cookie.partition("=")
    faults = []
    with browser.new_context(base_url=site.origin) as context:
        context.set_default_timeout(PATIENCE)
        context.add_cookies([{"name": name, "value": value, "url": site.origin}])
        page = context.new_page()
        wait_for_scripts(page, monkeypatch)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda it: it.url.startswith(site.origin) or faults.append(it.url))
        yield page
    assert faults == []
