"""Artifacts and cache entries, which are streamed instead of being wrapped in JSON."""

import re
from typing import Any

from litestar import Response, get, put
from litestar.response import Stream
from msgspec.structs import replace

from commands.ci.files import MAX_ARTIFACT_BYTES
from domain.blobs import Blob
from domain.ci import inner_operations as inner
from domain.ci.caches import MAX_ENTRY_BYTES
from domain.ci.operations import ARTIFACT_DOWNLOAD_PATH, FIND_ARTIFACT
from domain.ci.runner_operations import ARTIFACT_PATH, CACHE_PATH, WATCH_LEASE, WatchLease
from domain.errors import Refusal, TooLarge, Unavailable
from domain.inputs import parse_input
from domain.operations import API_ROOT, Command, Query
from edge.api import json_response
from edge.blobs import blob_response, receive_blob
from edge.requests import HttpRequest, core_of, path_parameter, presented_token, sign_in


def _route(path: str) -> str:
    return API_ROOT + re.sub(r"\{(\w+)\}", r"{\1:str}", path)


def _fields(request: HttpRequest) -> dict[str, Any]:
    in_path = {name: path_parameter(request, name) for name in request.path_params}
    return {name: request.query_params[name] for name in request.query_params} | in_path


async def _download(request: HttpRequest, query: Query[Any, Any, Blob]) -> Stream:
    session = await sign_in(request, presented_token(request))
    blob = await session.core.query(session, query, parse_input(query.input, _fields(request)))
    return await blob_response(session, blob)


async def _upload(
    request: HttpRequest, command: Command[Any, Any, Any], max_bytes: int
) -> Response[bytes]:
    core, session = core_of(request), await sign_in(request, presented_token(request))
    asked = parse_input(command.input, _fields(request))
    # Nothing is taken from a runner that has no lease.
    await core.query(session, WATCH_LEASE, WatchLease(asked.lease, seconds=0))
    too_large = TooLarge(f"The file is over {max_bytes >> 30} GiB")
    blob = await receive_blob(request, session, max_bytes, too_large)
    try:
        return json_response(await core.execute(session, command, replace(asked, blob=blob)))
    except Refusal as refusal:
        # After an outage the command may yet have named the blob.
        if not isinstance(refusal, Unavailable):
            await session.stores.blobs.delete(session.org, blob)
        raise


@put(_route(ARTIFACT_PATH), request_max_body_size=None)
async def put_artifact(request: HttpRequest) -> Response[bytes]:
    return await _upload(request, inner.PUT_ARTIFACT, MAX_ARTIFACT_BYTES)


@put(_route(CACHE_PATH), request_max_body_size=None)
async def put_cache_entry(request: HttpRequest) -> Response[bytes]:
    return await _upload(request, inner.PUT_CACHE_ENTRY, MAX_ENTRY_BYTES)


@get(_route(ARTIFACT_PATH))
async def get_artifact(request: HttpRequest) -> Stream:
    return await _download(request, inner.GET_ARTIFACT)


@get(_route(CACHE_PATH))
async def get_cache_entry(request: HttpRequest) -> Stream:
    return await _download(request, inner.GET_CACHE_ENTRY)


@get(_route(ARTIFACT_DOWNLOAD_PATH))
async def download_artifact(request: HttpRequest) -> Stream:
    return await _download(request, FIND_ARTIFACT)


ROUTES = [put_artifact, put_cache_entry, get_artifact, get_cache_entry, download_artifact]
