"""The documented quick start, and then more on the installation that it leaves."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from deploy import installation
from deploy.embedded.services import free_port
from tests.support.browser import press
from tests.support.git import git_environment
from tests.support.people import Organisation, Person, race
from tests.support.privacy import files_holding
from tests.support.receivers import Receiver
from tests.support.server import MYELIN, ROOT, Server, clean_environment, eventually
from tests.support.wedges import Task, Wedge, hasten

BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/wedges.md").read_text(), re.S)
SECRET = "the-secret-of-the-shop"
DONE = {"text": "{}"}


def pay(cents):
    body = {"connection": "shop", "path": "/pay", "body": {"cents": cents}}
    return {"tool": "connections_call", "arguments": body}


def start(stack, *command, **options):
    process = subprocess.Popen(command, **options)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The first block of the quick start, on free ports, and a second Edge and runner."""
    home, shop_port = tmp_path_factory.mktemp("quick-start"), str(free_port())
    init, receive, up = BLOCKS[0].replace("4010", shop_port).splitlines()
    subprocess.run([MYELIN, *init.split()[1:]], cwd=home, env=clean_environment(), check=True)
    settings = dict(re.findall(r'(MYELIN_\w+)="?([^" ]+)', up))
    with ExitStack() as stack:
        printed = stack.enter_context((home / "shop.out").open("w"))
        start(stack, sys.executable, *receive.split()[1:], cwd=home, stdout=printed)
        receiver = stack.enter_context(Receiver())
        settings["MYELIN_EGRESS_ALLOW"] += f" {receiver.address}"
        # For the wedges that have no script of their own.
        script = home / "script.json"
        settings |= {"MYELIN_MODEL_PROVIDER": "scripted", "MYELIN_MODEL": str(script)}
        server = stack.enter_context(Server(tmp_path_factory.mktemp("site") / "data", **settings))

        environment = server.environment | installation.announced(server.data)
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        python, handed = (sys.executable, "-Pm"), [each.fileno() for each in sockets]
        start(
            stack,
            *python,
            "deploy.processes.edge",
            *map(str, handed),
            env=environment,
            pass_fds=handed,
        )
        runner = start(stack, *python, "deploy.processes.runner", env=environment)
        second_edge = f"http://127.0.0.1:{sockets[0].getsockname()[1]}"
        # As it starts it empties the quarantine, which here is the first Edge's too.
        httpx.get(f"{second_edge}/readyz", timeout=60, trust_env=False)
        yield SimpleNamespace(
            home=home,
            shop_port=shop_port,
            server=server,
            receiver=receiver,
            second_edge=second_edge,
            second_runner=runner,
            play=lambda *turns: script.write_text(json.dumps(turns)),
        )


@pytest.fixture
def org(site):
    made = Organisation(site.server)
    site.receiver.requests.clear()
    made.admin.post("/projects/DX/connections", name="shop", url=site.receiver.url, secret=SECRET)
    return made


def at_second_edge(site, person):
    moved = person.holding(person.token)
    moved.http.base_url = site.second_edge
    return moved


@pytest.mark.slow
def test_the_quick_start_as_it_is_written(site):
    ((org,),) = site.server.sql("SELECT name FROM log.heads ORDER BY created_at LIMIT 1")
    script = (
        "".join(BLOCKS[1:3])
        .replace(":4000", f":{site.server.port}")
        .replace(":4010", f":{site.shop_port}")
    )
    environment = site.server.environment | git_environment()
    environment["PATH"] = f"{Path(MYELIN).parent}:{environment['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script.replace("/acme/", f"/{org}/")],
        cwd=site.home,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Without asking anyone: POST /refunds through shop with cents up to 2,000" in done.stdout
    sent = '{"order": "A-1001", "cents": 2500, "message": "Sorry about the crack."}'
    assert (site.home / "shop.out").read_text() == f"POST /refunds {sent}\n"
    task = Person(site.server, org, "admin").get("/projects/SHOP/tasks/1")
    assert (task["status"], task["model"]) == ("succeeded", "a scripted stand-in, not a model")


