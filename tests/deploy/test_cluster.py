"""Two of each process, sharing no disk, at the smallest budget of connections."""

import itertools
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest import mock

import httpx
import nats.errors
import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from commands.organisations import operate_on
from deploy import admin as admin_tasks
from domain.issues.operations import VIEW_ISSUE, NameIssue
from store.migrate import apply_migrations, known_migrations, migrate
from store.settings import LEAST_CONNECTIONS, SetupError
from tests.support.ci import Probe, simple
from tests.support.cluster import EDGES, NATS_NODES, PROJECTORS, RUNNERS, Cluster
from tests.support.git import WorkTree
from tests.support.live import Stream
from tests.support.people import Person, race
from tests.support.programs import off_the_main_thread
from tests.support.server import eventually
from tests.support.threads import Thread

ISSUES = "/projects/DX/issues"


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    settings = {
        "MYELIN_DATABASE_MAX_CONNECTIONS": str(LEAST_CONNECTIONS),
        "MYELIN_RUNNER_SANDBOX": "bubblewrap",
    }
    with Cluster(tmp_path_factory.mktemp("cluster"), **settings) as running:
        yield running


@pytest.fixture
def server(_cluster):
    for member in _cluster.members.values():
        if not member.is_running:
            member.start()
    _cluster.await_whole()
    return _cluster


@pytest.fixture
def sides(server, admin):
    """The owner, at each Edge."""
    return [server.through(edge, admin) for edge in EDGES]


def operate(environment, data, task):
    """As an operator's verb does, but without taking over this process's logging."""
    with mock.patch.dict(os.environ, environment), admin_tasks.settings_of(data) as settings:
        return off_the_main_thread(admin_tasks.with_core, settings, task)


def samples(server, member):
    families = text_string_to_metric_families(server.metrics(member))
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_push_to_one_edge_is_cloned_at_once_from_the_other(server, sides, work, tmp_path):
    sides[0].post("/projects/DX/repos", name="app")
    # One pack for the database and one for S3, in each direction.
    for turn, size in enumerate((100, 100, 2 << 20, 2 << 20)):
        here, there = sides[turn % 2], sides[1 - turn % 2]
        tip = work.commit({"noise": os.urandom(size)})
        work.git("push", here.remote("app"), "main")
        back = WorkTree.clone(there.remote("app"), tmp_path / f"back-{turn}")
        assert back.git("rev-parse", "HEAD") == tip
    back.git("fsck", "--strict")
    assert not [*server.data.glob("*/blobs"), *server.data.glob("*/keyring")]


def test_both_edges_are_one_ssh_host(server, sides, work, ssh):
    sides[0].post("/projects/DX/repos", name="app")
    ssh(sides[0])
    # The second Edge must then show the key that the first did.
    work.environment["GIT_SSH_COMMAND"] += " -oHostKeyAlias=myelin"
    first, second = (
        f"ssh://git@127.0.0.1:{port}/{sides[0].org_name}/app.git"
        for port in server.ssh_ports.values()
    )
    work.git("push", first, "main")
    assert work.remote_refs(second) == {"refs/heads/main": work.git("rev-parse", "HEAD")}


def test_each_edge_sees_at_once_what_the_other_wrote_or_revoked(server, org, sides):
    for number in range(1, 21):
        here, there = sides[number % 2], sides[1 - number % 2]
        made = here.post(ISSUES, key=f"key {number}", title=f"Issue {number}")
        assert made["key"] == there.get(ISSUES, limit=1)["items"][0]["key"] == f"DX-{number}"
        assert there.post(ISSUES, key=f"key {number}", title=f"Issue {number}") == made

    # Her first request is a write, to an Edge that has not heard of her.
    sides[0].post("/users", name="ana")
    sides[0].call("PUT", "/projects/DX/members/ana", role="writer")
    ana = server.through("edge-2", Person(server, org.name, "ana"))
    assert ana.post(ISSUES, title="Hers")["key"] == "DX-21"
    assert ana.get("/issues/DX-1")["title"] == "Issue 1"
    sides[0].call("DELETE", "/projects/DX/members/ana")
    assert ana.request("GET", "/issues/DX-1").status_code == 404
    sides[0].post("/users/ana/deactivate")
    assert ana.request("GET", "/projects").status_code == 401


