"""The queue, the skills and the pending reviews, as their owner sees them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeVar

from commands.handlers import answers
from commands.session import Session
from commands.skills.texts import OpenLibrary, library_for_reading
from domain.operations import Page
from domain.skills import operations
from domain.skills.graph import Graph, Node
from domain.skills.library import REVIEW_REF, SKILL_REF, SOURCES_TO_PROMOTE, Procedure
from domain.skills.operations import (
    Candidate,
    Drawing,
    Listing,
    ListSkills,
    NameSkill,
    PendingReview,
    Skill,
)
from domain.skills.shares import SHARES

Item = TypeVar("Item")


async def show_candidate(session: Session, library: OpenLibrary, candidate: Procedure) -> Candidate:
    last = candidate.observations[-1]
    return Candidate(
        id=candidate.id,
        ref=session.ref(SKILL_REF, candidate.id),
        title=await library.text(last.title),
        summary=await library.text(last.summary),
        observations=candidate.times_seen,
        needs=max(SOURCES_TO_PROMOTE - candidate.times_seen, 1),
        first_seen=candidate.first_seen,
        last_seen=last.at,
    )


async def show_skills(
    session: Session, library: OpenLibrary, skills: Sequence[Procedure]
) -> list[Skill]:
    shares = {
        project.prefix: (await session.snapshot.load(SHARES, project.id)).accepted
        for project in session.access.visible_projects()
    }
    now, shown = datetime.now(UTC), []
    for skill in skills:
        assert skill.promotion
        file = await library.file_of(skill)
        shown.append(
            Skill(
                id=skill.id,
                ref=session.ref(SKILL_REF, skill.id),
                web_url=session.web_url(f"/skills/{skill.id}"),
                name=file.name,
                title=await library.text(skill.promotion.basis.title),
                status=skill.status(now),
                promoted_because=skill.promotion.why,
                observations=skill.times_seen,
                first_seen=skill.first_seen,
                promoted_at=skill.promotion.at,
                corrections=len(skill.corrections),
                confirmations=skill.confirmations,
                confidence=skill.confidence,
                uses=skill.uses,
                used_at=skill.used_at,
                shared_with=sorted(prefix for prefix in shares if skill.id in shares[prefix]),
                body=file.body,
            )
        )
    return shown


async def show_changed(session: Session, identity: str) -> Skill:
    library = await library_for_reading(session)
    return (await show_skills(session, library, [library.state.ever_known(identity)]))[0]


def _part(ordered: Sequence[Item], request: Listing) -> tuple[Sequence[Item], str | None]:
    start = int(request.cursor or 0)
    end = start + request.limit
    return ordered[start:end], str(end) if end < len(ordered) else None


@answers(operations.SHOW_SKILL)
async def show(session: Session, _: object, request: NameSkill) -> Skill:
    library = await library_for_reading(session)
    return (await show_skills(session, library, [await library.find_skill(request.skill)]))[0]


@answers(operations.LIST_SKILLS)
async def list_skills(session: Session, _: object, request: ListSkills) -> Page[Skill]:
    library = await library_for_reading(session)
    wanted = (one for one in library.state.skills.values() if one.archived == request.archived)
    skills, cursor = _part(sorted(wanted, key=lambda one: -one.position), request)
    return Page(await show_skills(session, library, skills), cursor)


@answers(operations.LIST_QUEUE)
async def list_queue(session: Session, _: object, request: Listing) -> Page[Candidate]:
    library = await library_for_reading(session)
    waiting = library.state.candidates.values()
    nearest_first = sorted(waiting, key=lambda one: (-one.times_seen, -one.position))
    candidates, cursor = _part(nearest_first, request)
    return Page([await show_candidate(session, library, one) for one in candidates], cursor)


@answers(operations.LIST_REVIEWS)
async def list_reviews(session: Session, _: object, request: Listing) -> Page[PendingReview]:
    library = await library_for_reading(session)
    staged, cursor = _part(
        sorted(library.state.pending.values(), key=lambda s: -s.position), request
    )
    reviews = [
        PendingReview(
            id=one.id,
            ref=session.ref(REVIEW_REF, one.id),
            rule=one.rule,
            title=await library.text(one.title),
            excerpt=await library.text(one.excerpt),
            source=await library.text(one.source),
            staged_at=one.at,
        )
        for one in staged
    ]
    return Page(reviews, cursor)


@answers(operations.DRAW_SKILL)
async def draw(session: Session, _: object, request: NameSkill) -> Drawing:
    library = await library_for_reading(session)
    skill = await library.find_skill(request.skill)
    assert skill.promotion

    def heading(kind: str, actor: str, at: datetime) -> str:
        by = "" if actor == session.access.person.id else ", by an agent"
        return f"{kind.capitalize()}, {at:%Y-%m-%d}{by}"

    def earlier(count: int) -> list[Node]:
        return [Node("more", f"{count} earlier ones", "")] if count else []

    seen = [
        Node("observation", heading("observed", one.actor, one.at), await library.text(one.summary))
        for one in skill.observations
    ]
    since = [
        Node(one.kind, heading(one.kind, one.actor, one.at), await library.text(one.note))
        for one in skill.feedback
    ]
    promoted = f"Promoted {skill.promotion.at:%Y-%m-%d}: {skill.promotion.why}"
    graph = Graph(
        [*earlier(skill.times_seen - len(seen)), *seen],
        Node("skill", promoted, await library.text(skill.promotion.name)),
        [*earlier(skill.times_judged - len(since)), *since],
    )
    return Drawing(session.ref(SKILL_REF, skill.id), graph.dot(), graph.svg())
