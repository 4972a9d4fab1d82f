"""`myelin up` and the operator's commands."""

import socket

import httpx
import psutil
import pytest
from msgspec.structs import replace

from deploy.soundness import require_same_places
from store.settings import SetupError
from tests.support.people import Organisation
from tests.support.server import eventually
from tests.support.services import USES_CLUSTER

CHILDREN = ("postgres", "nats", "valkey", "projector", "runner", "edge")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_first_start_prints_a_link_and_sigterm_stops_everything(own_server):
    with httpx.Client(follow_redirects=True) as visitor:
        assert "Welcome to team" in visitor.get(own_server.sign_in_link).text
    assert own_server.is_whole()
    processes = own_server.processes()
    assert own_server.stop() == 0
    assert [process for process in processes if not is_gone(process)] == []


@pytest.mark.skipif(USES_CLUSTER, reason="no `myelin up` holds the cluster's directories")
def test_a_second_up_and_a_taken_port_each_get_one_line(server, tmp_path):
    second = server.myelin("up", "--port", "0")
    assert (second.returncode, second.stderr.count("\n")) == (1, 1)
    assert "already running" in second.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = server.myelin("up", "--port", str(port), "--data", str(tmp_path / "other"))
    assert refused.stderr == f"myelin: Port {port} is already in use; choose another with --port\n"


@pytest.mark.slow
def test_each_child_that_dies_is_restarted(spare_server):
    admin = Organisation(spare_server).admin
    for number, name in enumerate(CHILDREN, 1):
        victim = spare_server.child(name)
        victim.kill()
        eventually(lambda: spare_server.child(name) not in (None, victim))  # noqa: B023
        eventually(spare_server.is_whole)
        created = admin.myelin("issue", "create", f"After {name} died")
        assert created.stdout.startswith(f"DX-{number} "), created.stderr
        assert admin.myelin("issue", "list").stdout.count("\n") == number


@pytest.mark.slow
def test_it_serves_while_the_broker_and_valkey_hang(spare_server):
    admin = Organisation(spare_server).admin
    frozen = [spare_server.child("nats"), spare_server.child("valkey")]
    try:
        for process in frozen:
            process.suspend()
        for number in range(1, 6):
            admin.post("/projects/DX/issues", title="Unbrokered")
            assert len(admin.get("/issues")["items"]) == number
        health = admin.http.get("/readyz")
        assert (health.status_code, health.json()["parts"]["valkey"]) == (200, "down")
    finally:
        for process in frozen:
            process.resume()


@pytest.mark.slow
def test_children_do_not_outlive_a_killed_supervisor(spare_server):
    processes = spare_server.processes()
    spare_server.process.kill()
    spare_server.start()
    eventually(lambda: all(map(is_gone, processes)))


@pytest.mark.slow
def test_operator_commands_work_while_it_is_stopped(spare_server):
    spare_server.stop()
    assert spare_server.myelin("admin", "org", "add", "second").returncode == 0
    assert (
        spare_server.myelin("admin", "user", "add", "newcomer", "--org", "second").returncode == 0
    )
    token = spare_server.myelin("admin", "token", "newcomer", "--org", "second").stdout
    assert spare_server.myelin("admin", "token", "newcomer").returncode == 1
    spare_server.start()
    me = spare_server.myelin("user", "me", MYELIN_EDGE=spare_server.url, MYELIN_TOKEN=token)
    assert "organisation: second" in me.stdout


@pytest.mark.slow
def test_a_lost_or_wrong_master_key_stops_the_start(own_server):
    own_server.stop()
    (own_server.data / "keyring" / "master.key").unlink()
    assert "master key is missing" in own_server.myelin("up", "--port", "0").stderr
    wrong = own_server.myelin("up", "--port", "0", MYELIN_MASTER_KEY="A" * 43 + "=")
    assert "is not the one" in wrong.stderr


@pytest.mark.skipif(USES_CLUSTER, reason="the cluster keeps nothing in a directory")
def test_its_database_cannot_be_used_with_blobs_and_keys_elsewhere(server, tmp_path):
    with pytest.raises(SetupError, match="blobs must hold the blobs of"):
        require_same_places(replace(server.settings, data=str(tmp_path)))
    with pytest.raises(SetupError, match="keeps its keys in a data directory"):
        require_same_places(replace(server.settings, keyring_url="http://a:b@127.0.0.1:1/keys"))


def test_ci_jobs_cannot_be_made_a_trusted_proxy(server, tmp_path):
    settings = {"MYELIN_TRUSTED_PROXIES": "127.0.0.0/8", "MYELIN_RUNNER_JOBS": "1"}
    refused = server.myelin("up", "--port", "0", "--data", tmp_path, **settings)
    assert "CI jobs reach the Edge from 127.0.0.2" in refused.stderr