def test_a_stream_hears_the_other_edge_and_resumes_there(sides):
    sides[0].post("/projects/DX/chat/rooms", name="general")

    def say(side, body):
        return side.post("/chat/rooms/general/messages", body=body)["ref"]

    with Stream(sides[0], "chat:general") as stream:
        said = [say(sides[1], "One"), say(sides[0], "Two")]
        heard = stream.take(2)
    assert [update["ref"] for update in heard] == said
    with Stream(sides[1], "chat:general", after=heard[0]["id"]) as resumed:
        assert resumed.take(1) == heard[1:]


def test_a_workspace_follows_its_thread_from_edge_to_edge(server, sides):
    thread = Thread(sides[0])
    thread.output_of("echo first > log")
    thread.person = sides[1]
    assert thread.output_of("echo second >> log; cat log") == "first\nsecond\n"


def test_no_process_passes_its_budget_of_connections(server, admin, sides):
    admin.post("/projects/DX/repos", name="app")
    runner, most = Probe(admin).runner, dict.fromkeys(server.metrics_ports, 0)

    def busy(index):
        side = sides[index % 2]
        side.post(ISSUES, title=f"Issue {index}")
        return side.get("/search", query="issue"), side.get(ISSUES)

    # With the listeners of streams and of CI's long polls, and a replay in the runner.
    with Stream(sides[0], "chat"), Stream(sides[1], "chat"), ThreadPoolExecutor(2) as threads:
        for edge in EDGES:
            server.through(edge, runner).get("/runner/work", seconds=0)
        work = [threads.submit(race, 24, busy), threads.submit(admin.myelin, "audit", "replay")]
        while not all(each.done() for each in work):
            most = {name: max(seen, server.connections_of(name)) for name, seen in most.items()}
    assert len(work[0].result()) == 24
    assert work[1].result().returncode == 0, work[1].result()
    assert max(most.values()) == LEAST_CONNECTIONS, most


def test_metrics_count_what_happened_and_name_nobody(server, org, sides, work):
    created = ("myelin_http_requests_total", "POST", "/api/v1/projects/{project}/issues", "201")
    timed = ("myelin_http_request_seconds_bucket", "+Inf", *created[1:3])
    sides[0].post("/projects/DX/repos", name="app")
    Probe(sides[0])
    sides[0].post(ISSUES, title="The first also makes a key")
    before, head = samples(server, "edge-1"), org.head
    for side in (sides[0], sides[1], sides[0]):
        side.post(ISSUES, title="Private words")
    each = (org.head - head) // 3
    sides[0].http.request("PROPFIND", "/api/v1/private-words")
    after = samples(server, "edge-1")

    def growth(*name):
        return after[name] - before.get(name, 0)

    assert growth(*created) == growth(*timed) == 2
    assert growth("myelin_events_appended_total") == 2 * each
    assert growth("myelin_append_conflicts_total") >= 1
    assert after["myelin_database_max_connections",] == LEAST_CONNECTIONS
    assert after["process_resident_memory_bytes",] > 50e6
    text = server.metrics("edge-1")
    assert not any(word in text for word in (org.name, org.id, "rivate", "DX", "PROPFIND"))
    assert "myelin_http" not in sides[0].http.get("/metrics").text

    work.commit(simple())
    work.git("push", sides[1].remote("app"), "main")
    queued = ("myelin_ci_jobs_queued",)
    eventually(lambda: samples(server, "edge-1")[queued] == before[queued] + 1)
    eventually(lambda: samples(server, "runner-2")["myelin_lag_events", "reactor:ci-triggers"] == 0)
    server.child("projector").suspend()
    try:
        with Stream(sides[0], "chat"):
            sides[1].post(ISSUES, title="Not yet projected")
            stalled = samples(server, "edge-1")
    finally:
        server.child("projector").resume()
    assert stalled["myelin_lag_events", "projector"] >= each
    assert stalled["myelin_streams_open",] == 1


