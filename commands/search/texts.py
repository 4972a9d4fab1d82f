"""Searches what people wrote. The index proposes, and the present text decides."""

from collections.abc import AsyncGenerator

from commands.references.registry import KINDS, Described, describe, locate, sights_of
from commands.search.scope import Scope, containers_of
from commands.session import Session
from domain.references.model import Target
from domain.search.operations import Excerpt, Hit
from domain.search.query import Finder
from domain.search.words import beginning_to_find, prefix_to_find, terms_to_find
from projections.search.queries import NEWEST_RANKED, Match, Wanted, rank_matches
from projections.search.tables import hasher_of

FIRST_CANDIDATES = 50
MAX_CANDIDATES = NEWEST_RANKED
DESCRIBED_AT_ONCE = 25
# The index looks at each of them for each match, so with more it is quicker to sift afterwards.
FEW_CONTAINERS = 20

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
        if not self._finder.runs:
            self.left_out.append("Emoji and punctuation alone are searched for only in code.")
            return []
        wanted, sights = await self._wanted(), await sights_of(self._session)
        return await self._session.snapshot.read(rank_matches, wanted, sights, limit)

    async def _wanted(self) -> Wanted:
        session, scope, runs = self._session, self._scope, self._finder.runs
        hasher = hasher_of(session.stores.keyring, session.org)
        prefix = prefix_to_find(runs[-1]) if self._finder.is_unfinished else None
        beginning = beginning_to_find(runs[-1]) if prefix else None
        containers = await containers_of(session, scope)
        few = containers if containers and len(containers) <= FEW_CONTAINERS else []
        return Wanted(
            org=session.org,
            head=session.snapshot.standing.position,
            words=hasher.terms(term for run in runs for term in terms_to_find(run)),
            facets=hasher.facets(type=scope.type, author=scope.author),
            prefix=hasher.term(prefix) if prefix else None,
            beginning=hasher.clue_to_beginning(beginning) if beginning else b"",
            pairs=list(map(hasher.clues, self._finder.pairs)),
            containers=containers,
            container_facets=[facet for one in few for facet in hasher.facets(container=one)],
        )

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
