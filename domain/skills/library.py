"""One person's procedures, from first sighting to skill, and what awaits their review."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap, HashTrieSet, List

from domain.errors import NotFound
from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed
from domain.skills.matching import Known, known_as

SKILL_TEXT = "skills"
SKILL_REF = "skill/skill"
REVIEW_REF = "skill/review"

SOURCES_TO_PROMOTE = 3
STALE_AFTER = timedelta(days=30)
# A refusal would lose what an agent reports in passing. So all is counted, and the newest is kept.
KEPT_TEXTS = 20
KEPT_SOURCES = 1000
KEPT_IDS = 50_000

Why = Literal["repeated", "high-stakes", "chosen"]
SkillStatus = Literal["active", "stale", "archived"]
FeedbackKind = Literal["correction", "confirmation"]
Rule = Literal["sequence", "error-and-fix", "correction", "high-stakes"]


class Observation(Struct, frozen=True):
    title: Sealed
    summary: Sealed
    actor: str
    at: datetime


class Feedback(Struct, frozen=True):
    kind: FeedbackKind
    note: Sealed
    actor: str
    at: datetime


class Promotion(Struct, frozen=True):
    name: Sealed
    why: Why
    # What the file is written from.
    basis: Observation
    at: datetime


class Procedure(Struct, frozen=True):
    """A candidate in the warm-up queue until it is promoted, and then a skill."""

    id: str
    position: int
    first_seen: datetime
    times_seen: int = 0
    # All of a candidate's, and the newest of a skill's.
    observations: tuple[Observation, ...] = ()
    sources: tuple[int, ...] = ()
    promotion: Promotion | None = None
    corrections: tuple[Feedback, ...] = ()
    confirmations: int = 0
    # The newest, of both kinds.
    feedback: tuple[Feedback, ...] = ()
    uses: int = 0
    used_at: datetime | None = None
    archived: bool = False

    @property
    def times_judged(self) -> int:
        return self.confirmations + len(self.corrections)

    @property
    def confidence(self) -> float:
        """The chance that the next use goes well, by Laplace's rule of succession."""
        for_it = self.times_seen + self.confirmations
        return round((for_it + 1) / (self.times_seen + self.times_judged + 2), 2)

    def status(self, now: datetime) -> SkillStatus:
        if self.archived:
            return "archived"
        is_stale = self.promotion and now - (self.used_at or self.promotion.at) >= STALE_AFTER
        return "stale" if is_stale else "active"


class Staged(Struct, frozen=True):
    id: str
    rule: Rule
    title: Sealed
    excerpt: Sealed
    source: Sealed
    at: datetime
    position: int


class Library(Struct, frozen=True):
    candidates: "HashTrieMap[str, Procedure]" = HashTrieMap()
    skills: "HashTrieMap[str, Procedure]" = HashTrieMap()
    # Keyed hashes of the words of each one's first observation, so that it cannot drift.
    # Every observation goes through them all, which is slow in a trie.
    terms: "List[Known]" = List()
    pending: "HashTrieMap[str, Staged]" = HashTrieMap()
    # So that what was dismissed does not come back when a session ends a second time.
    dismissed: "HashTrieSet[str]" = HashTrieSet()
    dismissed_earlier: "HashTrieSet[str]" = HashTrieSet()
    # Only to answer a command that is replayed. Their texts no longer open.
    erased: "HashTrieMap[str, Procedure]" = HashTrieMap()

    def ever_known(self, identity: str) -> Procedure:
        procedure = self.procedure(identity) or self.erased.get(identity)
        if procedure is None:
            raise NotFound(f"Skill {identity} has been erased")
        return procedure

    def has_staged(self, identity: str) -> bool:
        return any(
            identity in ids for ids in (self.pending, self.dismissed, self.dismissed_earlier)
        )

    def procedure(self, identity: str) -> Procedure | None:
        return self.skills.get(identity) or self.candidates.get(identity)


class Observed(Event, frozen=True, tag="skill.observation.recorded"):
    id: str
    title: Sealed
    summary: Sealed
    # A keyed hash. With none, it is a source of its own.
    source: int | None
    # Only for the first of its procedure.
    terms: tuple[int, ...] = ()