@pytest.mark.slow
def test_approval_cancellation_and_expiry_work_from_either_edge(site, org, admin, work):
    site.play(pay(900), DONE)
    wedge, writer = Wedge(admin, work, connections=["shop"]), org.add("wanda", "writer")
    key, edges = wedge.key(), [writer, at_second_edge(site, writer)]
    tasks = [wedge.start(key) for _ in range(5)]
    gates = [task.reaches("waiting")["gate"] for task in tasks]
    assert key.request("POST", f"/gates/{gates[0]}/approve").status_code == 403

    # One stream is left at the gate, and taken up on the other Edge while the task goes on.
    first, seen = tasks[0].events(), []
    while not seen or seen[-1]["type"] != "approval":
        seen.append(next(first))
    first.close()
    rest = tasks[0].events(seen[-2]["id"], site.second_edge)
    assert next(rest) == seen[-1]
    for person, gate, doomed in zip(edges, gates, tasks[2:], strict=False):
        person.post(f"/gates/{gate}/approve")
        assert person.post(f"{doomed.path}/cancel")["status"] == "cancelled"
    seen += rest
    assert seen == tasks[0].history()
    assert (seen[-1]["type"], seen[-1]["data"]["status"]) == ("result", "succeeded")
    tasks[1].reaches("succeeded")
    site.server.with_core(hasten, org, "gate-expiry", gates[4].removeprefix("gate:"))
    tasks[4].reaches("expired")
    for person in edges:
        assert [person.request("POST", f"/gates/{gate}/approve").status_code for gate in gates] == [
            409
        ] * 5
    assert len(site.receiver.requests) == 2

    approvals = [
        each for each in admin.every("/audit/entries") if each["name"] == "agent.gate.approved"
    ]
    assert [each["actor"] for each in approvals] == ["wanda", "wanda"]


def test_fifty_racing_actions_under_five_a_day_send_five(site, admin, work):
    site.play(pay(10), DONE)
    envelope = {
        "name": "small",
        "connection": "shop",
        "action": "POST /pay",
        "per_task": 1,
        "per_day": 5,
    }
    wedge = Wedge(
        admin,
        work,
        connections=["shop"],
        envelopes=[envelope | {"amount": "cents", "max_amount": 10}],
    )
    key = wedge.key()
    edges = [key, at_second_edge(site, key)]
    race(50, lambda index: wedge.start(edges[index % 2]))
    eventually(lambda: not key.get("/projects/DX/tasks", status="running", limit=1)["items"], 90)
    assert Counter(task["status"] for task in key.every("/projects/DX/tasks")) == {
        "succeeded": 5,
        "waiting": 45,
    }
    assert len(site.receiver.requests) == 5

    # Nor does installing it afresh begin a new day.
    admin.call("DELETE", "/projects/DX/wedges/desk")
    wedge.install()
    wedge.start().reaches("waiting")


@pytest.mark.slow
def test_in_the_browser(site, org, admin, work, browse):
    example = site.home / "refunds"
    work.commit(
        {
            f"refunds/{name}": (example / name).read_text()
            for name in ("wedge.yaml", "instructions.md", "knowledge/policy.md", "stand-in.json")
        }
    )
    admin.post("/projects/DX/repos", name="ops")
    work.git("push", admin.remote("ops"), "main")
    page, project = browse(admin), f"{site.server.url}/{org.name}/projects/DX"

    page.get_by_role("link", name="Wedges").click()
    page.get_by_role("link", name="Install a wedge").click()
    page.get_by_label("Folder").fill("refunds")
    press(page, "Show what it grants")
    expect(page.get_by_text("Without asking anyone")).to_be_visible()
    press(page, "Install it")
    press(page, "Start the task")
    expect(page.get_by_role("alert")).to_contain_text("input.cents")
    page.get_by_label("Input").fill('{"order": "<b>1</b>", "cents": 4900, "complaint": "Cracked"}')
    press(page, "Start the task")
    page.get_by_label("body").fill('{"cents": 2500}')
    press(page, "Approve")
    Task(admin, 1).reaches("succeeded")
    assert [request.body for request in site.receiver.requests] == [b'{"cents": 2500}']
    page.goto(f"{project}/tasks")
    page.get_by_role("link", name="Succeeded").click()
    expect(page.get_by_text("Edited and approved by admin")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="note.txt").click()
    assert "stand-in" in download.value.path().read_text()

    page.get_by_role("link", name="refunds", exact=True).click()
    page.get_by_label("Input").fill('{"order": "2", "cents": 4900, "complaint": "Late"}')
    press(page, "Start the task")
    press(page, "Reject")
    expect(page.get_by_text("Rejected by admin")).to_be_visible()
    assert page.url == f"{project}/tasks/2"

    page.get_by_role("link", name="refunds", exact=True).click()
    page.get_by_label("Input").fill('{"order": "1", "cents": 1, "complaint": ""}')
    page.get_by_text("Start it at set times instead").click()
    page.get_by_label("Cron").fill("0 9 29 2 *")
    press(page, "Add a schedule")
    expect(page.get_by_text("Next 29 Feb")).to_be_visible()
    press(page, "Forget the correction of task 1")
    expect(page.get_by_text("None yet.")).to_be_visible()

    page.goto(f"{project}/cases")
    page.get_by_label("Title").fill("Order 1")
    press(page, "Open the case")
    page.get_by_label("Stage").select_option("refunded")
    press(page, "Save")
    expect(page.get_by_text("refunds, now refunded")).to_be_visible()
    page.goto(f"{project}/records")
    page.get_by_label("Key").fill("A-2")
    page.get_by_text("A-1001").click()
    press(page, "Save the record")
    expect(page.get_by_text("A-2")).to_be_visible()
    page.get_by_role("link", name="Keys").click()
    page.get_by_label("Name").fill("Shop front")
    press(page, "Make a key")
    expect(page.get_by_role("status")).to_contain_text("myl_")
    press(page, "Revoke Shop front")
    expect(page.get_by_text("None yet.")).to_be_visible()


