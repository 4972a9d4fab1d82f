"""The limits of 16 GiB, by an announced size or lowered in this process."""

import hashlib
import os
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from commands.git.receive import receive_push
from domain.errors import TooLarge
from domain.git.lfs import MAX_LARGE_FILE_BYTES
from domain.git.model import RefUpdate
from domain.git.names import NO_OBJECT
from domain.git.operations import Push
from edge.blobs import receive_blob

OID = hashlib.sha256(b"").hexdigest()


class Endless:
    """A body that announces no size."""

    chunks_taken = 0

    async def stream(self):
        while True:
            self.chunks_taken += 1
            yield os.urandom(1000)


def test_too_large_an_lfs_object_is_refused_before_a_byte_is_sent(server, org, admin, remote):
    objects = f"/git/{org.name}/platform/api.git/info/lfs/objects"
    sizes = (MAX_LARGE_FILE_BYTES, MAX_LARGE_FILE_BYTES + 1)
    batch = {"operation": "upload", "objects": [{"oid": OID, "size": size} for size in sizes]}
    largest, beyond = admin.http.post(f"{objects}/batch", json=batch).json()["objects"]
    assert "upload" in largest["actions"]
    assert "at most 16 GiB" in beyond["error"]["message"]

    connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
    headers = {"Authorization": f"Bearer {admin.token}", "Content-Length": str(sizes[1])}
    connection.request("PUT", f"{objects}/{OID}", headers=headers)
    refusal = connection.getresponse()
    assert (refusal.status, b"at most 16 GiB" in refusal.read()) == (413, True)
    connection.close()


def test_an_endless_pack_or_object_is_cut_off_and_leaves_nothing(server, org, remote, monkeypatch):
    monkeypatch.setattr("store.git.quarantine.MAX_PACK_BYTES", 100_000)
    push = Push("platform/api", [RefUpdate("refs/heads/main", NO_OBJECT, "1" * 40)])
    pack, content, head = Endless(), Endless(), org.head

    async def send_both(core):
        session = await core.sign_in(org.admin.token, "")
        with pytest.raises(TooLarge, match="push the history in parts"):
            await receive_push(core, session, push, pack.stream())
        upload = SimpleNamespace(scope={"headers": []}, stream=content.stream)
        with pytest.raises(TooLarge):
            await receive_blob(upload, session, 100_000, TooLarge())
        copies = core.stores.repositories
        return [*(copies.root / "quarantine").glob("*"), *copies.downloads.directory.glob("*")]

    assert server.with_core(send_both) == []
    assert (pack.chunks_taken, content.chunks_taken, org.head) == (101, 101, head)
