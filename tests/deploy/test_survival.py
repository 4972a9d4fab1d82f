"""What was acknowledged survives whatever happens to the processes and to disposable state."""

import itertools
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.git import WorkTree
from tests.support.people import Organisation
from tests.support.server import eventually

ISSUES = "/projects/DX/issues"


@pytest.mark.slow
def test_sigkill_of_every_process_loses_nothing_and_duplicates_nothing(
    spare_server, work, tmp_path
):
    admin = Organisation(spare_server).admin
    admin.post("/projects/DX/repos", name="busy")
    remote, stopping = admin.remote("busy"), threading.Event()
    filed, pushed = {}, {}

    def file_issues(writer):
        for number in itertools.count():
            title = f"Writer {writer}, issue {number}"
            while title not in filed:
                try:
                    response = admin.request("POST", ISSUES, key=title, title=title)
                except httpx.TransportError:
                    stopping.wait(0.1)
                    continue
                assert response.status_code in (201, 503), response.text
                if response.is_success:
                    filed[title] = response.json()["key"]
            if stopping.is_set():
                return

    def push_branches():
        for number in itertools.count():
            # Every fifth pack is too large for the database.
            tip = work.commit({"noise": os.urandom(100 if number % 5 else 1_200_000)})
            if work.attempt("push", remote, f"HEAD:refs/heads/b{number}").returncode == 0:
                pushed[f"refs/heads/b{number}"] = tip
            elif not stopping.is_set():
                stopping.wait(0.5)
            if stopping.is_set():
                return

    def wait_for_more_work():
        issues, branches = len(filed), len(pushed)
        eventually(lambda: len(filed) > issues + 100 and len(pushed) > branches + 5, seconds=60)

    with ThreadPoolExecutor(5) as threads:
        workers = [threads.submit(file_issues, writer) for writer in range(4)]
        workers.append(threads.submit(push_branches))
        try:
            for _ in range(2):
                wait_for_more_work()
                spare_server.kill_everything()
                spare_server.start()
            wait_for_more_work()
        finally:
            stopping.set()
        for worker in workers:
            worker.result()

    listed = admin.every(ISSUES, limit=1000)
    assert sorted((issue["title"], issue["key"]) for issue in listed) == sorted(filed.items())
    assert set(filed.values()) == {f"DX-{number}" for number in range(1, len(filed) + 1)}
    assert pushed.items() <= work.remote_refs(remote).items()
    WorkTree.clone(remote, tmp_path / "back", "--mirror").git("fsck", "--strict", "--full")


@pytest.mark.slow
def test_deleting_all_that_is_disposable_loses_nothing(spare_server, work, tmp_path):
    admin = Organisation(spare_server).admin
    admin.post("/projects/DX/repos", name="kept")
    for number in range(3):
        admin.post(ISSUES, title=f"Issue {number}")
        tip = work.commit({"noise": os.urandom(1 + number * 700_000)})
        work.git("push", admin.remote("kept"), "main")
    admin.post("/issues/DX-2/close")

    def everything():
        return admin.get(ISSUES, state="all"), admin.get("/repos")

    before = everything()
    for deletion in (
        "DROP SCHEMA read CASCADE",
        "DROP TABLE read.issues",
        "DELETE FROM feed.checkpoints",
        "TRUNCATE read.issues, read.pushes, feed.checkpoints",
    ):
        spare_server.sql(deletion)
        assert everything() == before, deletion

    spare_server.child("projector").suspend()
    # It may have been stopped inside a transaction, whose locks would last half a minute.
    spare_server.sql(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE application_name = 'myelin projector'"
    )
    spare_server.sql("DROP SCHEMA read CASCADE")
    spare_server.kill_everything()
    shutil.rmtree(spare_server.data / "cache")
    shutil.rmtree(spare_server.data / "nats")
    spare_server.start()
    assert everything() == before
    back = WorkTree.clone(admin.remote("kept"), tmp_path / "back")
    back.git("fsck", "--strict", "--full")
    assert back.git("rev-parse", "HEAD") == tip
    assert admin.post(ISSUES, title="And it goes on")["key"] == "DX-4"
