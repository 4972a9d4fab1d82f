"""Who sees a thread, and how it ends."""

import json

from playwright.sync_api import expect

from domain.threads.model import THREAD
from domain.timers.model import TIMER
from domain.timers.operations import FIRE_TIMER, DueTimer
from tests.support.agents import Agent, cards_of
from tests.support.privacy import erase
from tests.support.server import eventually
from tests.support.threads import Thread


def is_shredded(org, thread):
    async def has_no_key(core):
        snapshot = (await core.operate(org.id)).snapshot
        state = await snapshot.load(THREAD, thread.id)
        return await core.stores.keyring.get(org.id, state.key, 0) is None

    return org.server.with_core(has_no_key)


def test_the_verbs(ana):
    agent = Agent(ana, "issues.list")
    start = ["agent", "thread", "start", "Checkout race", "--agent", agent.id]
    start += ["--retention-days", "3", "--idempotency-key", "race"]
    said = ana.myelin(*start).stdout
    assert "has no network" in said
    assert "is lent threads.list" in said
    identity = json.loads(ana.myelin(*start, "--json").stdout)["id"]
    (row,) = ana.myelin("agent", "thread", "list").stdout.splitlines()
    assert (row.split("\t")[0], row.split("\t")[-1]) == (identity, "Checkout race")
    ana.myelin("agent", "thread", "say", identity, "It owns\nits \x1b[2Jlease")
    history = ana.myelin("agent", "thread", "history", identity).stdout
    assert history.endswith("\n  It owns\n  its \\u001b[2Jlease\n")
    assert "shredded" in ana.myelin("agent", "thread", "end", identity).stdout
    assert "has ended" in ana.myelin("agent", "thread", "ssh", identity).stderr


def test_a_choice_of_tools_stands_and_only_ones_own_external_agent_will_do(org, ana):
    chosen = Thread(ana, Agent(ana, "threads.read"))
    assert ana.get(chosen.agent.path)["tools"] == ["threads.read"]

    def status(person, agent, **fields):
        response = person.request("POST", "/agent-threads", name="A", agent=agent.id, **fields)
        return response.status_code

    assert status(org.admin, chosen.agent) == 403
    assert status(ana, chosen.agent, retention_days=0) == 422
    assert status(ana, Agent(ana, runtime="hosted")) == 409


def test_lent_tools_go_with_the_last_thread(ana):
    agent = Agent(ana, "issues.list")
    first, last = Thread(ana, agent), Thread(ana, agent)
    ana.call("PATCH", agent.path, name="Renamed", add_tool=["threads.list"])
    ana.call("DELETE", first.path)
    assert "workspace.run" in ana.get(agent.path)["lent_tools"]
    ana.call("DELETE", last.path)
    assert ana.get(agent.path)["tools"] == ["issues.list", "threads.list"]


def test_a_thread_with_a_network_takes_no_secret_unasked_and_its_cards_go_with_it(org, ana):
    thread = Thread(ana, Agent(ana, "issues.view"), network=True)
    ana.post("/projects/DX/issues", title="A walrus")
    run, own = thread.agent.run(), {"thread": thread.id}
    run.do("threads.read", **own)
    run.do("threads.post", **own, body="Only what the thread said")
    run.do("issues.view", key="DX-1")
    # Or the next run would read it there, and be free to send it anywhere.
    approved, waiting = (run.ask("threads.post", **own, body="A walrus") for _ in range(2))
    ana.post(f"/gates/{approved}/approve", edit={"body": "A big walrus"}, note="Fine, a walrus")
    assert ana.get(f"{thread.path}/messages")["items"][-1]["body"] == "A big walrus"

    ana.call("DELETE", thread.path)
    assert (cards_of(ana), ana.get(f"/gates/{waiting}")["status"]) == ([], "withdrawn")
    eventually(lambda: "walrus" not in json.dumps(ana.get("/gates", state="all")))


