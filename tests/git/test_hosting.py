"""Kinds of clone, awkward pushes, and keeping a busy repository small."""

import socket
from datetime import UTC, datetime

from dulwich.protocol import pkt_line
from hypothesis import given
from hypothesis import strategies as st

from domain.git.compaction import COMPACT_ABOVE
from domain.git.model import GIT, RefUpdated
from domain.git.names import NO_OBJECT
from runners.sweeper import sweep
from store.git.listings import RefListings
from tests.support.git import WorkTree
from tests.support.server import eventually
from tests.support.streams import folded


def test_shallow_and_partial_clones(tmp_path, remote):
    work = WorkTree.init(tmp_path / "work")
    work.grow(800)
    work.git("push", remote, "main")

    shallow = WorkTree.clone(remote, tmp_path / "shallow", "--depth=2")
    assert shallow.git("rev-list", "--count", "HEAD") == "2"
    shallow.commit({"from": "a shallow clone"})
    shallow.git("push")
    shallow.git("fetch", "--unshallow")
    assert shallow.git("rev-list", "--count", "HEAD") == "801"

    partial = WorkTree.clone(remote, tmp_path / "partial", "--filter=blob:none")
    assert "?" in partial.git("rev-list", "--objects", "--missing=print", "HEAD")
    old_file = "HEAD~750:src/part1/file1.txt"
    assert partial.git("show", old_file) == shallow.git("show", old_file)


def test_a_repeated_clone_is_never_stale(tmp_path, work, remote):
    for number in range(2):
        tip = work.commit({"a": str(number)})
        work.git("push", remote, "main")
        for repeat in range(2):
            back = WorkTree.clone(remote, tmp_path / f"clone-{number}-{repeat}")
            assert back.git("rev-parse", "HEAD") == tip


def test_a_shallow_push_that_lacks_parents_is_refused(tmp_path, work, remote):
    work.commit({"a": "1"})
    shallow = WorkTree.clone(f"file://{work.path}", tmp_path / "shallow", "--depth=1")
    assert "git fetch --unshallow" in shallow.attempt("push", remote, "main").errors
    assert work.remote_refs(remote) == {}


def test_a_push_over_a_limit_is_told_which(work, remote):
    work.commit({"a.txt": "a"})
    pushed = work.attempt("push", *["--push-option=a"] * 101, remote, "main")
    assert pushed.returncode != 0
    assert "at most 100 options" in pushed.errors
    assert not work.git("ls-remote", remote)


def test_a_sha256_repository_is_refused(tmp_path, work, remote):
    modern = WorkTree.init(tmp_path / "modern", "--object-format=sha256")
    modern.commit({"a": "1"})
    assert "hash algorithm" in modern.attempt("push", remote, "main").errors
    assert work.remote_refs(remote) == {}


def test_a_connection_cut_mid_push_moves_no_ref_and_leaves_nothing(server, org, work, remote):
    pack = work.attempt("pack-objects", "--stdout", "--revs", stdin=b"HEAD\n").stdout
    command = f"{NO_OBJECT} {work.git('rev-parse', 'HEAD')} refs/heads/main\0report-status"
    body = pkt_line(command.encode()) + b"0000" + pack
    head = (
        f"POST /git/{org.name}/platform/api.git/git-receive-pack HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {org.admin.token}\r\nContent-Length: {len(body)}\r\n\r\n"
    )

    def waiting():
        quarantines = (each / "cache/git/quarantine" for each in server.edge_directories)
        return [path for quarantine in quarantines for path in quarantine.glob("*")]

    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(head.encode() + body[:-10])
        eventually(waiting)
    eventually(lambda: not waiting())
    assert work.remote_refs(remote) == {}


def test_packs_are_compacted_and_the_replaced_ones_swept(tmp_path, server, org, work, remote):
    for number in range(COMPACT_ABOVE + 6):
        tip = work.commit({f"file{number % 3}": f"version {number}\n" * 50})
        work.git("push", remote, "main")
    compactions = "SELECT 1 FROM log.events WHERE org = %s AND name = 'git.pack.compacted'"
    eventually(lambda: server.sql(compactions, [org.id]))

    def stored():
        return server.sql("SELECT count(*) FROM log.blobs WHERE org = %s", [org.id])[0][0]

    server.with_core(lambda core: sweep(core.stores, datetime(2020, 1, 1, tzinfo=UTC)))
    assert stored() > COMPACT_ABOVE
    server.with_core(lambda core: sweep(core.stores, datetime.now(UTC)))
    assert stored() < 10
    server.drop_git_copies(org)
    back = WorkTree.clone(remote, tmp_path / "back")
    back.git("fsck", "--strict", "--full")
    assert back.git("rev-parse", "HEAD") == tip

    org.admin.call("DELETE", "/repos/platform%2Fapi", confirm="platform/api")
    server.with_core(lambda core: sweep(core.stores, datetime.now(UTC)))
    assert stored() == 0


def spell(name, target):
    return name + target


@given(st.lists(st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from("012")), max_size=60)))
def test_a_patched_listing_equals_a_fresh_one(pushes):
    listings, state = RefListings(), GIT.initial
    for push in pushes:
        moves = [RefUpdated(f"refs/heads/{name}", NO_OBJECT, digit * 40) for name, digit in push]
        state = folded(GIT, *moves, state=state)
        assert listings.lines("repo", state, spell) == RefListings().lines("repo", state, spell)