def test_settings_that_would_lose_or_split_data_are_refused(server, tmp_path):
    given, elsewhere = server.environment, server.s3.new_bucket("elsewhere")

    def refusal(**settings):
        with pytest.raises(SetupError) as raised:
            operate(given | settings, tmp_path, admin_tasks.list_projections)
        return str(raised.value)

    assert "MYELIN_S3_URL, or large blobs would stay" in refusal(MYELIN_S3_URL="")
    assert "MYELIN_KEYRING_URL, or keys would stay" in refusal(MYELIN_KEYRING_URL="")
    assert "MYELIN_MASTER_KEY, or each machine" in refusal(MYELIN_MASTER_KEY="")
    assert "master key is not the one" in refusal(MYELIN_MASTER_KEY="A" * 43 + "=")
    assert "has no file myelin-installation" in refusal(MYELIN_S3_URL=elsewhere)
    assert "cannot be used" in refusal(MYELIN_S3_URL=f"{elsewhere}-missing")
    assert "another bucket" in refusal(MYELIN_KEYRING_URL=given["MYELIN_S3_URL"])
    swapped = refusal(
        MYELIN_S3_URL=given["MYELIN_KEYRING_URL"], MYELIN_KEYRING_URL=given["MYELIN_S3_URL"]
    )
    assert "but holds the keys of" in swapped
    for budget in ("4", "0", "-1", "many", "7.5"):
        assert "MYELIN_DATABASE_MAX_CONN" in refusal(MYELIN_DATABASE_MAX_CONNECTIONS=budget)
    for proxies in ("*", "0.0.0.0/0", "proxy.example", "10.0.0.1/8"):
        assert "MYELIN_TRUSTED_PROXIES" in refusal(MYELIN_TRUSTED_PROXIES=proxies)
    assert "MYELIN_METRICS_ADDRESS" in refusal(MYELIN_METRICS_ADDRESS="9420")
    assert "MYELIN_PUBLIC_URL" in refusal(MYELIN_PUBLIC_URL="myelin.example")

    other = server.new_database("other")
    assert "run `myelin migrate`" in refusal(**other)
    with psycopg.connect(other["MYELIN_DATABASE_OWNER_URL"]) as owner:
        apply_migrations(owner, known_migrations()[:1])
        owner.execute("GRANT USAGE ON SCHEMA log TO myelin")
        owner.execute("GRANT SELECT ON log.migrations TO myelin")
    assert "of an older Myelin" in refusal(**other)
    running = psycopg.connect(other["MYELIN_DATABASE_URL"], application_name="myelin edge")
    with running, pytest.raises(SetupError, match="still connected: myelin edge"):
        migrate(*other.values())
    with psycopg.connect(other["MYELIN_DATABASE_OWNER_URL"]) as owner:
        owner.execute("INSERT INTO log.migrations VALUES ('9999_future.sql')")
    assert "A newer Myelin" in refusal(**other)

    twin = server.myelin("serve", "projector", "--data", server.members["projector-1"].directory)
    assert (twin.returncode, twin.stderr.count("\n")) == (1, 1)
    assert "give each its own --data" in twin.stderr


@pytest.mark.skipif(not os.environ.get("TEST_RESTORE"), reason="needs TEST_RESTORE=1")
def test_it_is_backed_up_from_anywhere_and_restored_into_other_services(server, admin, tmp_path):
    admin.post(ISSUES, title="Kept")
    taken = server.myelin("backup", tmp_path / "backups")
    assert taken.returncode == 0, taken.stderr
    other = server.new_database("restored") | {
        "MYELIN_S3_URL": server.s3.new_bucket("restored-blobs"),
        "MYELIN_KEYRING_URL": server.s3.new_bucket("restored-keys"),
    }
    restored = server.myelin("restore", tmp_path / "backups", "--data", tmp_path / "new", **other)
    assert restored.returncode == 0, restored.stderr
    assert "myelin serve" in restored.stdout
    assert len(server.s3.names("restored-blobs")) == len(server.s3.names("blobs"))

    async def title(core):
        session = await operate_on(core, admin.org_name)
        return (await core.query(session, VIEW_ISSUE, NameIssue("DX-1"))).title

    assert operate(server.environment | other, tmp_path, title) == "Kept"
    with psycopg.connect(other["MYELIN_DATABASE_URL"]) as connection:
        connection.execute("INSERT INTO feed.unfinished_restore VALUES ('any')")
    with pytest.raises(SetupError, match="has not finished"):
        operate(server.environment | other, tmp_path, title)


