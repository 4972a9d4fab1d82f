"""The SDK's own client over both transports, and the wire beneath it."""

import asyncio
import json
import subprocess
import sys
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest

from client.api import Client
from client.mcp_agent import AgentRun
from domain.agents.run_operations import StartRun
from edge.mcp.passes import digest
from tests.support.agents import Agent, over_http, over_stdio
from tests.support.server import MYELIN, run_async


# The tests of workspaces speak the current version over both transports.
@pytest.mark.parametrize(
    ("transport", "mode"), [("stdio", "legacy"), ("http", "legacy"), ("http", "auto")]
)
def test_the_sdks_client_reads_writes_and_merges_once(server, team, transport, mode):
    pull = team.propose("feature")
    agent = Agent(team.author, "issues.create", "issues.view", "git.merge")
    merge = {"repo": "app", "number": 1, "idempotency_key": "merge"}

    async def work():
        if transport == "stdio":
            connection = over_stdio(agent, mode=mode)
        else:
            connection = over_http(server, agent.run().token, mode)
        async with connection as client:
            assert (client.protocol_version == "2026-07-28") == (mode == "auto")
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["git_merge", "issues_create", "issues_view"]
            filed = await client.call_tool("issues_create", {"project": "DX", "title": "Über"})
            seen = await client.call_tool("issues.view", {"key": filed.structured_content["ref"]})
            assert json.loads(seen.content[0].text)["title"] == "Über"
            other = await client.call_tool("issues_list")
            assert (other.is_error, other.structured_content["error"]["code"]) == (
                True,
                "forbidden",
            )

            gate = (await client.call_tool("git_merge", merge)).structured_content["gate"]
            assert pull.view()["state"] == "open"
            team.reviewer.post(f"/gates/{gate}/approve")
            repeats = await asyncio.gather(
                *(client.call_tool("git_merge", merge) for _ in range(3))
            )
            assert {each.structured_content["merge_commit"] for each in repeats} == {team.main()}

            team.admin.call("DELETE", "/projects/DX/members/author")
            assert (await client.call_tool("issues_view", {"key": "DX-1"})).is_error
            if transport == "stdio":
                team.author.post(f"{agent.path}/suspend")
                team.author.post(f"{agent.path}/resume")
                ended = await client.call_tool("issues_view", {"key": "DX-1"})
                assert "the agent was suspended" in ended.content[0].text

    run_async(work())
    if transport == "stdio":
        assert agent.runs()[0]["status"] == "stopped"


def test_an_edge_loads_none_of_the_sdk_until_it_is_asked():
    build = "import sys, edge.app as a; a._App([a.mcp, a.web_router()], openapi_config=None)"
    check = "print([name for name in ('mcp', 'pydantic') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", f"{build}; {check}"], text=True) == "[]\n"


def test_stdio_carries_no_bearer_and_a_signal_closes_the_run(server, ana):
    agent = Agent(ana, "projects.list")
    hello = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    messages = (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "projects_list"}},
    )
    with subprocess.Popen(
        [MYELIN, "mcp", "serve", "--as", agent.id],
        env=server.environment | {"MYELIN_EDGE": server.url, "MYELIN_TOKEN": ana.token},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as bridge:
        bridge.stdin.writelines(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)
        bridge.stdin.flush()
        lines = [bridge.stdout.readline() for _ in range(2)]
        bridge.terminate()
        assert (bridge.wait(20), bridge.stderr.read()) == (0, "")
    assert json.loads(lines[0])["result"]["protocolVersion"] == "2024-11-05"
    assert "Developer experience" in lines[1]
    assert not any(prefix in "".join(lines) for prefix in ("myr_", "myl_"))
    assert agent.runs()[0]["reason"] == "its client disconnected"


def test_the_bridge_renews_a_token_that_has_run_out(server, ana):
    run = AgentRun(Client(server.url, ana.token), StartRun(Agent(ana, "projects.list").id))
    run._token = "myr_expired"
    assert run_async(run.call("projects.list", {})).status == "done"


def test_http_takes_only_a_runs_token_and_from_no_other_site(server, ana):
    run, ping = Agent(ana).run(), {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    accept = {"Accept": "application/json, text/event-stream"}
    assert run.bearer.http.post("/mcp", json=ping, headers=accept).json()["result"] == {}
    assert "person's token" in ana.http.post("/mcp", json=ping, headers=accept).text
    foreign = accept | {"Origin": "https://example.org"}
    assert run.bearer.http.post("/mcp", json=ping, headers=foreign).status_code == 403
    ana.post(f"{run.agent.path}/suspend")
    ended = run.bearer.http.post("/mcp", json=ping, headers=accept)
    assert (ended.status_code, "resource_metadata" in ended.headers["WWW-Authenticate"]) == (
        401,
        True,
    )


def consent(agent, address):
    """Answers the consent page as the agent's human. Returns where the browser is then sent."""
    page = agent.human.http.post(address, data={"action": "connect", "agent": agent.id})
    return page.text.split('class="button" href="')[1].split('"')[0].replace("&amp;", "&")


def test_the_sdks_client_signs_in_through_the_browser(server, ana):
    from mcp.client.oauth import BrowserAuth

    agent = Agent(ana, "projects.list")

    def browse(url):
        with httpx.Client(trust_env=False) as browser:
            browser.get(consent(agent, browser.get(url).headers["location"]))

    async def work():
        visits = []

        async def open_url(url):
            visits.append(asyncio.create_task(asyncio.to_thread(browse, url)))

        async with over_http(server, auth=BrowserAuth("Test", open_url=open_url)) as client:
            listed = await client.call_tool("projects_list")
        await asyncio.gather(*visits)
        return listed.structured_content["items"][0]["prefix"]

    assert run_async(work()) == "DX"
    assert [run["status"] for run in agent.runs()] == ["running"]


def test_a_code_and_each_refresh_token_work_once(server, ana):
    agent, back, verifier = Agent(ana, "projects.list"), "http://127.0.0.1:23999/back", "v" * 50
    stranger = httpx.Client(base_url=server.url, trust_env=False)
    for unsafe in ("javascript:alert(1)", "http://example.org/back"):
        assert stranger.post("/mcp/register", json={"redirect_uris": [unsafe]}).status_code == 400
    client = stranger.post("/mcp/register", json={"redirect_uris": [back]}).json()["client_id"]
    asked = {
        "client_id": client,
        "redirect_uri": back,
        "response_type": "code",
        "code_challenge": digest(verifier),
        "code_challenge_method": "S256",
    }
    elsewhere = asked | {"redirect_uri": "https://example.org/back"}
    assert ana.http.get("/mcp/authorize", params=elsewhere).status_code == 422
    code = dict(parse_qsl(urlsplit(consent(agent, f"/mcp/authorize?{urlencode(asked)}")).query))[
        "code"
    ]

    def redeem(proof):
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": proof}
        return stranger.post("/mcp/token", data=fields | {"client_id": client}).json()

    def refresh(tokens):
        fields = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return stranger.post("/mcp/token", data=fields | {"client_id": client}).json()

    assert redeem("wrong")["error"] == "invalid_grant"
    first = redeem(verifier)
    assert (first["expires_in"], redeem(verifier)["error"]) == (60, "invalid_grant")
    third = refresh(refresh(first))
    bearer = ana.holding(third["access_token"])
    assert len(bearer.get("/tools")["items"]) == 1
    assert refresh(first)["error"] == refresh(third)["error"] == "invalid_grant"
    assert bearer.request("GET", "/tools").status_code == 401
