"""One contract for each back end of the shelves, and what is built on them."""

import os
import secrets

import pytest
from cryptography.exceptions import InvalidTag

from store.keyring import Keyring, MissingKey
from store.shelves import BucketShelf, DirectoryShelf, get_bytes, put_bytes
from tests.support.git import WorkTree
from tests.support.people import Organisation
from tests.support.server import Server, run_async


@pytest.fixture(params=["directory", "bucket"])
def shelf(request, tmp_path):
    if request.param == "directory":
        return DirectoryShelf(tmp_path / "shelf")
    return BucketShelf(request.getfixturevalue("s3").new_bucket(f"shelf-{secrets.token_hex(4)}"))


def test_a_shelf_keeps_replaces_and_deletes(shelf):
    large = os.urandom(11 << 20)
    assert get_bytes(shelf, "a/b") is None
    for content in (b"", large):
        put_bytes(shelf, "a/b", content)
        assert get_bytes(shelf, "a/b") == content
    shelf.delete("a/b")
    shelf.delete("a/b")
    assert get_bytes(shelf, "a/b") is None


def test_sealed_text_opens_only_in_its_stream_and_under_its_master_key(shelf):
    key = run_async(Keyring(shelf, bytes(32)).create("org", "person", "scope"))
    sealed = key.seal("private", "issue/1")
    found = run_async(Keyring(shelf, bytes(32)).get("org", key.id, 0))
    assert found.open(sealed, "issue/1") == "private"
    with pytest.raises(InvalidTag):
        found.open(sealed, "issue/2")
    with pytest.raises(InvalidTag):
        run_async(Keyring(shelf, b"x" * 32).get("org", key.id, 0))


def test_a_marker_beats_a_key_and_a_key_missing_without_one_is_an_error(shelf):
    keyring = Keyring(shelf, bytes(32))
    erased, lost = (
        run_async(keyring.create("org", "person", "scope")),
        run_async(keyring.create("org", "person", "scope")),
    )
    assert run_async(keyring.get("org", erased.id, access_position=1)) is not None
    put_bytes(shelf, f"org/{erased.id}.erased", b"")
    shelf.delete(f"org/{lost.id}.key")
    assert run_async(keyring.get("org", erased.id, access_position=2)) is None
    with pytest.raises(MissingKey):
        run_async(keyring.get("org", lost.id, access_position=2))


@pytest.mark.slow
def test_an_installation_keeps_large_packs_and_keys_in_s3(s3, tmp_path, work):
    buckets = {"MYELIN_S3_URL": s3.new_bucket("blobs"), "MYELIN_KEYRING_URL": s3.new_bucket("keys")}
    with Server(tmp_path / "data", **buckets) as server:
        admin = Organisation(server).admin
        admin.post("/projects/DX/issues", title="Sealed under a key in a bucket")
        admin.post("/projects/DX/repos", name="big")
        work.git("push", admin.remote("big"), "main")
        tip = work.commit({"noise": os.urandom(3 << 20)})
        work.git("push", admin.remote("big"), "main")
        assert sum("/" in name for name in s3.names("blobs")) == 1
        assert sum(name.endswith(".key") for name in s3.names("keys")) == 1
        assert not (server.data / "blobs").exists()

        server.stop()
        (server.data / "cache").rename(tmp_path / "discarded")
        server.start()
        assert WorkTree.clone(admin.remote("big"), tmp_path / "back").git("rev-parse", "@") == tip
        assert admin.get("/issues/DX-1")["title"] == "Sealed under a key in a bucket"
