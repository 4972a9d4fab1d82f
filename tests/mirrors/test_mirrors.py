from datetime import UTC, datetime

import pytest

from commands.remotes import interrupt_transfers
from domain.remotes.model import Attempt, MirrorState, Remote
from runners.remotes.peer import shared
from tests.support.forge import PASSWORD, USER
from tests.support.mirrors import MIRRORS, settled
from tests.support.server import eventually


@pytest.mark.slow
def test_a_mirror_follows_pushes(admin, remote, private, work):
    work.git("push", remote, "main", "main:topic", "main:refs/notes/kept-here")
    adding = ["repo", "mirror", "add", "platform/api", private.url, "--username", USER]
    assert admin.myelin(*adding, "--with-token", stdin=f"{PASSWORD}\n").returncode == 0
    assert settled(admin)["error"] is None
    assert set(work.remote_refs(str(private.path))) == {"refs/heads/main", "refs/heads/topic"}

    newest = work.commit({"a": "a"})
    work.git("tag", "v1")
    work.git("push", remote, "main", "v1", ":topic", "main:topic/a")
    assert settled(admin)["status"] == "synced"
    names = ("refs/heads/main", "refs/heads/topic/a", "refs/tags/v1")
    assert work.remote_refs(str(private.path)) == dict.fromkeys(names, newest)

    work.git("push", "--force", remote, "main~:topic/a")
    settled(admin)
    assert private.git("rev-parse", "topic/a") == work.git("rev-parse", "main~")
    listed = admin.myelin("repo", "mirror", "list", "platform/api").stdout
    assert listed.startswith(f"{private.url}\tsynced\t")
    removed = admin.myelin("repo", "mirror", "remove", "platform/api", private.url)
    assert "no longer mirrored" in removed.stdout
    assert admin.get(MIRRORS)["items"] == []


def test_what_only_the_mirror_has_is_never_lost(admin, remote, far, work):
    work.git("push", remote, "main", "main:other")
    theirs = work.commit({"theirs": "only there"})
    work.git("push", str(far.path), "main", "main:their-topic")
    admin.post(MIRRORS, url=far.url)
    assert "commits that Myelin lacks, on main" in settled(admin)["error"]
    assert far.git("rev-parse", "main", "their-topic").split() == [theirs, theirs]
    assert far.git("rev-parse", "other") == work.git("rev-parse", "main~")
    assert admin.myelin("repo", "mirror", "sync", "platform/api").returncode == 1

    work.git("push", remote, "main", "main:their-topic")
    assert admin.myelin("repo", "mirror", "sync", "platform/api").returncode == 0


def test_pull_requests_refs_stay_on_their_own_side(admin, remote, far, work):
    assert shared({"refs/pull/1/head": "a", "refs/heads/pull/1": "b"}) == {"refs/heads/pull/1": "b"}
    work.git("push", remote, "main")
    work.git("push", str(far.path), "main:refs/pull/7/head")
    admin.post(MIRRORS, url=far.url)
    assert settled(admin)["status"] == "synced"
    assert set(work.remote_refs(str(far.path))) == {"refs/heads/main", "refs/pull/7/head"}


def test_deleting_a_repository_removes_the_runners_copy(org, admin, remote, far, work):
    work.git("push", remote, "main")
    admin.post(MIRRORS, url=far.url)
    settled(admin)
    copies = org.server.data / "cache" / "runner-git" / org.id
    assert list(copies.iterdir())
    admin.call("DELETE", "/repos/platform%2Fapi", confirm="platform/api")
    eventually(lambda: not list(copies.iterdir()))
    assert far.git("rev-parse", "main") == work.git("rev-parse", "main")


def test_a_failed_push_is_retried_unasked_after_a_restart(org, admin, remote, forge, work):
    work.git("push", remote, "main")
    admin.post(MIRRORS, url=f"{forge.url}/{org.name}.git")
    assert "not found" in settled(admin)["error"]
    org.server.child("runner").kill()
    late = forge.create(f"{org.name}.git")
    eventually(lambda: settled(admin)["status"] == "synced")
    assert late.git("rev-parse", "main") == work.git("rev-parse", "main")


def test_pauses_double_up_to_an_hour():
    now = datetime(2030, 1, 1, tzinfo=UTC)
    failed = {"last": Attempt(1, 0, "down"), "attempted_at": now}
    mirrors = [MirrorState("", Remote("", None), "", failures=n, **failed) for n in (1, 2, 9999)]
    assert [(mirror.retry_at - now).total_seconds() for mirror in mirrors] == [5, 10, 3600]
    assert (mirrors[0].is_due(1, now), mirrors[0].is_due(2, now)) == (False, True)


@pytest.mark.parametrize(
    "leaving", [("DELETE", "/projects/DX/members/leaver"), ("POST", "/users/leaver/deactivate")]
)
def test_mirrors_are_for_maintainers_while_they_are(org, admin, remote, far, work, leaving):
    assert org.add("writer", "writer").request("POST", MIRRORS, url=far.url).status_code == 403
    assert org.add("outsider").request("GET", MIRRORS).status_code == 404
    org.add("leaver", "maintainer").post(MIRRORS, url=far.url)
    settled(admin)
    admin.call(*leaving)
    work.git("push", remote, "main")
    assert "no longer a maintainer" in settled(admin)["error"]
    assert work.remote_refs(str(far.path)) == {}


def test_managing_mirrors_in_a_browser(org, admin, remote, far, work, browse):
    work.git("push", remote, "main")
    page = browse(admin)
    page.goto(f"{org.server.url}/{org.name}/repos/platform/api/-/mirrors")
    page.get_by_label("Clone URL").fill(far.url)
    page.get_by_role("button", name="Add mirror").click()
    page.get_by_role("button", name="Sync now").click()
    assert settled(admin)["status"] == "synced"
    page.get_by_role("button", name="Remove").click()
    eventually(lambda: admin.get(MIRRORS)["items"] == [])


def test_a_restore_pauses_a_mirror_which_may_be_ahead(org, admin, remote, private, work):
    work.git("push", remote, "main")
    admin.post(MIRRORS, url=private.url, username=USER, password=PASSWORD)
    settled(admin)
    private.git("tag", "since-the-snapshot", "main")

    async def restore(core):
        await interrupt_transfers(await core.operate(org.id))

    org.server.with_core(restore)
    newest = work.commit({"a": "a"})
    work.git("push", remote, "main")
    paused = settled(admin)
    assert (paused["status"], paused["retry_at"]) == ("paused", None)
    assert private.git("tag") == "since-the-snapshot"

    admin.post("/repos/platform%2Fapi/mirror-syncs")
    assert settled(admin)["status"] == "synced"
    assert private.git("rev-parse", "main") == newest
