"""An agent and its runs, driven through the API, and MCP clients for both transports."""

from contextlib import asynccontextmanager
from dataclasses import replace

from commands.gates.lifecycle import KINDS
from domain.gates.operations import APPROVE_GATE, ApproveGate
from tests.support.server import MYELIN


class Agent:
    def __init__(self, human, *tools, name="Helper", **fields):
        self.human = human
        self.created = human.post("/agents", name=name, tool=list(tools), **fields)
        self.id = self.created["id"]
        self.path = f"/agents/{self.id}"

    def run(self, **fields):
        return Run(self.human, self.human.post(f"{self.path}/runs", **fields), self)

    def runs(self):
        return self.human.get(f"{self.path}/runs")["items"]


class Run:
    def __init__(self, human, started, agent=None):
        self.agent, self.id, self.token = agent, started["id"], started["token"]
        self.bearer = human.holding(self.token)

    def attempt(self, tool, /, **arguments):
        return self.bearer.request("POST", f"/tools/{tool}/call", arguments=arguments)

    def call(self, tool, /, **arguments):
        """What became of the call, which must not be refused."""
        return self.bearer.post(f"/tools/{tool}/call", arguments=arguments)

    def do(self, tool, /, **arguments):
        called = self.call(tool, **arguments)
        assert called["status"] == "done", called
        return called["result"]

    def ask(self, tool, /, **arguments):
        """The id of the gate that the call must stop at."""
        called = self.call(tool, **arguments)
        assert called["status"] == "pending", called
        return called["gate"]

    def refusal(self, tool, /, **arguments):
        response = self.attempt(tool, **arguments)
        assert response.is_client_error, response.text
        return response.status_code, response.json()["error"]["message"]


def cards_of(person):
    return [item["label"] for item in person.get("/inbox", view="approvals")["items"]]


def approve_and_do_no_more(person, gate, monkeypatch):
    """As an Edge that dies once it has recorded the approval."""

    async def approve(core):
        monkeypatch.setitem(KINDS, "tool-call", replace(KINDS["tool-call"], carry_out=None))
        await core.execute(await core.sign_in(person.token, ""), APPROVE_GATE, ApproveGate(gate))

    person.server.with_core(approve)


@asynccontextmanager
async def over_stdio(agent, *options, mode="auto"):
    from mcp import Client, StdioServerParameters

    human = agent.human
    credentials = {"MYELIN_EDGE": human.server.url, "MYELIN_TOKEN": human.token}
    command = StdioServerParameters(
        command=MYELIN,
        args=["mcp", "serve", "--as", agent.id, *options],
        env=human.server.environment | credentials,
    )
    async with Client(command, mode=mode) as client:
        yield client


@asynccontextmanager
async def over_http(server, token=None, mode="auto", auth=None):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, auth=auth, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client
