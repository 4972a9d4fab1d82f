"""The runner's sweeper, left to itself."""

import os
import shutil

import pytest

from domain.git.compaction import COMPACT_ABOVE
from tests.support.git import WorkTree
from tests.support.people import Organisation
from tests.support.server import Server, eventually


@pytest.mark.slow
def test_it_deletes_what_was_released_and_nothing_else(tmp_path, work, with_lfs):
    with Server(tmp_path / "data", MYELIN_SWEEP_AFTER_SECONDS="1") as server:
        admin = Organisation(server).admin

        def stored():
            small = {blob for (blob,) in server.sql("SELECT id FROM log.blobs")}
            return small | {path.name for path in server.data.glob("blobs/*/*/*")}

        def push(name):
            before = stored()
            admin.post("/projects/DX/repos", name=name)
            work.git("push", admin.remote(name), "main")
            return stored() - before

        # The twins hold the same bytes, in the database and on the shelf, in packs and in LFS.
        files = {"packed": os.urandom(2 << 20), "large.bin": os.urandom(2 << 20), "small.bin": b"s"}
        work.commit(files)
        kept, doomed = push("kept"), push("doomed")
        assert len(kept) == len(doomed) == 3
        admin.call("DELETE", "/repos/doomed", confirm="doomed")
        eventually(lambda: not stored() & doomed)
        assert stored() == kept

        for number in range(COMPACT_ABOVE + 2):
            tip = work.commit({"counter": str(number)})
            work.git("push", "--no-verify", admin.remote("kept"), "main")
        eventually(lambda: len(stored()) < 10)

        shutil.rmtree(server.data / "cache" / "git")
        work.git("clone", admin.remote("kept"), str(tmp_path / "back"))
        back = WorkTree(tmp_path / "back")
        back.git("fsck", "--strict", "--full")
        assert back.git("rev-parse", "HEAD") == tip
        assert {name: (back.path / name).read_bytes() for name in files} == files
