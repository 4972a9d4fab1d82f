"""The page on which a person lets an MCP client run as one of their agents."""

import time
from urllib.parse import urlencode, urlsplit

from litestar import route

from domain.agents.operations import LIST_AGENTS
from domain.agents.run_operations import START_RUN
from domain.errors import Invalid, Refusal, Unauthenticated
from edge.mcp import passes
from edge.mcp.oauth import CONSENT_PATH, MCP_PATH
from edge.mcp.passes import ClientId, Code, RefreshToken
from edge.requests import HttpRequest, core_of
from edge.web.visit import Page, Visit, ask_to_sign_in, begin_visit

_PARAMETERS = ("client_id", "redirect_uri", "response_type", "state", "resource")


@route(CONSENT_PATH, http_method=["GET", "POST"])
async def consent(request: HttpRequest) -> Page:
    try:
        visit = await begin_visit(request)
    except Unauthenticated:
        return ask_to_sign_in(request)
    try:
        return await _consent(visit)
    except Refusal as refusal:
        return visit.render("refused.html", refusal)


def _checked(visit: Visit, asked: dict[str, str]) -> tuple[ClientId, str]:
    """A faulty request is shown here, so that no link bounces a browser to an address unasked."""
    client = passes.read_pass(core_of(visit.request), ClientId, asked.get("client_id", ""))
    if client is None:
        raise Invalid("This MCP client is not registered here; have it connect afresh")
    address = asked.get("redirect_uri", client.redirect_uris[0])
    if not client.leads_to(address):
        raise Invalid("This MCP client has not registered the address that it wants to return to")
    method = (asked.get("response_type"), asked.get("code_challenge_method"))
    if method != ("code", "S256") or len(asked.get("code_challenge", "")) != 43:
        raise Invalid("An MCP client must ask for a code, with PKCE and S256")
    own = visit.session.base_url + MCP_PATH
    if asked.get("resource", own).rstrip("/").lower() != own.lower():
        raise Invalid(f"This MCP client is asking for another server than {own}")
    return client, address


async def _consent(visit: Visit) -> Page:
    asked = visit.asked(*_PARAMETERS, "code_challenge", "code_challenge_method")
    client, address = _checked(visit, asked)
    if visit.request.method == "GET":
        agents = (await visit.query(LIST_AGENTS, limit=1000)).items
        parts = urlsplit(address)
        place = parts.netloc if parts.scheme == "https" else "a program on this computer"
        return visit.render(
            "agents/consent.html",
            client=client.name,
            place=place,
            agents=[one for one in agents if (one.runtime, one.status) == ("external", "active")],
        )

    answer = {"error": "access_denied"}
    if visit.form.get("action") == "connect":
        run = await visit.execute(START_RUN, **visit.posted("agent"))
        grant = RefreshToken(visit.session.org, run.id, 0, passes.digest(asked["client_id"]))
        code = Code(grant, asked["code_challenge"], address, time.time() + passes.CODE_SECONDS)
        answer = {"code": passes.write_pass(core_of(visit.request), code)}
    query = urlencode(answer | visit.asked("state") | {"iss": visit.session.base_url})
    # The content security policy lets no form's redirect leave this server.
    return visit.render(
        "agents/leaving.html", url=f"{address}{'&' if '?' in address else '?'}{query}"
    )
