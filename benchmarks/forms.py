"""Fills in and sends each kind of form that the pages have, and times it until the next page."""

import html
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from litestar.handlers import HTTPRouteHandler

from benchmarks.html_forms import Control, Submission, submissions_in
from benchmarks.interfaces import COMMANDS
from benchmarks.pages import TERMINAL_SECRET, Browser, route_of, routes_but
from benchmarks.timing import Time, Times, Untimed, each
from domain.discovery import declared_in, modules_in
from domain.logins.model import COLLECT_PATH
from domain.operations import Command
from edge.web.repos import _REPO_PAGES
from tests.catalogue.furnished import Furnished
from tests.support.people import new_ssh_public_key

PAGES_OF_A_SHAPE = 60
# Of the forms of one kind on a page.
TRIES = 10
# These take away what other forms need, so they are sent last.
_ENDING = re.compile(
    "/settings|/gates|archive|delete|remove|revoke|uninstall|retire|disable|erase|dismiss| end$"
    "|rotate"
)


class Forms:
    def __init__(self, org: Furnished) -> None:
        self._org, self._browser = org, Browser(org)
        self.timed: Times = {}
        # The route and the action of each that was accepted.
        self.sent: set[tuple[str, str]] = set()

    def send_new_kinds(self, also_ending: bool) -> None:
        places = defaultdict[str, list[str]](list)
        for page, _ in self._browser.crawl(PAGES_OF_A_SHAPE):
            for kind in {self._kind_of(form) for form in submissions_in(page.text, str(page.url))}:
                places[kind].append(str(page.url))
        new = [kind for kind in places if not isinstance(self.timed.get(kind), Time)]
        ending = sorted(filter(_ENDING.search, new))
        # Settings can end the most, and a replay keeps a core busy.
        ending.sort(key=lambda kind: ("replay" in kind, "/settings" in kind))
        # What the samples share is found first and is the largest. Spare things are ended instead.
        self.timed |= each(sorted({*new} - {*ending}), lambda one: self._time(one, places[one]))
        if also_ending:
            self.timed |= each(ending, lambda one: self._time(one, places[one][::-1]))

    def send_those_of_scripts(self) -> None:
        org, home = self._org, self._browser.home
        csrf = re.findall(r'name="csrf" value="(\w+)"', self._browser.http.get(home).text)[0]
        requests: dict[str, dict[str, Any]] = {
            "/preview": {"data": {"csrf": csrf, "body": f"**See** {org.key}"}},
            "/issues/import/plan": {"json": org.sample("issues.plan_import")},
            "/issues/import/batch": {"json": org.sample("issues.import")},
            COLLECT_PATH: {"json": {"secret": TERMINAL_SECRET}},
        }
        self.timed |= each(
            requests,
            lambda path: self._post(
                path if path == COLLECT_PATH else home + path,
                "",
                headers={"X-CSRF": csrf},
                **requests[path],
            ),
        )

    def _kind_of(self, form: Submission) -> str:
        """Where it names no action, its page tells it from others by the fields that it has."""
        names = {re.split(r"[.-]", control.name)[0] for control in form.controls}
        fields = ",".join(sorted(names - {"csrf", "idempotency_key", "shown", ""})[:3])
        return f"{self._browser.shape_of(form.address)} {form.value_of('action') or fields}".strip()

    def _time(self, kind: str, addresses: list[str]) -> Time:
        cause = Untimed("it had gone from its page")
        for address in addresses:
            page = self._browser.http.get(address)
            on_page = submissions_in(page.text, address)
            for form in [one for one in on_page if self._kind_of(one) == kind][:TRIES]:
                try:
                    return self._send(form)
                except Untimed as refusal:
                    cause = refusal
        raise cause

    def _send(self, form: Submission) -> Time:
        typed = ((control.name, self._typed(form, control)) for control in form.controls)
        fields = {name: value for name, value in typed if name and value is not None}
        # Of a list of tick boxes, the first.
        boxes = (
            one for one in form.controls if one.kind == "checkbox" and re.search("[.-]", one.name)
        )
        if box := next(boxes, None):
            fields[box.name] = box.value or "on"
        files = {one.name: ("note.txt", b"A note") for one in form.controls if one.kind == "file"}
        taken = self._post(form.address, form.value_of("action"), data=fields, files=files)
        # It may have signed out, or in as someone else.
        if "/settings" in form.address or self._browser.home not in form.address:
            self._browser.sign_in()
        return taken

    def _post(self, address: str, action: str, **request: Any) -> Time:
        started = time.perf_counter()
        answer = self._browser.http.post(address, **request)
        taken = (time.perf_counter() - started) * 1000
        said = re.search(r'role="alert">([^<]+)', answer.text)
        is_turned_away = answer.url.path == "/sign-in" and not address.endswith("/sign-out")
        if said or is_turned_away or not answer.is_success:
            raise Untimed(
                html.unescape(said[1]) if said else f"{answer.status_code} {answer.url.path}"
            )
        self.sent.add((route_of(address, "POST"), action))
        return Time(taken, taken)

    def _typed(self, form: Submission, control: Control) -> str | None:
        given = control.attributes
        if control.kind in ("checkbox", "radio"):
            return given.get("value", "on") if "checked" in given else None
        if control.kind == "file":
            return None
        if control.name == "body" and control.kind != "hidden":
            return f"{control.value}\n{self._org.text('forms')}"
        is_needed = "required" in given or control.kind == "password" or control.name == "cron"
        return self._new_value(form, control) if is_needed and not control.value else control.value

    def _new_value(self, form: Submission, control: Control) -> str:
        org = self._org
        by_kind = {"number": "1", "date": "2030-12-24", "password": "a made-up phrase to sign in"}
        by_name = {
            "url": f"{org.url}/{org.unique('outside')}",
            "prefix": org.unique("F"),
            "target": org.key,
            "public_key": new_ssh_public_key(),
            "typed": form.value_of("scope"),
            "confirm": form.address.partition("/repos/")[2].partition("/-/")[0],
            "organisation": org.owner.org_name,
            "token": org.owner.token,
            "name": org.owner.name if "/sign-in" in form.address else None,
            "cron": "0 0 29 2 *",
        }
        choice = next(filter(None, control.options), None)
        return by_name.get(control.name) or by_kind.get(control.kind) or choice or org.text("forms")


