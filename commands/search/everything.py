"""One search over text and code. Each has its own ranking, so a page takes some of both."""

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
    results, files = Results([]), []
    if scope.includes_code:
        code = CodeSearch(session, scope)
        files = (await code.hits())[code_from:]
        results.left_out += code.left_out

    text_next = MAX_CANDIDATES
    if not scope.is_for_code_alone:
        texts = TextSearch(session, scope)
        named = await texts.named()
        if named and not request.cursor:
            results.items.append(named)
        room = request.limit - min(len(files), request.limit // CODE_SHARE)
        text_next = await _fill(results.items, texts, text_from, room, named)
        results.left_out += texts.left_out

    taken = files[: request.limit - len(results.items)]
    results.items += taken
    if text_next < MAX_CANDIDATES or len(taken) < len(files):
        results.next_cursor = f"{text_next}.{code_from + len(taken)}"
    return results


async def _fill(
    hits: list[Hit], texts: TextSearch, start: int, room: int, named: Hit | None
) -> int:
    """Returns the place in the ranking to go on from."""
    async with aclosing(texts.hits(start)) as found:
        async for place, hit in found:
            if len(hits) >= room:
                return place
            if named is None or hit.ref != named.ref:
                hits.append(hit)
    return MAX_CANDIDATES
