"""What the demo's agents do. None of it calls a model, so it costs nothing on any server."""

import json
from importlib.resources import files

from cli.demo.shop import Shop, commit_files
from client.api import Client
from domain.agents.operations import CREATE_AGENT, Agent, CreateAgent
from domain.agents.run_operations import FINISH_RUN, START_RUN, NameRun, StartRun
from domain.automations.operations import CREATE_AUTOMATION, Automation, CreateAutomation
from domain.cases.operations import OPEN_CASE, OpenCase
from domain.connections.operations import ADD_CONNECTION, AddConnection, Connection
from domain.issues.operations import CREATE_ISSUE, CreateIssue
from domain.records.operations import UPSERT_RECORD, UpsertRecord
from domain.repos.operations import CREATE_REPO, CreateRepo
from domain.skills.operations import OBSERVE, Observe, Skill
from domain.tasks.operations import CREATE_TASK, CreateTask, Task
from domain.threads.operations import SAY, START_THREAD, Say, StartedThread, StartThread
from domain.tools.operations import CALL_TOOL, Called, CallTool
from domain.wedges.operations import INSTALL_WEDGE, InstallWedge, Wedge

WEDGE_FILES = ("wedge.yaml", "instructions.md", "knowledge/policy.md", "stand-in.json")


class ScriptedHelper:
    """It makes the calls that an MCP client would make."""

    def __init__(self, human: Client, shop: Shop) -> None:
        self._human, self._shop = human, shop
        name, tools = f"{shop.prefix} scripted helper", ("issues.comment", "git.merge")
        self._agent: Agent = human.call(CREATE_AGENT, CreateAgent(name=name, tool=tools))

    def ask_to_merge(self) -> Called:
        pull = self._shop.pull
        body = f"{pull.ref} mends this. I have asked to merge it."
        self._run(CallTool("issues.comment", {"key": self._shop.bug.key, "body": body}))
        merge = {"repo": pull.repo, "number": pull.number, "commit": pull.head_commit}
        return self._run(CallTool("git.merge", merge))

    def talk_in_private(self) -> StartedThread:
        start = StartThread(name="Why receipts arrive twice", agent=self._agent.id)
        thread = self._human.call(START_THREAD, start)
        self._human.call(SAY, Say(thread.id, "Does the mail job run again after a timeout?"))
        answer = "I am a script, so I cannot tell. An agent that you connect would read this."
        self._run(CallTool("threads.post", {"thread": thread.id, "body": answer}))
        return thread

    def _run(self, call: CallTool) -> Called:
        run = self._human.call(START_RUN, StartRun(agent=self._agent.id))
        called = Client(self._human.edge, run.token).call(CALL_TOOL, call)
        self._human.call(FINISH_RUN, NameRun(run.id))
        return called


def add_connection(client: Client, shop: Shop) -> Connection:
    """To a reserved name that never resolves, so that nothing can really be sent."""
    request = AddConnection(shop.prefix, "shop", "https://shop.invalid", secret="a-made-up-secret")
    return client.call(ADD_CONNECTION, request)


def install_wedge(client: Client, shop: Shop) -> Wedge:
    name, example = f"{shop.prefix.lower()}-wedges", files("cli") / "wedge-example"
    client.call(CREATE_REPO, CreateRepo(project=shop.prefix, name=name))
    texts = {f"refunds/{path}": (example / path).read_text() for path in WEDGE_FILES}
    commit_files(client, name, texts)
    return client.call(INSTALL_WEDGE, InstallWedge(repo=name, path="refunds"))


def ask_for_refund(client: Client, shop: Shop, wedge: Wedge) -> Task:
    """It is more than the wedge may pay unasked."""
    client.call(UPSERT_RECORD, UpsertRecord(shop.prefix, "orders", "A-1001", {"cents": 4900}))
    case = client.call(OPEN_CASE, OpenCase(shop.prefix, wedge.name, "Order A-1001 came cracked"))
    complaint = {"order": "A-1001", "cents": 4900, "complaint": "It came cracked."}
    request = CreateTask(shop.prefix, wedge.name, "refund", input=complaint, case=case.number)
    return client.call(CREATE_TASK, request)


def learn_skill(client: Client, shop: Shop) -> Skill | None:
    procedure = Observe(
        title="Release the demo shop",
        summary=f"In {shop.repo.name}, run the tests, tag the commit, and tell the releases room.",
        high_stakes=True,
    )
    return client.call(OBSERVE, procedure).skill


def automate_triage(client: Client, shop: Shop) -> Automation:
    """It fires once, and waits for approval."""
    question = {"key": shop.next_key, "body": "In which browser, and after how long?"}
    turns = [{"tool": "issues.comment", "arguments": question}, {"text": "I asked for details."}]
    triager = CreateAgent(f"{shop.prefix} triage", ("issues.view", "issues.comment"), "hosted")
    rule = CreateAutomation(
        event="issue.issue.created",
        where=f"payload.key == '{shop.next_key}'",
        run_as=client.call(CREATE_AGENT, triager).id,
        task="Read the new issue, and ask in one comment for whatever is needed to reproduce it.",
        budget_minor_units=250_000,
        require_human_approval=True,
        script=json.dumps(turns, indent=2),
    )
    automation = client.call(CREATE_AUTOMATION, rule)
    report = CreateIssue(shop.prefix, "The basket empties itself", "Only sometimes.", type="bug")
    client.call(CREATE_ISSUE, report)
    return automation