@pytest.mark.slow
def test_killing_any_one_process_or_nats_node_loses_and_doubles_nothing(
    server, admin, work, tmp_path
):
    admin.post("/projects/DX/repos", name="app")
    work.commit(simple())
    remote, stopping = admin.remote("app"), threading.Event()
    filed, pushed = {}, {}

    def persist(method, **fields):
        while True:
            with suppress(httpx.TransportError):
                response = admin.request(method, ISSUES, **fields)
                if response.status_code != 503:
                    assert response.is_success, response.text
                    return response.json()
            time.sleep(0.05)

    def file_issues(writer):
        for number in itertools.takewhile(lambda _: not stopping.wait(0.02), itertools.count()):
            title = f"Writer {writer}, issue {number}"
            key = persist("POST", key=title, title=title)["key"]
            assert key in {issue["key"] for issue in persist("GET", limit=200)["items"]}
            filed[title] = key

    def push_branches():
        for number in itertools.takewhile(lambda _: not stopping.wait(0.2), itertools.count()):
            # Every fifth pack is too large for the database.
            tip = work.commit({"noise": os.urandom(100 if number % 5 else 1_200_000)})
            branch = f"refs/heads/b{number}"
            eventually(lambda b=branch: work.attempt("push", remote, f"@:{b}").returncode == 0)
            pushed[branch] = tip

    def wait_for_more_work():
        issues, branches = len(filed), len(pushed)
        eventually(
            lambda: (
                any(worker.done() and worker.result() for worker in workers)
                or (len(filed) > issues + 6 and len(pushed) > branches + 1)
            ),
            seconds=60,
        )

    def outlive(name, is_replaced=lambda: True):
        server.members[name].kill()
        wait_for_more_work()
        eventually(is_replaced, seconds=60)
        server.members[name].start()
        killed.append(name)

    def is_relaying():
        with suppress(nats.errors.Error, TimeoutError):
            return server.stream().state.last_seq > stream.state.last_seq + 20
        return False

    killed, stream = [], server.stream()
    assert stream.config.num_replicas == 3
    leader, *followers = sorted(NATS_NODES, key=lambda node: node != stream.cluster.leader)
    with ThreadPoolExecutor(3) as threads:
        workers = [threads.submit(file_issues, writer) for writer in range(2)]
        workers.append(threads.submit(push_branches))
        try:
            for edge, node in zip(EDGES, followers, strict=True):
                outlive(node)
                outlive(edge)
                outlive(server.holder_of("projector"))
                outlive(server.holder_of("reactors"), lambda: server.holder_of("reactors"))
                server.await_whole()
            stream = server.stream()
            outlive(leader, is_relaying)
        finally:
            stopping.set()
        for worker in workers:
            worker.result()

    assert sorted(killed) == sorted([*EDGES, *PROJECTORS, *RUNNERS, *NATS_NODES])
    listed = admin.every(ISSUES, limit=1000)
    assert sorted((issue["title"], issue["key"]) for issue in listed) == sorted(filed.items())
    assert set(filed.values()) == {f"DX-{number}" for number in range(1, len(filed) + 1)}
    assert work.remote_refs(remote) == pushed
    WorkTree.clone(remote, tmp_path / "back", "--mirror").git("fsck", "--strict", "--full")
    # A reactor starts one run for each push, whichever runner it was in.
    eventually(lambda: len(admin.every("/repos/app/runs")) >= len(pushed))
    started = [run["commit"] for run in admin.every("/repos/app/runs")]
    assert sorted(started) == sorted(pushed.values())
    assert admin.myelin("audit", "verify").returncode == 0


@pytest.mark.slow
def test_sigterm_ends_each_process_cleanly_and_a_start_drops_what_was_deleted(server, sides, work):
    repo = sides[0].post("/projects/DX/repos", name="app")
    work.git("push", sides[0].remote("app"), "main")
    (copy,) = server.members["edge-1"].directory.glob(f"cache/git/*/{repo['id']}")
    with Stream(sides[0], "chat") as stream:
        for name in ("edge-1", "projector-1", "runner-1"):
            assert server.members[name].stop() == 0
        assert list(stream) == []
    assert sides[1].post(ISSUES, title="Served by the rest")["key"] == "DX-1"
    assert len(sides[1].get(ISSUES)["items"]) == 1
    sides[1].call("DELETE", "/repos/app", confirm="app")
    server.members["edge-1"].start()
    eventually(lambda: not copy.exists())
