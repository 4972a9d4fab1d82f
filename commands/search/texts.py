"""Searches what people wrote. The index proposes, and the present text decides."""

from collections.abc import AsyncGenerator

from commands.references.registry import KINDS, Described, describe, locate, sights_of
from commands.search.scope import Scope, containers_of
from commands.session import Session
from domain.references.model import Target
from domain.search.operations import Excerpt, Hit
from domain.search.query import Finder
from domain.search.words import prefix_to_find, terms_to_find
from projections.search.queries import NEWEST_RANKED, Match, Wanted, rank_matches
from projections.search.tables import Hasher

FIRST_CANDIDATES = 125
MAX_CANDIDATES = NEWEST_RANKED
DESCRIBED_AT_ONCE = 25

_TYPES = {"issue/issue": "issue", "git/pr": "pr", "chat/message": "chat", "knowledge/page": "page"}


class TextSearch:
    def __init__(self, session: Session, scope: Scope) -> None:
        self._session = session
        self._scope = scope
        self._finder = Finder(scope.asked)
        self.left_out: list[str] = []

    async def hits(self, start: int) -> AsyncGenerator[tuple[int, Hit]]:
        """Best first, each with the place in the ranking that it came from."""
        if start >= MAX_CANDIDATES:
            return
        # Nearly always the first few are enough, and checking access to each costs time.
        for limit in (start + FIRST_CANDIDATES, MAX_CANDIDATES):
            matches = await self._candidates(min(limit, MAX_CANDIDATES))
            for chunk in range(start, len(matches), DESCRIBED_AT_ONCE):
                some = matches[chunk : chunk + DESCRIBED_AT_ONCE]
                described = await describe(self._session, (match.target for match in some))
                for place, match in enumerate(some, chunk):
                    found = described.get(match.target)
                    if found and (hit := await self._hit(match, found)):
                        yield place, hit
            if len(matches) < min(limit, MAX_CANDIDATES):
                return
            start = limit
        self.left_out.append("There may be more; narrow the search to see them.")

    async def named(self) -> Hit | None:
        """What the query is the key or the ref of, if the filters allow it."""
        session, scope = self._session, self._scope
        target = locate(session.access, scope.asked.text)
        if target is None or scope.author or scope.type not in (None, _TYPES.get(target.kind)):
            return None
        containers = await containers_of(session, scope)
        if containers is not None and target.id.partition("/")[0] not in containers:
            return None
        found = (await describe(session, [target])).get(target)
        return self._bare_hit("ref", target, found) if found else None

    async def _candidates(self, limit: int) -> list[Match]:
        session, scope, runs = self._session, self._scope, self._finder.runs
        if not runs:
            self.left_out.append("Emoji and punctuation alone are searched for only in code.")
            return []
        hasher, head = (
            Hasher(session.stores.keyring, session.org),
            session.snapshot.standing.position,
        )
        words = hasher.terms(term for run in runs for term in terms_to_find(run))
        prefix = prefix_to_find(runs[-1]) if self._finder.is_unfinished else None
        wanted = Wanted(
            org=session.org,
            head=head,
            words=words,
            required=[*words[:-1], *hasher.facets(type=scope.type, author=scope.author)],
            last=[words[-1], *hasher.terms([prefix] if prefix else [])],
            pairs=hasher.pairs(*self._finder.pairs),
            type=scope.type,
            containers=await containers_of(session, scope),
        )
        sights = await sights_of(session)
        return await session.snapshot.read(rank_matches, wanted, sights, limit)

    async def _hit(self, match: Match, found: Described) -> Hit | None:
        body = await self._session.snapshot.open(*found.text) if found.text else ""
        if read_text := KINDS[match.target.kind].read_text:
            body = await read_text(self._session, match.target)
        # A comment is shown under its issue's title, but must match by itself.
        if not self._finder.finds("" if match.target.part else found.title, body):
            return None
        hit = self._bare_hit(match.type, match.target, found)
        hit.title_highlights = self._finder.mark_title(found.title)
        excerpt = Excerpt(*self._finder.excerpt(body))
        # A short message is its own title.
        hit.excerpts = [] if found.title.endswith(excerpt.text) else [excerpt]
        hit.author = self._session.access.directory.name_of(match.author) or None
        return hit

    def _bare_hit(self, kind: str, target: Target, found: Described) -> Hit:
        return Hit(
            type=kind,
            ref=self._session.ref(target.kind, found.name),
            web_url=self._session.web_url(found.path),
            label=found.label,
            title=found.title,
            title_highlights=[],
            excerpts=[],
            icon=found.icon,
            state=found.state,
        )
