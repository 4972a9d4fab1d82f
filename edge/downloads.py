"""What a download is called, and files that are made from a query's pages while they are sent."""

from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import quote

import msgspec
from litestar.response import Stream

from commands.session import Session
from domain.operations import Page, Query, Request

_encoder = msgspec.json.Encoder()


def saved_as(name: str, disposition: str = "attachment") -> dict[str, str]:
    escaped = quote(name, safe="")
    # curl knows only the plain spelling.
    parameter = f'filename="{name}"' if escaped == name else f"filename*=UTF-8''{escaped}"
    return {"Content-Disposition": f"{disposition}; {parameter}"}


async def json_lines(
    session: Session,
    query: Query[Request, Any, Page[Any]],
    request_at: Callable[[str], Request],
    name: str,
    *heading: object,
) -> Stream:
    core = session.core
    # Before the response starts, so that a refusal is a page and not a broken download.
    first = await core.query(session, query, request_at("0"))

    async def pieces() -> AsyncIterator[bytes]:
        page = first
        yield _encoder.encode_lines([*heading, *page.items])
        while page.next_cursor:
            request = request_at(page.next_cursor)
            page = await core.query(await core.refresh(session), query, request)
            yield _encoder.encode_lines(page.items)

    return Stream(pieces(), media_type="application/jsonl", headers=saved_as(f"{name}.jsonl"))