def test_nobody_else_sees_it(org, ana, thread):
    ana.post("/projects/DX/issues", title="Public")
    thread.say("A walrus, for DX-1 and @admin")
    other = Agent(ana, "threads.list", "threads.read", "workspace.run", name="Other").run()
    assert other.do("threads.list")["items"] == org.admin.get("/agent-threads")["items"] == []
    assert other.refusal("threads.read", thread=thread.id)[0] == 404
    assert other.refusal("workspace.run", thread=thread.id, command="true")[0] == 404
    for method, path, fields in (
        ("GET", "", {}),
        ("DELETE", "", {}),
        ("GET", "/messages", {}),
        ("POST", "/messages", {"body": "Hello"}),
        ("GET", "/workspace/files", {}),
        ("POST", "/workspace/shell-passes", {"public_key": "ssh-ed25519 " + "A" * 68}),
    ):
        assert org.admin.request(method, thread.path + path, **fields).status_code == 404
    assert org.admin.request("GET", "/live", topic=f"threads:{thread.id}").status_code == 404
    assert org.admin.http.get(thread.started["web_url"]).status_code == 404

    assert ana.get("/search", query="walrus")["items"] == []
    assert json.loads(ana.myelin("ref", "backlinks", "DX-1", "--json").stdout)["items"] == []
    assert org.admin.get("/inbox", view="mentions")["items"] == []
    assert thread.id not in json.dumps(org.admin.every("/audit/entries"))


def test_an_agent_pages_back_through_whole_messages_and_then_needs_a_gate(org, ana):
    thread = Thread(ana, Agent(ana, "issues.create"))
    bodies = [f"{number} " + "x" * 12_000 for number in range(5)]
    for body in bodies:
        thread.say(body)
    run, lister = thread.agent.run(), thread.agent.run()
    run.do("threads.post", thread=thread.id, body="Seen")
    run.do("issues.create", project="DX", title="Before reading")
    read, cursor = [], None
    while cursor or not read:
        page = run.do("threads.read", thread=thread.started["ref"], cursor=cursor)
        read, cursor = [each["body"] for each in page["items"]] + read, page["next_cursor"]
    assert read == [*bodies, "Seen"]

    lister.do("threads.list")
    for informed in (run, lister):
        gate = informed.ask("issues.create", project="DX", title="After reading")
        assert ana.get(f"/gates/{gate}")["may_decide"]
        assert org.admin.request("GET", f"/gates/{gate}").status_code == 404


def test_retention_retiring_and_erasure_each_shred_their_own(org, ana):
    expiring, retired, kept = Thread(ana, retention_days=1), Thread(ana), Thread(ana)
    said = {"key": "once", "body": "A walrus"}
    ana.post(f"{expiring.path}/messages", **said)

    async def fire_retention(core):
        session, name = await core.operate(org.id), f"thread-retention/{expiring.id}"
        pending = await session.snapshot.load(TIMER, name)
        await core.execute(session, FIRE_TIMER, DueTimer(name, pending.position))
        return pending.at - (await session.snapshot.load(THREAD, expiring.id)).started_at

    assert org.server.with_core(fire_retention).total_seconds() == 86_400
    ana.post(f"{retired.agent.path}/retire")
    assert ana.request("POST", f"{expiring.path}/messages", **said).status_code == 404
    assert [each["id"] for each in ana.get("/agent-threads")["items"]] == [kept.id]
    eventually(lambda: is_shredded(org, expiring) and is_shredded(org, retired))
    assert "walrus" not in json.dumps(ana.every("/privacy/export"))

    kept.say("Still here")
    erase(ana, "agent-data")
    assert is_shredded(org, kept)
    assert (ana.get(kept.path)["status"], ana.get(kept.path)["name"]) == ("ended", "[erased]")


def test_in_the_browser(ana, browse):
    agent, page = Agent(ana), browse(ana)
    page.goto(f"{ana.server.url}/{ana.org_name}/agents")
    page.get_by_role("link", name="Threads").click()
    page.get_by_role("link", name="New thread").click()
    page.get_by_label("Problem").fill("Checkout <race>")
    page.get_by_label("reach the internet").check()
    page.get_by_role("button", name="Start thread").click()
    expect(page.get_by_text("Reaches the internet")).to_be_visible()
    page.get_by_label("Message").fill("Look at the **lease**")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".prose strong")).to_have_text("lease")

    page.get_by_label("Message").fill("Half a thought")
    (thread,) = ana.get("/agent-threads")["items"]
    agent.run().do("threads.post", thread=thread["id"], body="Found it")
    expect(page.get_by_text("Found it")).to_be_visible()
    expect(page.get_by_label("Message")).to_have_value("Half a thought")

    watching = page.context.new_page()
    watching.goto(thread["web_url"])
    page.get_by_text("Shred this thread").click()
    page.get_by_role("button", name="Shred messages and files").click()
    for each in (page, watching):
        expect(each.get_by_text("This thread is shredded")).to_be_visible()
        assert "Found it" not in each.content()
