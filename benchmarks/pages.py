"""Times the pages that links lead to, without their scripts or styles."""

import html
import re
import time
from collections import Counter, deque
from collections.abc import Iterator
from functools import cache
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx
from litestar import Litestar

from benchmarks.interfaces import SMALL_REPO
from benchmarks.timing import LONGEST_SECONDS, Time, Times, Untimed, repeated
from domain.logins.model import APPROVAL_PATH, challenge_of
from edge.web.repos import _REPO_PAGES
from edge.web.routes import web_router
from tests.catalogue.furnished import Furnished
from tests.support.addresses import ALWAYS, NOT_PAGES, OF_A_PROJECT, OF_THINGS

# So many of a list's views reach what is closed or archived, and pages of code are all alike.
FEW = 5

TERMINAL_SECRET = "0" * 64

_BULK = re.compile("/-/archive/|/export")
_CODE = re.compile("(/-/(?:files|raw|blame|edit|new|delete|commits?|compare|diff))/.+")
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
        """Every name that the samples make has a digit in it. The others are few."""
        path = _NAMED_REPO.sub("/repos/*", urlsplit(address).path.removeprefix(self.home))
        path = _CODE.sub(r"\1/*", path)
        return re.sub(r"/[^/]*[\d@][^/]*|(?<=/people)/.+|/DX|/desk", "/*", path) or "/"

    def view_of(self, address: str) -> str:
        """A list's filters combine in thousands of ways, which count as one."""
        names = list(parse_qs(urlsplit(address).query))
        return "?".join([self.shape_of(address), *(names if len(names) < 2 else ["*"])])

    def crawl(self, most: int) -> Iterator[tuple[httpx.Response, float]]:
        """Up to so many pages of each shape, with the milliseconds that each took."""
        org, waiting = self.org, deque(self._starts())
        seen, counts = set(waiting), Counter[str]()
        while waiting:
            address = waiting.popleft()
            shape = self.view_of(address)
            counts[shape] += 1
            if counts[shape] > (min(most, FEW) if "?" in shape or _CODE.search(address) else most):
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

    def _starts(self) -> list[str]:
        """The largest things come first, and then what no link leads to."""
        org = self.org
        client = self.http.post("/mcp/register", json={"redirect_uris": [f"{org.url}/back"]}).json()
        challenge = {"code_challenge": "c" * 43, "code_challenge_method": "S256"}
        consent = {"client_id": client["client_id"], "response_type": "code", **challenge}
        addresses = [
            f"~/chat/{org.room}",
            f"~/issues/{org.key}",
            *(address for address in OF_THINGS if address.endswith("/main/prices.py")),
            *OF_A_PROJECT,
            *ALWAYS,
            f"~/refs?ref={org.ref}",
            f"~/wedges/install?repo={SMALL_REPO}&path={org.wedge}",
            "/sign-in",
            urlsplit(org.do("accounts.invite")["link"]).path,
            f"/mcp/authorize?{urlencode(consent)}",
            f"{APPROVAL_PATH}?challenge={challenge_of(TERMINAL_SECRET)}&device=laptop",
        ]
        own = {"^~": self.home, "DEMO": org.project, "demo-shop": org.repo, "prices.py": org.path}
        for theirs, ours in own.items():
            addresses = [re.sub(theirs, ours, address) for address in addresses]
        return addresses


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