def test_that_a_call_did_not_arrive_ends_its_task_and_corrects_nothing(site, admin, work):
    site.play(pay(10), DONE)
    site.receiver.script["/pay"] = [lambda _: None]
    task = Wedge(admin, work, connections=["shop"]).start()
    admin.post(f"/gates/{task.reaches('waiting')['gate']}/approve")

    def inquiries():
        return [each for each in admin.every("/gates") if each["kind"] == "unknown-action"]

    admin.post(f"/gates/{eventually(inquiries)[0]['id']}/reject", note="No such payment")
    task.reaches("rejected")
    assert admin.get("/projects/DX/wedges/desk/corrections")["items"] == []


@pytest.mark.slow
def test_killed_workers_never_send_twice_and_keep_files_and_secrets(site, org, admin, work):
    def run(command):
        return {"tool": "run_command", "arguments": {"command": command}}

    # The runner itself may connect to this address.
    reach = f"import urllib.request as web; web.urlopen('{site.receiver.url}/from-inside')"
    site.play(
        run("sh /tmp/wedge/count.sh"),
        {"tool": "connections_call", "arguments": {"connection": "shop", "path": "/echo"}},
        pay(10),
        run("sh /tmp/wedge/count.sh"),
        run(f'env >> count; python3 -c "{reach}"'),
        {"tool": "save_file", "arguments": {"path": "count", "name": "count.txt"}},
        DONE,
    )
    texts = {"count.sh": "echo ran >> count"}
    wedge = Wedge(admin, work, texts=texts, files=["count.sh"], connections=["shop"], sandbox=True)
    hanging = threading.Event()
    site.receiver.script["/pay"] = [lambda _: hanging.wait(60) and None]
    task = wedge.start()
    approval = task.reaches("waiting")["gate"]
    admin.post(f"/gates/{approval}/approve")
    eventually(lambda: site.receiver.at("/pay"))
    for worker in (site.second_runner, site.server.child("runner")):
        worker.kill()
    hanging.set()

    inquiry = task.reaches("waiting")["gate"]
    assert admin.get(f"/gates/{inquiry}")["kind"] == "unknown-action"
    admin.post(f"/gates/{inquiry}/approve")
    shown = task.reaches("succeeded")
    assert len(site.receiver.at("/pay")) == 1
    counted = admin.myelin("task", "download", "1", "count.txt", "--output", "-").stdout
    assert counted.startswith("ran\nran\n")
    assert counted.count("ran\n") == 2
    assert "PATH=" in counted
    assert "urlopen error" in json.dumps(task.history())
    assert site.receiver.at("/from-inside") == []
    assert "MYELIN" not in counted

    # The receiver was given the secret, and echoed it.
    told = json.dumps([task.history(), shown, counted])
    assert site.receiver.at("/echo")[0].headers["authorization"] == f"Bearer {SECRET}"
    assert "authorization" in told
    assert SECRET not in told + site.server.output
    assert files_holding([SECRET], site.server.data) == []


@pytest.mark.skipif("TEST_RESTORE" not in os.environ, reason="it starts another installation")
def test_a_restore_interrupts_tasks_and_runs_no_missed_schedule(site, org, admin, work, tmp_path):
    site.play(pay(900), DONE)
    wedge = Wedge(admin, work, connections=["shop"])
    wedge.start().reaches("waiting")
    schedule = admin.post("/projects/DX/schedules", wedge="desk", type="do", cron="0 9 29 2 *")
    site.second_runner.kill()
    runner = site.server.child("runner")
    runner.suspend()
    site.server.with_core(
        hasten, org, "task-schedule", f"{admin.get('/projects/DX')['id']}/{schedule['id']}"
    )
    assert site.server.myelin("backup", str(tmp_path / "backup")).returncode == 0
    runner.resume()
    eventually(lambda: len(admin.every("/projects/DX/tasks")) == 2)

    copy = Server(tmp_path / "restored", MYELIN_MODEL_PROVIDER="scripted", MYELIN_MODEL="-")
    assert copy.myelin("restore", str(tmp_path / "backup")).returncode == 0
    with copy:
        restored = Person(copy, org.name, "admin")
        reached = """
            SELECT 1 FROM log.heads h JOIN feed.checkpoints c USING (org, position)
            WHERE h.org = %s AND c.consumer = 'reactor:task-schedules'"""
        eventually(lambda: copy.sql(reached, [org.id]))
        assert [task["status"] for task in restored.every("/projects/DX/tasks")] == ["interrupted"]
        assert restored.every("/projects/DX/schedules")[0]["next_at"] == schedule["next_at"]
