import hashlib
import json
import os

import pytest

from tests.support.forge import PASSWORD, USER
from tests.support.mirrors import MIRRORS, settled
from tests.support.people import Organisation

OID = hashlib.sha256(b"content").hexdigest()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{OID}\nsize 7\n"


@pytest.fixture
def elsewhere(server):
    """The repository `far` on another Myelin, with a token in its address."""
    owner = Organisation(server).admin
    owner.post("/projects/DX/repos", name="far")
    return owner.remote("far")


@pytest.mark.slow
def test_an_import_brings_those_of_all_history(admin, elsewhere, work, with_lfs, tmp_path):
    old, new = os.urandom(2 << 20), b"newer"
    work.commit({"a.bin": old})
    work.commit({"a.bin": new})
    work.git("remote", "add", "origin", elsewhere)
    work.git("push", "origin", "main")
    done = admin.myelin("repo", "import", elsewhere)
    assert "0 tags, with 2 Git LFS files\n" in done.stdout, done.stderr
    work.git("clone", admin.remote("far"), str(tmp_path / "back"))
    assert (tmp_path / "back/a.bin").read_bytes() == new
    work.git("-C", str(tmp_path / "back"), "checkout", "HEAD~")
    assert (tmp_path / "back/a.bin").read_bytes() == old


@pytest.mark.slow
def test_a_mirror_gets_them(admin, remote, elsewhere, work, with_lfs, tmp_path):
    files = {"first.bin": os.urandom(2 << 20), "later.bin": b"later"}
    work.git("remote", "add", "origin", remote)
    admin.post(MIRRORS, url=elsewhere)
    for name, content in files.items():
        work.commit({name: content})
        work.git("push", "origin", "main")
        assert settled(admin)["error"] is None
    work.git("clone", elsewhere, str(tmp_path / "back"))
    assert {name: (tmp_path / "back" / name).read_bytes() for name in files} == files


def test_a_mirror_without_lfs_gets_the_refs_and_fails(admin, remote, far, work, with_lfs):
    tip = work.commit({"a.bin": b"large"})
    work.git("remote", "add", "origin", remote)
    work.git("push", "origin", "main")
    admin.post(MIRRORS, url=far.url)
    assert "does not offer Git LFS" in settled(admin)["error"]
    assert far.git("rev-parse", "main") == tip


def test_those_that_the_source_lacks_are_counted(admin, far, work):
    work.commit({"a.bin": POINTER})
    work.git("push", str(far.path), "main")
    assert "did not have 1 of 1 Git LFS file" in admin.myelin("repo", "import", far.url).stdout


def test_a_download_is_guarded_checked_and_gets_no_credentials(admin, forges, private, work):
    forge, storage, unlisted = forges
    work.commit({"a.bin": POINTER})
    work.git("push", str(private.path), "main")

    def import_from(host, content):
        host.answers["/object"] = content
        offer = {"oid": OID, "actions": {"download": {"href": f"{host.url}/object"}}}
        batch = f"{private.url.removeprefix(forge.url)}/info/lfs/objects/batch"
        forge.answers[batch] = json.dumps({"objects": [offer]}).encode()
        signing_in = ("--username", USER, "--with-token")
        return admin.myelin("repo", "import", private.url, *signing_in, stdin=f"{PASSWORD}\n")

    assert "is a private address" in import_from(unlisted, b"content").stderr
    assert "arrived damaged" in import_from(storage, b"altered").stderr
    assert work.remote_refs(admin.remote("api")) == {}
    assert "with 1 Git LFS file\n" in import_from(storage, b"content").stdout
    assert {given for path, given in storage.requests if path == "/object"} == {None}
