"""Every page opens, satisfies axe and fits its window.

Each is seen in one of four looks. With TEST_SCREENSHOTS=FOLDER it is seen in all four, also while
it is empty and in its other states, and a picture of each is saved there.
"""

import os
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from litestar import Litestar

from edge.web.pulls.pull import _PARTS
from edge.web.repos import _REPO_PAGES
from edge.web.routes import web_router
from tests.support import axe
from tests.support.addresses import ALWAYS, MISSING, NOT_PAGES, OF_A_PROJECT, OF_THINGS, VARIANTS
from tests.support.automations import end_runs
from tests.support.models import Provider
from tests.support.page_content import furnish
from tests.support.people import Organisation
from tests.support.receivers import Receiver
from tests.support.workers import Workers

SCREENSHOTS = os.environ.get("TEST_SCREENSHOTS")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
LOOKS = [("light", DESKTOP), ("dark", PHONE), ("dark", DESKTOP), ("light", PHONE)]
PAGES = ALWAYS + OF_A_PROJECT + OF_THINGS + MISSING

OVERFLOWS = """() => {
    const { scrollWidth, clientWidth } = document.documentElement;
    const faults = scrollWidth > clientWidth ? [`it is ${scrollWidth} px wide`] : [];
    for (const menu of document.querySelectorAll("details.menu:not([open])")) {
        menu.open = true;
        const { left, right } = menu.lastElementChild.getBoundingClientRect();
        if (left < 0 || right > clientWidth) faults.push(`the menu ${menu.innerText} is cut off`);
        menu.open = false;
    }
    return faults;
}"""

in_full = pytest.mark.skipif(not SCREENSHOTS, reason="set TEST_SCREENSHOTS to a folder")


class Visitor:
    def __init__(self, browser, org, state, names):
        self.org, self.state, self.names = org, state, names
        self.page, self.faults = browser.new_context().new_page(), []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._note)
        axe.install(self.page)
        self.page.goto(org.admin.sign_in_link())

    def _note(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def check(self, address, looks=LOOKS):
        self.faults.clear()
        path = address.format_map(self.names).replace("~", f"/{self.org.name}", 1)
        response = self.page.goto(self.org.server.url + path)
        assert response.status == (404 if address in MISSING else 200)
        for scheme, size in looks:
            self.page.set_viewport_size(size)
            self.page.emulate_media(color_scheme=scheme)
            look = f"{scheme}-{size['width']}"
            found = axe.violations(self.page) + self.page.evaluate(OVERFLOWS)
            self.faults += [f"{look}: {fault}" for fault in found]
            if SCREENSHOTS:
                name = re.sub(r"\W+", "-", address).strip("-") or "home"
                picture = Path(SCREENSHOTS, self.state, f"{name}.{look}.png")
                self.page.screenshot(path=picture, full_page=True)
        if SCREENSHOTS:
            self.page.evaluate("document.querySelectorAll('details').forEach((d) => d.open = true)")
            self.faults += [f"unfolded: {fault}" for fault in axe.violations(self.page)]
        assert not self.faults, "\n".join(self.faults)


@pytest.fixture(scope="module")
def furnished(server, browser):
    org = Organisation(server, project=False)
    with Provider() as provider, Receiver() as outside:
        workers = Workers(server, provider)
        try:
            names = furnish(org, provider, workers, outside.url)
        finally:
            workers.stop()
            provider.shutdown()
        visitor = Visitor(browser, org, "furnished", names)
        yield visitor
    visitor.page.context.close()
    end_runs(org)


@pytest.fixture(scope="module")
def new(server, browser):
    visitor = Visitor(browser, Organisation(server, project=False), "new", {})
    yield visitor
    visitor.page.context.close()


@pytest.fixture(scope="module")
def begun(server, browser):
    org = Organisation(server, project=False)
    org.admin.post("/projects", name="Demo shop", prefix="DEMO")
    org.admin.post("/projects/DEMO/repos", name="demo-shop")
    visitor = Visitor(browser, org, "begun", {})
    yield visitor
    visitor.page.context.close()


def test_no_page_is_left_out():
    app = Litestar([web_router()], openapi_config=None, logging_config=None)
    listed = ALWAYS + OF_A_PROJECT + OF_THINGS + " ".join(NOT_PAGES.values()).split()
    addresses = (each.format_map(defaultdict(lambda: "x")).replace("~", "/org") for each in listed)
    paths = [urlsplit(address).path for address in addresses]

    reached = {app.asgi_router.handle_routing(path, "GET")[-1] for path in paths}
    assert {route.path_format for route in app.routes if "GET" in route.methods} == reached
    # One route leads to all of a repository's pages, and one of those to a pull request's.
    inside = [path.partition("/-/")[2].split("/") for path in paths if "/repos/" in path]
    assert {view for view, method in _REPO_PAGES if method == "GET"} <= {each[0] for each in inside}
    assert set(_PARTS) == {"".join(each[2:]) for each in inside if each[:2] == ["pulls", "1"]}


@pytest.mark.parametrize(
    "address",
    [pytest.param(one, marks=[pytest.mark.slow] if n % 3 else []) for n, one in enumerate(PAGES)],
)
def test_a_page(furnished, address):
    furnished.check(address, LOOKS if SCREENSHOTS else [LOOKS[PAGES.index(address) % len(LOOKS)]])


@in_full
@pytest.mark.parametrize("address", VARIANTS)
def test_a_page_in_another_state(furnished, address):
    furnished.check(address)


@in_full
@pytest.mark.parametrize("address", ALWAYS)
def test_a_page_of_a_new_organisation(new, address):
    new.check(address)


@in_full
@pytest.mark.parametrize("address", OF_A_PROJECT)
def test_a_page_of_a_new_project(begun, address):
    begun.check(address)
