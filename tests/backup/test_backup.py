import json
import random
import resource
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.support.git import WorkTree
from tests.support.people import Organisation, Person
from tests.support.privacy import erase
from tests.support.server import MYELIN, Server, eventually


@pytest.fixture(scope="module")
def source(tmp_path_factory, s3):
    """Its blobs and keys are in buckets, and those of what is restored from it in directories."""
    places = {
        "MYELIN_S3_URL": s3.new_bucket("backed-up-blobs"),
        "MYELIN_KEYRING_URL": s3.new_bucket("backed-up-keys"),
    }
    with Server(tmp_path_factory.mktemp("source") / "data", **places) as running:
        yield running


@pytest.fixture
def admin(source):
    return Organisation(source).admin


def back_up(server, destination, *options):
    done = server.myelin("backup", str(destination), "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def push_noise(work, remote, seed):
    work.commit({f"noise{seed}": random.Random(seed).randbytes(2 << 20)})
    work.git("push", remote, "main")


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_a_backup_taken_among_writes_restores_whole_after_a_killed_restore(
    source, admin, work, remote, tmp_path
):
    push_noise(work, remote, seed=1)
    admin.post("/projects/DX/issues", title="From before the backup")
    stop, destination = threading.Event(), tmp_path / "the backups"

    def keep_writing():
        for number in count():
            work.commit({"counter": str(number)})
            work.git("push", remote, "main")
            admin.post("/projects/DX/issues", title=f"During {number}")
            if stop.is_set():
                return

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(keep_writing)
        taken = back_up(source, destination)
        stop.set()
        writing.result()
    admin.post("/projects/DX/issues", title="Too late")
    assert not any(b"From before" in held for held in contents(destination).values())

    copy = Server(tmp_path / "restored")
    with subprocess.Popen([MYELIN, "restore", destination], env=copy.environment) as cut_short:
        eventually((copy.data / "keyring" / "master.key").exists)
        cut_short.kill()
    assert "did not finish" in copy.myelin("up", "--port", str(copy.port)).stderr
    restored = copy.myelin("restore", str(destination))
    assert f"Restored {taken['snapshot']}" in restored.stdout, restored.stderr
    assert "Read models:" in restored.stderr

    with copy:
        assert (
            Person(copy, admin.org_name, "admin", admin.token)
            .request("GET", "/projects")
            .status_code
            == 401
        )
        back = Person(copy, admin.org_name, "admin")
        titles = [issue["title"] for issue in back.every("/issues")]
        assert titles[-1] == "From before the backup"
        assert "Too late" not in titles
        assert back.get("/search", query="backup")["items"]
        assert back.post("/projects/DX/issues", title="After")["key"] == f"DX-{len(titles) + 1}"
        assert back.post("/audit/verification")["fault"] is None
        clone = WorkTree.clone(back.remote("platform/api"), tmp_path / "clone")
        clone.git("fsck", "--strict", "--full")
        work.git("merge-base", "--is-ancestor", clone.git("rev-parse", "HEAD"), "HEAD")
        assert (clone.path / "noise1").read_bytes() == (work.path / "noise1").read_bytes()
        assert "is not empty" in copy.myelin("restore", str(destination)).stderr


@pytest.mark.slow
def test_a_failed_backup_spoils_nothing_and_the_next_copies_only_what_is_new(
    source, admin, work, remote, tmp_path
):
    push_noise(work, remote, seed=2)
    admin.post("/projects/DX/issues", title="Erased while the backup is out of reach")
    destination = tmp_path / "backups"
    first = back_up(source, destination)
    away = destination.rename(tmp_path / "unmounted")
    statement = erase(admin, "issue-text")["statement"]
    assert statement["unreached_backups"] == [str(destination)]
    away.rename(destination)
    (key,) = destination.rglob(f"{statement['erased'][0]['keys_destroyed'][0]}.key")
    before = contents(destination)
    del before[key]
    push_noise(work, remote, seed=3)

    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    command = [MYELIN, "backup", destination]
    full = subprocess.run(
        command, env=source.environment, preexec_fn=with_little_room, capture_output=True, text=True
    )
    assert (full.returncode, "earlier ones are whole" in full.stderr) == (1, True)
    after = contents(destination)
    assert {
        path: after[path] for path in after if path in before or path.suffix != ".erased"
    } == before

    with subprocess.Popen(command, env=source.environment, stderr=subprocess.PIPE) as killed:
        killed.stderr.readline()
        killed.kill()
    assert contents(destination).items() >= before.items()

    orphan = destination / "blobs" / "gone"
    orphan.write_text("No snapshot needs this")
    second = back_up(source, destination, "--keep", "1")
    # The killed one may have got as far as the new pack.
    assert second["new_blobs"] <= 1 == second["blobs"] - first["blobs"]
    assert second["removed"][0] == first["snapshot"]
    assert [path.name for path in (destination / "snapshots").iterdir()] == [second["snapshot"]]
    assert len(contents(destination / "blobs")) == second["blobs"]


@pytest.mark.slow
def test_what_is_not_this_installations_whole_backup_is_refused(source, server, tmp_path):
    destination, target = tmp_path / "backups", Server(tmp_path / "restored")
    destination.mkdir()
    (destination / "photo.jpg").touch()
    assert "neither empty nor" in source.myelin("backup", str(destination)).stderr
    assert "not a directory" in source.myelin("backup", str(destination / "photo.jpg")).stderr
    assert "no complete Myelin backup" in target.myelin("restore", str(destination)).stderr

    shutil.rmtree(destination)
    name = back_up(source, destination)["snapshot"]
    assert "another installation" in server.myelin("backup", str(destination)).stderr
    other_key = {"MYELIN_MASTER_KEY": "A" * 43 + "="}
    assert "not the one" in target.myelin("restore", str(destination), **other_key).stderr
    with (destination / "snapshots" / name / "events.tsv.gz").open("ab") as events:
        events.write(b"!")
    assert "is damaged: events.tsv.gz" in target.myelin("restore", str(destination)).stderr
    assert not target.data.exists()
