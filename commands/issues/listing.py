"""Lists and counts, drawn only from the lanes that the caller may read."""

import re
from hashlib import sha256
from operator import attrgetter

from commands.handlers import answers
from commands.issues.presenting import Presenter
from commands.session import Session
from domain.access import Access, Projects
from domain.errors import Invalid
from domain.issues.changes import person_named
from domain.issues.operations import COUNT_ISSUES, LIST_ISSUES, CountIssues, ListIssues
from domain.issues.views import Count, Issue
from domain.issues.vocabulary import VOCABULARIES, TermKind, Vocabulary
from domain.operations import Page
from projections.issues.lanes import EVERY_ISSUE, UNASSIGNED, audiences_for, facet, lane, mark
from projections.issues.queries import Place, Source, count_lanes, decode_page, read_page
from store.memo import Memo

NOBODY = "@none"

_STATES = ("open", "closed")
_CURSOR = re.compile(r"([0-9]{1,19})\.([0-9]{1,18})")

# A page is found only by whoever has just read the same rows, and is gone soon after an erasure.
_presented = Memo(8 << 20, max_seconds=60)


@answers(LIST_ISSUES)
async def list_issues(session: Session, projects: Projects, request: ListIssues) -> Page[Issue]:
    presenter, access = await Presenter.of(session), session.access
    asked = request.state or ("all" if request.status else "open")
    states = _STATES if asked == "all" else (asked,)
    common, sources = _common_facets(access, request), []
    for project in projects.ids:
        own = _own_facets(presenter.vocabularies.of(project), request)
        if own is None:
            continue
        facets = [*common, *own] or [EVERY_ISSUE]
        marks = list(map(mark, facets))
        sources += [
            Source([lane(project, audience, state, each) for each in facets], marks)
            for audience in audiences_for(access, project)
            for state in states
        ]
    stored, last = await session.snapshot.read(
        read_page, session.org, sources, request.sort, _place(request.cursor), request.limit
    )
    # Names, terms and keys change only with the access position.
    shown_at = (session.org, session.snapshot.standing.access_position, session.base_url)
    items = await _presented.get(
        (shown_at, sha256(stored).digest()), lambda: presenter.issues(Issue, decode_page(stored))
    )
    return Page(list(items), f"{last.rank}.{last.position}" if last else None)


def _common_facets(access: Access, request: ListIssues) -> list[str]:
    facets = [facet("priority", request.priority)] if request.priority else []
    if request.sla:
        facets.append(facet("sla", request.sla))
    if request.author:
        facets.append(facet("author", person_named(access, request.author).id))
    if request.assignee == NOBODY:
        facets.append(UNASSIGNED)
    elif request.assignee:
        facets.append(facet("assignee", person_named(access, request.assignee).id))
    return facets


def _own_facets(vocabulary: Vocabulary, request: ListIssues) -> list[str] | None:
    """None if the project lacks one of the terms, so that none of its issues can match."""
    wanted: list[tuple[TermKind, str | None]] = [
        ("status", request.status),
        ("type", request.type),
        ("milestone", request.milestone),
    ]
    wanted += [("label", name) for name in request.label]
    facets = []
    for kind, name in wanted:
        if name:
            term = vocabulary.find(kind, name)
            if term is None or not term.shows_on_issues:
                return None
            facets.append(facet(kind, term.id))
    return facets


def _place(cursor: str | None) -> Place | None:
    if not cursor:
        return None
    parts = _CURSOR.fullmatch(cursor)
    if parts is None or int(parts[1]) >= 2**63:
        raise Invalid("cursor must be the next_cursor of an earlier page")
    return Place(int(parts[1]), int(parts[2]))


@answers(COUNT_ISSUES)
async def count_issues(session: Session, projects: Projects, request: CountIssues) -> Page[Count]:
    """Terms of one name are counted together, whichever projects they are in."""
    access, vocabularies = session.access, await session.snapshot.load(VOCABULARIES)
    lanes: dict[str, tuple[str, str]] = {}
    for project in sorted(
        (access.directory.projects[each] for each in projects.ids), key=attrgetter("prefix")
    ):
        if request.by == "project":
            names = {EVERY_ISSUE: project.prefix}
        else:
            terms = vocabularies.of(project.id).of_kind(request.by, removed_too=True)
            names = {facet(term.kind, term.id): term.name for term in terms if term.shows_on_issues}
        lanes |= {
            lane(project.id, audience, state, each): (name, state)
            for each, name in names.items()
            for audience in audiences_for(access, project.id)
            for state in _STATES
        }
    sizes = await session.snapshot.read(count_lanes, lanes)
    totals = {name: dict.fromkeys(_STATES, 0) for name, _ in lanes.values()}
    for each, (name, state) in lanes.items():
        totals[name][state] += sizes.get(each, 0)
    return Page([Count(name, **total) for name, total in totals.items()])
