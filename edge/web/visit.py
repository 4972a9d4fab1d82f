"""What every signed-in page is built with. Pages call the same operations as the API."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from litestar import Response
from litestar.handlers import HTTPRouteHandler
from litestar.types import Method

from commands.session import Session
from domain.errors import Forbidden, NotFound, RateLimited, Refusal, Unauthenticated, Unavailable
from domain.inputs import MAX_LIMIT, parse_input
from domain.operations import Command, Item, Output, Query
from domain.operations import Page as Listing
from domain.roles import Capability
from edge.requests import HttpRequest, core_of, path_parameter, presented_token, sign_in
from edge.strangers import anonymous_session
from edge.web import templating
from edge.web.csrf import MAX_FORM_BYTES, check_csrf, csrf_token, read_form
from edge.web.fences import with_coloured_fences
from edge.web.live_links import with_live_links

SESSION_COOKIE = "myelin_session"

_UNSHOWN = re.compile("csrf|idempotency_key|password|secret|token|^(action|value)$")

Page = Response[Any]


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    session: Session
    form: dict[str, str]
    csrf: str

    @property
    def root(self) -> str:
        return f"/{self.session.access.organisation.name}"

    def path(self, name: str) -> str:
        return path_parameter(self.request, name)

    def asked(self, *names: str) -> dict[str, str]:
        """Those of the named query parameters that have a value."""
        given = self.request.query_params
        return {name: given[name] for name in names if given.get(name)}

    def posted(self, *names: str) -> dict[str, str]:
        return {name: self.form[name] for name in names if name in self.form}

    def may(self, capability: Capability, project: str | None = None) -> bool:
        """Only for choosing which controls to show; the operation checks for itself."""
        access = self.session.access
        return access.may(
            capability, access.find_project(project) if project else access.organisation
        )

    def answers_for(self, author: str) -> bool:
        """Whether that is the name of the visitor or of one of their agents. Only for controls."""
        name = self.session.access.person.name
        return author == name or author.endswith(f" (agent for {name})")

    async def query(self, query: Query[Any, Any, Output], /, **fields: object) -> Output:
        request = parse_input(query.input, fields)
        return await core_of(self.request).query(self.session, query, request)

    async def every(self, query: Query[Any, Any, Listing[Item]], /, **fields: object) -> list[Item]:
        """The items of all its pages."""
        items: list[Item] = []
        cursor = None
        while True:
            part = await self.query(query, **fields, limit=MAX_LIMIT, cursor=cursor)
            items += part.items
            if not (cursor := part.next_cursor):
                return items

    async def execute(self, command: Command[Any, Any, Output], /, **fields: object) -> Output:
        """Under the key that the form was given when it was shown, so resending it is safe."""
        request, key = parse_input(command.input, fields), self.form.get("idempotency_key")
        return await core_of(self.request).execute(self.session, command, request, key)

    def step(self, name: str) -> "Visit":
        """For a form that runs more than one command, each of which needs a key of its own."""
        key = self.form.get("idempotency_key")
        return replace(self, form=self.form | {"idempotency_key": f"{key} {name}"}) if key else self

    def render(self, template: str, refusal: Refusal | None = None, **context: object) -> Page:
        """With a refusal, shows a form again with its cause and all that was typed."""
        access = self.session.access
        return templating.render(
            template,
            refusal.status if refusal else 200,
            visit=self,
            root=self.root,
            organisation=access.organisation,
            me=None if access.is_anonymous else access.person,
            my_projects=sorted(access.visible_projects(), key=lambda project: project.name.lower()),
            form=self.form,
            refusal=refusal,
            **context,
        )

    def redirect(self, path: str) -> Page:
        return templating.redirect(self.root + path)


Build = Callable[[Visit], Awaitable[Page]]


async def begin_visit(request: HttpRequest) -> Visit:
    bearer = presented_token(request)
    token = bearer or request.cookies.get(SESSION_COOKIE, "")
    session = await sign_in(request, token)
    if session.access.is_project_key:
        raise Forbidden("A project key is for the API alone")
    form = await read_form(request) if request.method == "POST" else {}
    # A browser attaches a cookie by itself, but never a bearer token.
    if request.method == "POST" and not bearer:
        check_csrf(form, token)
    return Visit(request, session, form, csrf_token(token))


def ask_to_sign_in(request: HttpRequest) -> Page:
    address = request.scope["raw_path"] + b"?" + request.scope["query_string"]
    wanted = address.decode("latin-1").removesuffix("?")
    query = urlencode({"next": wanted}) if request.method == "GET" and wanted != "/" else ""
    return templating.redirect(f"/sign-in?{query}".removesuffix("?"))


def _worth_keeping(form: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in form.items() if text and not _UNSHOWN.search(name)}


async def _typed_in(request: HttpRequest) -> dict[str, str]:
    return _worth_keeping(await read_form(request)) if request.method == "POST" else {}


async def _keep_what_was_typed(request: HttpRequest) -> Page | None:
    typed = await _typed_in(request)
    return templating.render("signed_out.html", 401, typed=typed) if typed else None


async def _built(build: Build, visit: Visit) -> Page:
    shown = await build(visit)
    if shown.media_type == "text/html" and isinstance(shown.content, bytes):
        shown.content = await with_live_links(visit.session, shown.content)
        shown.content = await with_coloured_fences(shown.content)
    return shown


async def _as_a_stranger(request: HttpRequest, build: Build) -> Page | None:
    """The page as someone outside its organisation sees it, if they can see it at all."""
    session = await anonymous_session(request)
    if session is None or request.method != "GET":
        return None
    try:
        return await _built(build, Visit(request, session, {}, ""))
    except (NotFound, Forbidden):
        return None


def page(
    path: str, *methods: Method, public: bool = False, max_bytes: int = MAX_FORM_BYTES
) -> Callable[[Build], HTTPRouteHandler]:
    """A page at `/ORG` and then the path. A `public` one is also tried for strangers."""

    def declare(build: Build) -> HTTPRouteHandler:
        async def handle(request: HttpRequest) -> Page:
            try:
                visit = await begin_visit(request)
            except (Unavailable, RateLimited):
                request.state.typed = await _typed_in(request)
                raise
            except Unauthenticated:
                if presented_token(request):
                    raise
                shown = await _as_a_stranger(request, build) if public else None
                return shown or await _keep_what_was_typed(request) or ask_to_sign_in(request)
            # For whichever page tells of a failure.
            request.state.typed = typed = _worth_keeping(visit.form)
            try:
                if visit.path("org").lower() == visit.session.access.organisation.name:
                    return await _built(build, visit)
                if public and (shown := await _as_a_stranger(request, build)):
                    return shown
                raise NotFound("There is nothing at this address")
            except Refusal as refusal:
                return visit.render("refused.html", refusal, typed=typed)

        return HTTPRouteHandler(
            "/{org:str}" + path, http_method=methods or ("GET",), request_max_body_size=max_bytes
        )(handle)

    return declare
