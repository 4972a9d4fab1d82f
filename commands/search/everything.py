"""One search over text and code. Each has its own ranking, so a page takes some of both."""

import asyncio
from contextlib import aclosing

from msgspec.structs import replace

from commands.handlers import answers
from commands.search.code import CodeSearch
from commands.search.scope import Scope, scope_of
from commands.search.texts import MAX_CANDIDATES, TextSearch
from commands.session import Session
from domain.errors import Invalid
from domain.refs import Organisation
from domain.search.operations import SEARCH, SEARCH_CODE, Hit, Results, Search

# While there are enough of both, this share of a page goes to code.
CODE_SHARE = 4


@answers(SEARCH)
async def search(session: Session, _: Organisation, request: Search) -> Results:
    return await _search(session, scope_of(session.access, request), request)


@answers(SEARCH_CODE)
async def search_code(session: Session, _: Organisation, request: Search) -> Results:
    scope = scope_of(session.access, replace(request, type="code"))
    if scope.type != "code":
        raise Invalid("This searches only code; leave out type:")
    return await _search(session, scope, request)


async def _search(session: Session, scope: Scope, request: Search) -> Results:
    text_from, code_from = map(int, (request.cursor or "0.0").split("."))
    code = CodeSearch(session, scope) if scope.includes_code else None
    texts = None if scope.is_for_code_alone else TextSearch(session, scope)
    named = await texts.named() if texts else None
    # PostgreSQL ranks the texts while this process scans the code.
    all_files, placed = await asyncio.gather(
        _files(code), _texts(texts, text_from, request.limit + 1, named)
    )
    files, first = all_files[code_from:], [named] if named and not request.cursor else []

    room = max(request.limit - min(len(files), request.limit // CODE_SHARE) - len(first), 0)
    text_next = placed[room][0] if len(placed) > room else MAX_CANDIDATES
    results = Results([*first, *(hit for _, hit in placed[:room])])
    taken = files[: request.limit - len(results.items)]
    results.items += taken
    results.left_out += code.left_out if code else []
    results.left_out += texts.left_out if texts and text_next == MAX_CANDIDATES else []
    if text_next < MAX_CANDIDATES or len(taken) < len(files):
        results.next_cursor = f"{text_next}.{code_from + len(taken)}"
    return results


async def _files(code: CodeSearch | None) -> list[Hit]:
    return await code.hits() if code else []


async def _texts(
    texts: TextSearch | None, start: int, most: int, named: Hit | None
) -> list[tuple[int, Hit]]:
    """Each with its place in the ranking."""
    placed: list[tuple[int, Hit]] = []
    if texts:
        async with aclosing(texts.hits(start)) as found:
            async for place, hit in found:
                if named is None or hit.ref != named.ref:
                    placed.append((place, hit))
                if len(placed) == most:
                    break
    return placed
