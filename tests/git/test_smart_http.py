import os
import subprocess

import pytest
from dulwich.protocol import pkt_line

from tests.support.git import WorkTree
from tests.support.people import race

ZERO = "0" * 40


def raw_push(person, commands, pack):
    lines = [pkt_line(f"{command}\0report-status".encode()) for command in commands]
    address = f"/git/{person.org_name}/platform/api.git/git-receive-pack"
    return person.http.post(address, content=b"".join(lines) + b"0000" + pack)


@pytest.mark.parametrize("version", [0, 2])
def test_a_long_history_comes_back_identical(tmp_path, admin, remote, version):
    protocol = ["-c", f"protocol.version={version}"]
    work = WorkTree.init(tmp_path / "work")
    work.grow(3000)
    work.git("tag", "--annotate", "--message=First", "v1", "main~2000")
    work.git("branch", "topic/é#1", "main~5")
    work.git("branch", b"latin\xe9".decode(errors="surrogateescape"), "main~6")
    work.git(*protocol, "push", "--mirror", remote)

    back = WorkTree.clone(remote, tmp_path / "back", "--mirror", *protocol)
    back.git("fsck", "--strict", "--full")
    assert back.git("show-ref", "--head", "-d") == work.git("show-ref", "--head", "-d")

    tip = work.commit({"src/part1/file1.txt": "a thin delta\n" * 30})
    work.git(*protocol, "push", remote, "main", ":topic/é#1")
    back.git("fetch", "--prune")
    assert back.git("rev-parse", "main") == tip
    assert back.git("show-ref") == "\n".join(
        line for line in work.git("show-ref").splitlines() if "topic" not in line
    )
    assert admin.get("/repos")["items"] == [admin.get("/repos/platform%2Fapi")]
    assert admin.get("/repos/platform%2Fapi")["default_branch"] == "main"


@pytest.mark.parametrize("version", [0, 2])
def test_an_empty_repository_clones(tmp_path, remote, version):
    back = WorkTree.clone(remote, tmp_path / "back", "-c", f"protocol.version={version}")
    assert back.git("for-each-ref") == ""


def test_sixteen_racing_pushes_to_one_ref_have_one_winner(tmp_path, work, remote):
    work.git("push", remote, "main")
    base = work.git("rev-parse", "HEAD")
    tips = [
        work.git("commit-tree", "-p", base, "-m", f"Racer {n}", "HEAD^{tree}") for n in range(16)
    ]
    results = race(16, lambda n: work.attempt("push", remote, f"{tips[n]}:refs/heads/main"))
    (winner,) = [tip for tip, result in zip(tips, results, strict=True) if result.returncode == 0]
    assert work.remote_refs(remote) == {"refs/heads/main": winner}
    WorkTree.clone(remote, tmp_path / "back").git("fsck", "--strict")


def test_sixteen_pushes_that_all_saw_the_same_ref_have_one_winner(admin, work, remote):
    work.git("push", remote, "main")
    base = work.git("rev-parse", "HEAD")
    tips = [
        work.git("commit-tree", "-p", base, "-m", f"Racer {n}", "HEAD^{tree}") for n in range(16)
    ]
    packs = [work.attempt("pack-objects", "--stdout", stdin=f"{t}\n".encode()).stdout for t in tips]
    reports = race(16, lambda n: raw_push(admin, [f"{base} {tips[n]} refs/heads/main"], packs[n]))
    (winner,) = [t for t, r in zip(tips, reports, strict=True) if "ok refs/heads/main" in r.text]
    assert work.remote_refs(remote) == {"refs/heads/main": winner}
    for loser in set(tips) - {winner}:
        assert f"{loser} refs" not in raw_push(admin, [f"{ZERO} {loser} refs/heads/x"], b"").text
    assert "refs/heads/x" not in work.remote_refs(remote)


def test_a_large_push_streams_and_survives_the_loss_of_the_cache(
    tmp_path, server, org, work, remote
):
    tip = work.commit({"noise": os.urandom(5 << 20)})
    work.git("push", remote, "main")
    server.drop_git_copies(org)
    assert WorkTree.clone(remote, tmp_path / "back").git("rev-parse", "HEAD") == tip


def test_who_may_fetch_and_push(org, work, remote):
    work.git("push", remote, "main")
    reader, outsider = org.add("reader", "reader"), org.add("outsider")
    assert work.remote_refs(reader.remote("platform/api"))
    refused = work.attempt("push", reader.remote("platform/api"), "main:other")
    assert "You need the writer role" in refused.errors
    assert "not found" in work.attempt("ls-remote", outsider.remote("platform/api")).errors
    wrong_token = remote.replace(org.admin.token, "wrong")
    assert "Authentication failed" in work.attempt("ls-remote", wrong_token).errors


def test_bad_pushes_are_refused_with_a_reason_and_move_no_ref(org, admin, work, remote):
    tip, tree = work.git("rev-parse", "HEAD", "HEAD^{tree}").split()
    whole = work.attempt("pack-objects", "--stdout", "--revs", stdin=b"HEAD\n").stdout
    commit_alone = work.attempt("pack-objects", "--stdout", stdin=f"{tip}\n".encode()).stdout
    head = org.head
    for command, pack, reason in [
        (f"{ZERO} {tip} refs/heads/main", whole[:-30], "damaged or cut short"),
        (f"{ZERO} {tip} refs/heads/main", whole[:40] + b"xx" + whole[42:], "damaged or cut short"),
        (f"{ZERO} {tip} refs/heads/main", commit_alone, "lacks objects"),
        (f"{ZERO} {tip} refs/heads/main", b"", "lacks the object"),
        (f"{ZERO} {tree} refs/heads/main", whole, "must point to a commit"),
        (f"{ZERO} {tip} refs/heads/../../config", whole, "not a valid ref name"),
        (f"{ZERO} {tip} refs/heads/{'a' * 251}", whole, "not a valid ref name"),
        (f"{ZERO} {tip} HEAD", whole, "not a valid ref name"),
        (f"{tip} {tip[::-1]} refs/heads/main", whole, "ng refs/heads/main"),
        ("nonsense", whole, "malformed"),
    ]:
        assert reason in raw_push(admin, [command], pack).text
    assert org.head == head


@pytest.mark.parametrize(
    "page", ["repos/platform/api", "repos/platform/api/-/files/main", "platform/api.git"]
)
def test_cloning_a_page_names_the_clone_url(server, org, work, page):
    asking = ["git", "ls-remote", f"{server.url}/{org.name}/{page}"]
    refused = subprocess.run(asking, env=work.environment, capture_output=True, text=True)
    assert f"Use {server.url}/git/{org.name}/platform/api.git\n" in refused.stderr
