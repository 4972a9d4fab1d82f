"""Blobs as the plain bodies of requests and answers: artifacts, cache entries and LFS objects."""

import hashlib
from collections.abc import Mapping

from litestar.response import Stream

from commands.git.lfs import open_large_file
from commands.session import Session
from domain.blobs import Blob
from domain.errors import Invalid, TooLarge
from edge.requests import HttpRequest, header
from store.git.downloads import read_out


async def blob_response(
    session: Session, blob: Blob, headers: Mapping[str, str] | None = None
) -> Stream:
    file = await open_large_file(session, blob)
    headers = {"Content-Length": str(blob.size), **(headers or {})}
    return Stream(read_out(file), media_type="application/octet-stream", headers=headers)


async def receive_blob(
    request: HttpRequest,
    session: Session,
    max_bytes: int,
    too_large: TooLarge,
    sha256: str | None = None,
) -> Blob:
    """Stores the body. Given a SHA-256, it refuses one that has another."""
    if int(header(request, b"content-length") or 0) > max_bytes:
        raise too_large
    path, digest = session.stores.repositories.downloads.new_path(), hashlib.sha256()
    try:
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
                if sha256:
                    digest.update(chunk)
                if file.tell() > max_bytes:
                    raise too_large
        if sha256 and digest.hexdigest() != sha256:
            raise Invalid("The content does not have the SHA-256 that names it")
        return await session.stores.blobs.put_file(session.org, path)
    finally:
        path.unlink(missing_ok=True)
