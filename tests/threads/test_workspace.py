"""The agent's tools, in the real sandbox."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.agents import Agent, approve_and_do_no_more, over_http, over_stdio
from tests.support.people import Organisation
from tests.support.privacy import files_holding, marker
from tests.support.server import Server, eventually, run_async
from tests.support.threads import Thread

# Whatever a layer has to get right: modes, links, odd names, and paths that change their kind.
BEFORE = r"""
mkdir -p closed/inner gone/deep empty becomes-link
echo a > closed/inner/a; echo b > gone/deep/b; echo c > becomes-dir; echo d > becomes-link/d
echo same > kept; echo e > $'odd \xff\nname'; ln -s /etc/passwd link; mkfifo pipe
chmod 000 closed/inner/a; chmod 555 closed/inner; chmod 500 closed; chmod +x kept
head -c 9000000 /dev/urandom > noise
"""
AFTER = """
rm -r gone becomes-dir becomes-link pipe; mkdir becomes-dir; echo f > becomes-dir/f
ln -s empty becomes-link; echo SAME > kept
"""
LOOKS = r"""
find . -mindepth 1 -type f -printf '%p %m %s %Ts\n' -o -printf '%p %y %m %l\n' | sort
cat kept; cksum noise
"""


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"from outside")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with HTTPServer(("127.0.0.1", 0), Page) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture(scope="module")
def small_server(tmp_path_factory, site):
    """It may be harmed."""
    settings = {
        "MYELIN_EGRESS_ALLOW": site,
        "MYELIN_WORKSPACE_MB": "12",
        "MYELIN_WORKSPACE_IDLE_SECONDS": "1",
        "MYELIN_WORKSPACES_OPEN": "1",
        "MYELIN_RUNNER_SANDBOX": "bubblewrap",
    }
    with Server(tmp_path_factory.mktemp("workspaces") / "data", **settings) as running:
        yield running


@pytest.mark.slow
def test_a_fresh_context_continues_the_work(admin, work, remote):
    work.git("push", remote, "main")
    thread = Thread(admin)

    async def call(client, tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    async def begin():
        async with over_stdio(thread.agent) as client:
            own = {"thread": thread.id}
            await call(client, "workspace_checkout", **own, repo="platform/api")
            await call(client, "workspace_write_file", **own, path="api/fix.txt", text="é\n")
            await call(client, "threads_post", **own, body="See api/fix.txt")

    async def go_on(token):
        async with over_http(admin.server, token) as client:
            own = {"thread": (await call(client, "threads_list"))["items"][0]["ref"]}
            (note,) = (await call(client, "threads_read", **own))["items"]
            file = await call(client, "workspace_read_file", **own, path=note["body"].split()[1])
            listed = await call(client, "workspace_list_files", **own, path="api", limit=2)
            script = "cd api; git add .; git commit -qm Fix; git log --format=%an; env"
            return file, listed, await call(client, "workspace_run", **own, command=script)

    run_async(begin())
    assert thread.agent.runs()[0]["status"] == "finished"
    run = thread.agent.run()
    file, listed, ran = run_async(go_on(run.token))
    assert file["text"] == "é\n"
    assert [each["name"] for each in listed["items"]] == [".git", "README.md"]
    assert listed["next_cursor"] == "README.md"
    assert ran["output"].startswith("Helper (agent for admin)\n")
    assert "MYELIN" not in ran["output"]
    assert files_holding([admin.token, run.token], *admin.server.workspace_directories) == []

    tip = work.commit({"more": "text"})
    work.git("push", remote, "main")
    assert not run.do("workspace.checkout", thread=thread.id, repo="platform/api")["is_new"]
    assert thread.output_of("git -C api rev-parse origin/main") == f"{tip}\n"

    admin.post("/projects/DX/repos", name="other")
    kept = thread.agent.run(repo="other")
    assert "holds another" in kept.refusal("workspace.list_files", thread=thread.id)[1]
    admin.call("PATCH", thread.agent.path, remove_tool=["git.read_file"])
    assert run.refusal("workspace.checkout", thread=thread.id, repo="platform/api")[0] == 403


def test_a_listing_has_kinds_sizes_and_names_of_any_bytes(thread):
    def listing(path):
        return thread.person.request("GET", f"{thread.path}/workspace/files", path=path, limit=1000)

    thread.output_of(
        r"""mkdir long; echo four > $'odd \xff'; ln -s long link; mkfifo pipe
        mkdir old; touch old/$(printf '\376%.0s' {1..254}){$'\xfd',$'\xfe'}
        cd long; touch {100..299}$(printf '\001%.0s' {1..250})"""
    )
    assert [tuple(entry.values()) for entry in listing(".").json()["items"]] == [
        ("link", "link", 0),
        ("long", "directory", 0),
        (r"odd \xff", "file", 5),
        ("old", "directory", 0),
        ("pipe", "other", 0),
    ]
    assert len(thread.person.every(f"{thread.path}/workspace/files", path="old", limit=1)) == 2
    assert len(listing("link").json()["items"]) == 200
    assert [listing(path).status_code for path in ("pipe", "none")] == [404, 404]


def test_commands_are_bounded_happen_once_and_end_with_their_agent(server, thread):
    run, own = thread.agent.run(), {"thread": thread.id}
    once = {"command": "echo x >> count; seq 100000; exit 3", "idempotency_key": "once"}
    ran = run.do("workspace.run", **own, **once)
    assert ran == run.do("workspace.run", **own, **once)
    assert (ran["exit_status"], ran["output"][:2], ran["output"][-7:]) == (3, "1\n", "100000\n")
    assert "bytes left out" in ran["output"]
    slow = thread.run("cat count; sleep 60", seconds=1)
    assert (slow["output"], slow["stopped"]) == ("x\n", "Stopped at the time limit of 1 second")
    assert "output limit" in thread.run("yes")["stopped"]
    assert run.refusal("workspace.write_file", **own, path="../tmp/a", text="")[0] == 422
    assert run.refusal("workspace.read_file", **own, path="none")[0] == 404
    refusal = run.refusal("workspace.write_file", **own, path="count/a", text="")
    assert refusal == (409, "That file cannot be written: file exists")

    mark, open_files = marker(), server.workspace_directories
    with ThreadPoolExecutor(1) as other:
        command = f"setsid sleep 60 & echo {mark} > begun; sleep 60"
        running = other.submit(run.refusal, "workspace.run", **own, command=command)
        eventually(lambda: files_holding([mark], *open_files))
        thread.person.post(f"{thread.agent.path}/suspend")
        assert running.result(10)[0] in (401, 409)
    eventually(lambda: not files_holding([mark], *open_files), seconds=10)


@pytest.mark.slow
def test_a_network_is_the_persons_choice_and_other_secrets_need_a_gate(
    small_server, site, work, monkeypatch
):
    admin = Organisation(small_server).admin
    admin.post("/projects/DX/repos", name="app")
    work.git("push", admin.remote("app"), "main")
    agent = Agent(admin, "git.read_file")
    closed, opened = Thread(admin, agent), Thread(admin, agent, network=True)
    fetch = f"curl -s --noproxy '' -x $http_proxy http://{site}; curl -s http://{site}; true"
    assert closed.output_of(fetch).strip().endswith("started without --network")

    run, own = agent.run(), {"thread": opened.id}
    run.do("threads.list")
    run.do("threads.read", **own)
    assert run.do("workspace.run", **own, command=fetch)["output"] == "from outside" * 2
    gate = run.ask("workspace.checkout", **own, repo="app")
    assert admin.post(f"/gates/{gate}/approve")["status"] == "done"

    run.do("threads.read", thread=closed.id)
    count = {"command": "echo x >> count; cat count app/README.md", "idempotency_key": "k"}
    gate = run.ask("workspace.run", **own, **count)
    assert "over the internet" in admin.get(f"/gates/{gate}")["reasons"][0]
    # The Edge has the workspace open, and leaves the approved call to the runner.
    approve_and_do_no_more(admin, gate, monkeypatch)
    eventually(lambda: admin.get(f"/gates/{gate}")["status"] == "done")
    assert run.do("workspace.run", **own, **count)["output"] == "x\n# Hello\n"
    run.ask("workspace.write_file", **own, path="a", text="What the other thread said")

    with opened.shell():
        assert admin.request("GET", f"{closed.path}/workspace/files").status_code == 429
        assert opened.output_of("cat count; trap -p HUP QUIT") == "x\n"


@pytest.mark.slow
def test_it_outlasts_a_killed_edge_as_ciphertext_alone(small_server):
    org, mark, open_files = Organisation(small_server), marker(), small_server.data / "workspaces"
    thread = Thread(org.admin)
    thread.output_of(f"echo {mark} > note" + BEFORE)
    # The shell keeps it from closing by itself.
    with thread.shell():
        looks = thread.output_of(AFTER + LOOKS)
        assert files_holding([mark], open_files)
        small_server.child("edge").kill()
    eventually(lambda: not any(open_files.iterdir()))
    assert thread.output_of(LOOKS) == looks

    too_much = {"command": "head -c 5000000 /dev/zero > big"}
    refused = org.admin.request("POST", f"{thread.path}/workspace/commands", **too_much)
    assert (refused.status_code, "12 MB" in refused.text) == (413, True)
    eventually(lambda: not any(open_files.iterdir()))
    assert files_holding([mark], small_server.data) == []

    thread.output_of("rm noise")
    saves = "SELECT data FROM log.events WHERE stream = %s AND version > 1 ORDER BY version"
    layers = [
        json.loads(data)["layer"] for (data,) in small_server.sql(saves, [f"thread/{thread.id}"])
    ]
    assert layers[-1]["is_whole"]
    assert not all(layer["is_whole"] for layer in layers)
