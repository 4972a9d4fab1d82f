"""Git LFS: its batch API and its basic transfers. File locking is not offered."""

import re
from typing import Annotated, Any, Literal

import msgspec
from litestar import Response
from msgspec import Meta

from commands.session import Session
from domain.errors import Invalid, NotFound, Refusal, TooLarge, Unauthenticated
from domain.git.lfs import LFS, MAX_LARGE_FILE_BYTES, require_room_for
from domain.git.operations import (
    ADD_LARGE_FILE,
    PUSH,
    READ_LARGE_FILES,
    AddLargeFile,
    Push,
    ReadRefs,
)
from domain.operations import authorize
from domain.repos.model import Repo, require_unarchived
from edge.blobs import blob_response, receive_blob
from edge.git import grants
from edge.git.sessions import git_session
from edge.git.wire import read_whole
from edge.requests import HttpRequest, base_url, core_of, header

MAX_BATCH_BYTES = 2 << 20
TOO_LARGE = "A Git LFS object may have at most 16 GiB"


class Pointer(msgspec.Struct):
    oid: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$(?!\n)")]
    size: Annotated[int, Meta(ge=0)]


class Batch(msgspec.Struct):
    operation: Literal["download", "upload"]
    objects: list[Pointer]
    hash_algo: Literal["sha256"] = "sha256"


async def serve(request: HttpRequest, name: str, path: str) -> Response[Any]:
    transfer = re.fullmatch(r"objects/([0-9a-f]{64})", path)
    try:
        if (request.method, path) == ("POST", "objects/batch"):
            return await _batch(request, name)
        if transfer and request.method == "PUT":
            return await _upload(request, name, transfer[1])
        if transfer and request.method == "GET":
            return await _download(request, name, transfer[1])
        raise NotFound("This part of the Git LFS API is not offered")
    except Refusal as refusal:
        challenge = {"LFS-Authenticate": 'Basic realm="Myelin"'}
        headers = challenge if isinstance(refusal, Unauthenticated) else None
        return _json({"message": str(refusal)}, refusal.status, headers)


async def _open(request: HttpRequest, name: str, to_write: bool) -> tuple[Session, Repo]:
    authorization = header(request, b"authorization") or ""
    if authorization.startswith(grants.SCHEME):
        session = await grants.redeem(core_of(request), authorization, name, base_url(request))
    else:
        session = await git_session(request, name, to_write)
    if not to_write:
        return session, authorize(session.access, READ_LARGE_FILES, ReadRefs(name))
    repo = authorize(session.access, PUSH, Push(name, []))
    require_unarchived(repo)
    return session, repo


async def _batch(request: HttpRequest, name: str) -> Response[Any]:
    try:
        batch = msgspec.json.decode(await read_whole(request.stream(), MAX_BATCH_BYTES), type=Batch)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Invalid(f"The batch is malformed: {str(error)[:100]}") from None
    core, is_upload = core_of(request), batch.operation == "upload"
    session, repo = await _open(request, name, to_write=is_upload)
    stored = (await core.query(session, READ_LARGE_FILES, ReadRefs(repo.id))).by_sha256

    def answer(pointer: Pointer) -> dict[str, object]:
        if is_upload and pointer.size > MAX_LARGE_FILE_BYTES:
            return {"error": {"code": 422, "message": TOO_LARGE}}
        if is_upload and pointer.oid in stored:
            return {}
        if not is_upload and pointer.oid not in stored:
            return {"error": {"code": 404, "message": "The object was never pushed here"}}
        action = grants.lfs_action(core, session, repo.id, f"/objects/{pointer.oid}")
        return {"authenticated": True, "actions": {batch.operation: action}}

    objects = [{"oid": each.oid, "size": each.size} | answer(each) for each in batch.objects]
    return _json({"transfer": "basic", "objects": objects, "hash_algo": "sha256"})


async def _upload(request: HttpRequest, name: str, oid: str) -> Response[Any]:
    session, repo = await _open(request, name, to_write=True)
    require_room_for(await session.snapshot.load(LFS, repo.id), oid)
    too_large = TooLarge(TOO_LARGE)
    blob = await receive_blob(request, session, MAX_LARGE_FILE_BYTES, too_large, sha256=oid)
    await core_of(request).execute(session, ADD_LARGE_FILE, AddLargeFile(repo.id, blob))
    return _json({})


async def _download(request: HttpRequest, name: str, oid: str) -> Response[Any]:
    session, repo = await _open(request, name, to_write=False)
    stored = (await core_of(request).query(session, READ_LARGE_FILES, ReadRefs(repo.id))).by_sha256
    if oid not in stored:
        raise NotFound("The object was never pushed here")
    return await blob_response(session, stored[oid])


def _json(
    content: object, status: int = 200, headers: dict[str, str] | None = None
) -> Response[Any]:
    return Response(
        msgspec.json.encode(content),
        status_code=status,
        media_type="application/vnd.git-lfs+json",
        headers=headers,
    )