def _declared_actions() -> Iterator[tuple[set[str], str]]:
    """Each name in a module's table of commands, with the routes of that module's pages."""
    for module in modules_in("edge.web"):
        paths = (path for one in declared_in([module], HTTPRouteHandler) for path in one.paths)
        routes = {re.sub(r":\w+", "", path) for path in paths} | {
            route_of(f"/org/repos/repo/-/{view}", method)
            for (view, method), build in _REPO_PAGES.items()
            if build.__module__ == module.__name__
        }
        for name, table in vars(module).items():
            if name.endswith(("_ACTIONS", "_CHANGES")):
                yield from ((routes, one) for one in table if isinstance(table[one], Command))


def forms(org: Furnished) -> Times:
    # Whatever a command needs, such as a gate that waits, puts that command's form on a page.
    for name in COMMANDS:
        org.sample(name)
    sender = Forms(org)
    sender.send_new_kinds(also_ending=False)
    sender.send_those_of_scripts()
    # Sending one form can bring another to light, such as the one that undoes it.
    for _ in range(2):
        sender.send_new_kinds(also_ending=True)
    unsent = routes_but({route for route, _ in sender.sent}, "POST") + [
        f"{min(routes)} {action}"
        for routes, action in _declared_actions()
        if not any((route, action) in sender.sent for route in routes)
    ]
    return sender.timed | dict.fromkeys(unsent, Untimed("no such form was accepted"))
