"""Times the pages that links lead to, without their scripts or styles."""

import html
import re
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import cache
from urllib.parse import parse_qs, urlsplit

import httpx
from litestar import Litestar

from benchmarks.timing import LONGEST_SECONDS, Time, Times, Untimed, repeated
from edge.web.repos import _REPO_PAGES
from edge.web.routes import web_router
from tests.catalogue.furnished import Furnished
from tests.support.addresses import ALWAYS, NOT_PAGES, OF_A_PROJECT

# Of a list, so many views are enough to reach what is closed or archived.
FILTERED = 5

_BULK = re.compile("/-/archive/|/export")
_NAMED_REPO = re.compile(r"/repos/(?!-/).+?(?=/-/|$)")


class Browser:
    def __init__(self, org: Furnished) -> None:
        self.org, self.home = org, f"/{org.owner.org_name}"
        self.http = httpx.Client(
            base_url=org.owner.server.url,
            follow_redirects=True,
            timeout=LONGEST_SECONDS,
            trust_env=False,
        )
        self.sign_in()

    def sign_in(self) -> None:
        self.http.get(self.org.owner.sign_in_link()).raise_for_status()

    def shape_of(self, address: str) -> str:
        """Every name that the samples make has a digit in it, but for some people's."""
        path = _NAMED_REPO.sub("/repos/*", urlsplit(address).path.removeprefix(self.home))
        path = re.sub(r"(/-/(?:files|raw|blame|edit|new|delete|commits|compare))/.+", r"\1/*", path)
        return re.sub(r"/[^/]*[\d@][^/]*|(?<=/people)/.+", "/*", path) or "/"

    def view_of(self, address: str) -> str:
        """A list's filters combine in thousands of ways, which count as one."""
        names = list(parse_qs(urlsplit(address).query))
        return "?".join([self.shape_of(address), *(names if len(names) < 2 else ["*"])])

    def crawl(
        self, most: int, unlinked: Sequence[str] = ()
    ) -> Iterator[tuple[httpx.Response, float]]:
        """Up to so many pages of each shape, with the milliseconds that each took."""
        org = self.org
        listed = [f"~/chat/{org.room}", f"~/issues/{org.key}", *ALWAYS, *OF_A_PROJECT, *unlinked]
        waiting = deque(
            address.replace("~", self.home)
            .replace("DEMO", org.project)
            .replace("demo-shop", org.repo)
            for address in sorted(listed, key=lambda address: "demo-shop" not in address)
        )
        seen, counts = set(waiting), Counter[str]()
        while waiting:
            address = waiting.popleft()
            shape = self.view_of(address)
            counts[shape] += 1
            if counts[shape] > (min(most, FILTERED) if "?" in shape else most):
                continue
            started = time.perf_counter()
            page = self.http.get(address)
            taken = (time.perf_counter() - started) * 1000
            assert not page.is_server_error, f"{address} answered {page.status_code}"
            if "text/html" in page.headers["content-type"]:
                yield page, taken
                links = map(
                    html.unescape,
                    re.findall(
                        rf'href="(?:{org.owner.server.url})?({self.home}/[^"#]*)', page.text
                    ),
                )
                new = [
                    one for one in dict.fromkeys(links) if one not in seen and not _BULK.search(one)
                ]
                seen.update(new)
                waiting += new


@cache
def _app() -> Litestar:
    return Litestar([web_router()], openapi_config=None, logging_config=None)


def route_of(address: str, method: str) -> str:
    """One route leads to all of a repository's pages, so those are told apart."""
    path = urlsplit(address).path
    if _NAMED_REPO.search(path):
        return "/{org}/repos/{repo}/-/" + path.partition("/-/")[2].partition("/")[0]
    return _app().asgi_router.handle_routing(path, method)[-1]


def routes_but(reached: set[str], method: str) -> list[str]:
    routes = {route.path_format for route in _app().routes if method in route.methods}
    routes |= {f"/{{org}}/repos/{{repo}}/-/{view}" for view, one in _REPO_PAGES if one == method}
    return sorted(routes - {"/{org}/repos/{rest}", *reached})


def pages(org: Furnished) -> Times:
    browser, reached = Browser(org), " ".join(NOT_PAGES.values()).replace("~", "/org").split()
    timed: Times = {}
    for page, first in browser.crawl(1):
        reached.append(address := str(page.url))
        name = browser.view_of(address)
        if not page.is_success:
            timed[name] = Untimed(f"it answered {page.status_code}")
        elif name not in timed:
            again = repeated(lambda page=page: browser.http.get(page.url).raise_for_status())
            timed[name] = Time(first, again.usual)
    routes = {route_of(address, "GET") for address in reached}
    return timed | dict.fromkeys(routes_but(routes, "GET"), Untimed("no link led to one"))
