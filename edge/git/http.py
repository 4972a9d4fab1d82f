"""Git's smart HTTP transport, as gitprotocol-http(5) describes it."""

import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from dulwich.protocol import pkt_line
from litestar import Response, route
from litestar.background_tasks import BackgroundTask
from litestar.response import Stream

from commands.session import Session
from domain.errors import NotFound, Refusal, TooLarge, Unauthenticated
from domain.git.operations import PUSH, READ_REFS, Push, ReadRefs
from domain.operations import authorize
from edge.git import lfs, receive_pack, upload_pack
from edge.git.sessions import git_session
from edge.git.wire import FLUSH, WireReader, gunzipped, read_whole
from edge.requests import HttpRequest, core_of, header, path_parameter

_ONLY_SMART_HTTP = "Only git's smart HTTP protocol is served here"
_ADDRESS = re.compile(
    r"/(?P<repo>.+?)(\.git)?/(?P<action>info/refs|git-(upload|receive)-pack|info/lfs/.+)"
)


def error_response(refusal: Refusal) -> Response[bytes]:
    """Git shows a plain-text body to its user."""
    challenge = {"WWW-Authenticate": 'Basic realm="Myelin"'}
    return Response(
        f"{refusal}\n".encode(),
        status_code=refusal.status,
        media_type="text/plain",
        headers=challenge if isinstance(refusal, Unauthenticated) else None,
    )


@route(
    "/git/{org:str}/{rest:path}",
    http_method=["GET", "POST", "PUT"],
    status_code=200,
    request_max_body_size=None,
)
async def smart_http(request: HttpRequest) -> Response[Any]:
    address = _ADDRESS.fullmatch(path_parameter(request, "rest"))
    if address is None:
        raise NotFound(_ONLY_SMART_HTTP)
    if address["action"].startswith("info/lfs/"):
        return await lfs.serve(
            request, address["repo"], address["action"].removeprefix("info/lfs/")
        )

    is_advertisement = address["action"] == "info/refs"
    service = request.query_params.get("service") if is_advertisement else address["action"]
    serve = {"git-receive-pack": _push, "git-upload-pack": _fetch}.get(service or "")
    if serve is None or request.method != ("GET" if is_advertisement else "POST"):
        raise NotFound(_ONLY_SMART_HTTP)
    session = await git_session(request, address["repo"], to_write=serve is _push)
    return await serve(request, session, address["repo"], is_advertisement)


async def _push(
    request: HttpRequest, session: Session, name: str, is_advertisement: bool
) -> Response[Any]:
    core = core_of(request)
    repo = authorize(session.access, PUSH, Push(name, []))
    if is_advertisement:
        refs = _announce("git-receive-pack") + await receive_pack.advertise(core, session, repo.id)
        return Response(refs, media_type="application/x-git-receive-pack-advertisement")
    try:
        report = await receive_pack.receive(core, session, repo.id, WireReader(_body(request)))
    except TooLarge as refusal:
        # Of a 413, git would print the number alone.
        report = receive_pack.fatal(refusal)
    return Response(report, media_type="application/x-git-receive-pack-result")


async def _fetch(
    request: HttpRequest, session: Session, name: str, is_advertisement: bool
) -> Response[Any]:
    repo = authorize(session.access, READ_REFS, ReadRefs(name))
    version = upload_pack.protocol_version(header(request, b"git-protocol"))
    asked = (
        None
        if is_advertisement
        else await read_whole(_body(request), upload_pack.MAX_REQUEST_BYTES)
    )
    output = await upload_pack.upload(core_of(request), session, repo.id, version, asked)
    if is_advertisement and version == 0:
        output = _preceded(_announce("git-upload-pack"), output)
    kind = "advertisement" if is_advertisement else "result"
    return Stream(
        output,
        media_type=f"application/x-git-upload-pack-{kind}",
        # Ends git at once if the client has gone.
        background=BackgroundTask(_close, output),
    )


def _announce(service: str) -> bytes:
    return pkt_line(f"# service={service}\n".encode()) + FLUSH


async def _preceded(first: bytes, rest: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
    async with aclosing(rest):
        yield first
        async for chunk in rest:
            yield chunk


async def _close(output: AsyncGenerator[bytes]) -> None:
    await output.aclose()


def _body(request: HttpRequest) -> AsyncIterator[bytes]:
    is_compressed = header(request, b"content-encoding") in ("gzip", "x-gzip")
    return gunzipped(request.stream()) if is_compressed else request.stream()