class Promoted(Event, frozen=True, tag="skill.skill.promoted"):
    id: str
    name: Sealed
    why: Why
    # The index of the observation that the file is written from.
    observation: int


class FeedbackGiven(Event, frozen=True, tag="skill.feedback.recorded"):
    id: str
    kind: FeedbackKind
    note: Sealed


class Used(Event, frozen=True, tag="skill.skill.used"):
    id: str


class ArchivedSet(Event, frozen=True, tag="skill.skill.archived_set"):
    id: str
    archived: bool


class ReviewStaged(Event, frozen=True, tag="skill.review.staged"):
    id: str
    rule: Rule
    title: Sealed
    excerpt: Sealed
    origin: Sealed


class ReviewDismissed(Event, frozen=True, tag="skill.review.dismissed"):
    id: str


class LibraryErased(Event, frozen=True, tag="skill.library.erased"):
    pass


SkillEvent = FeedbackGiven | Used | ArchivedSet
LibraryEvent = Observed | Promoted | SkillEvent | ReviewStaged | ReviewDismissed | LibraryErased


def evolve(library: Library, event: LibraryEvent, record: Record) -> Library:
    match event:
        case Observed():
            return _observed(library, event, record)
        case Promoted(identity, name, why, observation):
            candidate = library.candidates[identity]
            promotion = Promotion(name, why, candidate.observations[observation], record.at)
            skill = replace(candidate, promotion=promotion)
            return _with(replace(library, candidates=library.candidates.remove(identity)), skill)
        case ReviewStaged(identity, rule, title, excerpt, origin):
            staged = Staged(identity, rule, title, excerpt, origin, record.at, record.position)
            return replace(library, pending=library.pending.insert(identity, staged))
        case ReviewDismissed():
            return _dismissed(library, event.id)
        case LibraryErased():
            earlier = library.erased if len(library.erased) < KEPT_IDS else HashTrieMap()
            return Library(erased=earlier.update(library.candidates, library.skills))
        case _:
            return _with(library, _evolve_skill(library.skills[event.id], event, record))


def _observed(library: Library, event: Observed, record: Record) -> Library:
    known = library.procedure(event.id)
    if known is None:
        known = Procedure(event.id, record.position, record.at)
        library = replace(library, terms=library.terms.push_front(known_as(event.id, event.terms)))
    seen = (*known.observations, Observation(event.title, event.summary, record.actor, record.at))
    sources = known.sources if event.source is None else (*known.sources, event.source)
    grown = replace(
        known,
        times_seen=known.times_seen + 1,
        observations=seen[-KEPT_TEXTS:] if known.promotion else seen,
        sources=sources[-KEPT_SOURCES:],
    )
    return _with(library, grown)


def _dismissed(library: Library, identity: str) -> Library:
    if len(library.dismissed) >= KEPT_IDS:
        library = replace(library, dismissed=HashTrieSet(), dismissed_earlier=library.dismissed)
    pending = library.pending.discard(identity)
    return replace(library, pending=pending, dismissed=library.dismissed.insert(identity))


def _evolve_skill(skill: Procedure, event: SkillEvent, record: Record) -> Procedure:
    match event:
        case FeedbackGiven():
            given = Feedback(event.kind, event.note, record.actor, record.at)
            skill = replace(skill, feedback=(*skill.feedback, given)[-KEPT_TEXTS:])
            if event.kind == "correction":
                return replace(skill, corrections=(*skill.corrections, given))
            return replace(skill, confirmations=skill.confirmations + 1)
        case Used():
            return replace(skill, uses=skill.uses + 1, used_at=record.at)
        case ArchivedSet():
            return replace(skill, archived=event.archived)


def _with(library: Library, procedure: Procedure) -> Library:
    if procedure.promotion:
        return replace(library, skills=library.skills.insert(procedure.id, procedure))
    return replace(library, candidates=library.candidates.insert(procedure.id, procedure))


# One stream for each person.
LIBRARY = StreamKind("skills", LibraryEvent, Library(), evolve)
