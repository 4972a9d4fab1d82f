"""One person's procedures, from first sighting to skill, and what awaits their review."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap, HashTrieSet, List

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed
from domain.skills.matching import Known, known_as

SKILL_TEXT = "skills"
SKILL_REF = "skill/skill"
REVIEW_REF = "skill/review"

SOURCES_TO_PROMOTE = 3
STALE_AFTER = timedelta(days=30)

Why = Literal["repeated", "high-stakes", "chosen"]
SkillStatus = Literal["active", "stale", "archived"]
FeedbackKind = Literal["correction", "confirmation"]
Rule = Literal["sequence", "error-and-fix", "correction", "high-stakes"]


class Observation(Struct, frozen=True):
    title: Sealed
    summary: Sealed
    actor: str
    at: datetime
    # A keyed hash. With none, it is a source of its own.
    source: int | None


class Feedback(Struct, frozen=True):
    kind: FeedbackKind
    note: Sealed
    actor: str
    at: datetime


class Promotion(Struct, frozen=True):
    name: Sealed
    why: Why
    # The index of the observation that the file is written from.
    observation: int
    at: datetime


class Procedure(Struct, frozen=True):
    """A candidate in the warm-up queue until it is promoted, and then a skill."""

    id: str
    observations: tuple[Observation, ...]
    position: int
    promotion: Promotion | None = None
    feedback: tuple[Feedback, ...] = ()
    uses: int = 0
    used_at: datetime | None = None
    archived: bool = False

    @property
    def confirmations(self) -> int:
        return sum(each.kind == "confirmation" for each in self.feedback)

    @property
    def corrections(self) -> int:
        return len(self.feedback) - self.confirmations

    @property
    def confidence(self) -> float:
        """The chance that the next use goes well, by Laplace's rule of succession."""
        for_it = len(self.observations) + self.confirmations
        return round((for_it + 1) / (len(self.observations) + len(self.feedback) + 2), 2)

    def has_heard_from(self, source: int | None) -> bool:
        return source is not None and any(each.source == source for each in self.observations)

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
    ever_staged: "HashTrieSet[str]" = HashTrieSet()
    # Only to answer a command that is replayed. Their texts no longer open.
    erased: "HashTrieMap[str, Procedure]" = HashTrieMap()

    def ever_known(self, identity: str) -> Procedure:
        return self.procedure(identity) or self.erased[identity]

    def procedure(self, identity: str) -> Procedure | None:
        return self.skills.get(identity) or self.candidates.get(identity)


class Observed(Event, frozen=True, tag="skill.observation.recorded"):
    id: str
    title: Sealed
    summary: Sealed
    source: int | None
    # Only for the first of its procedure.
    terms: tuple[int, ...] = ()


class Promoted(Event, frozen=True, tag="skill.skill.promoted"):
    id: str
    name: Sealed
    why: Why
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
            promotion = Promotion(name, why, observation, record.at)
            skill = replace(library.candidates[identity], promotion=promotion)
            return _with(replace(library, candidates=library.candidates.remove(identity)), skill)
        case ReviewStaged(identity, rule, title, excerpt, origin):
            staged = Staged(identity, rule, title, excerpt, origin, record.at, record.position)
            pending = library.pending.insert(identity, staged)
            return replace(
                library, pending=pending, ever_staged=library.ever_staged.insert(identity)
            )
        case ReviewDismissed():
            return replace(library, pending=library.pending.discard(event.id))
        case LibraryErased():
            return Library(erased=library.erased.update(library.candidates, library.skills))
        case _:
            return _with(library, _evolve_skill(library.skills[event.id], event, record))


def _observed(library: Library, event: Observed, record: Record) -> Library:
    seen = Observation(event.title, event.summary, record.actor, record.at, event.source)
    if known := library.procedure(event.id):
        return _with(library, replace(known, observations=(*known.observations, seen)))
    library = replace(library, terms=library.terms.push_front(known_as(event.id, event.terms)))
    return _with(library, Procedure(event.id, (seen,), record.position))


def _evolve_skill(skill: Procedure, event: SkillEvent, record: Record) -> Procedure:
    match event:
        case FeedbackGiven():
            given = Feedback(event.kind, event.note, record.actor, record.at)
            return replace(skill, feedback=(*skill.feedback, given))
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
