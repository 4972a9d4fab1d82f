"""Observations, promotion, feedback, and what sessions leave for review."""

from typing import Literal, NamedTuple

import msgspec

from commands.handlers import as_it_is, decides
from commands.privacy.erasing import on_erasure
from commands.session import Session
from commands.skills.reading import show_candidate, show_changed
from commands.skills.texts import OpenLibrary, library_for_reading, library_for_writing
from commands.transaction import Transaction
from domain.errors import Invalid, NotFound, TooLarge
from domain.people.model import Person
from domain.sealed import Sealed
from domain.skills import library as events
from domain.skills import operations
from domain.skills.files import name_for
from domain.skills.library import (
    LIBRARY,
    REVIEW_REF,
    SKILL_REF,
    SKILL_TEXT,
    SOURCES_TO_PROMOTE,
    Library,
    Procedure,
    Why,
)
from domain.skills.matching import LEAST_OVERLAP, LEAST_OVERLAP_AT_HIGH_STAKES, most_alike, terms_of
from domain.skills.operations import (
    Count,
    GiveFeedback,
    NameReview,
    NameSkill,
    Observe,
    Promote,
    Recorded,
    Stage,
)
from store.keyring import Key

# Each observation is compared with them all, inside the writer loop.
MAX_PROCEDURES = 50_000
MAX_CORRECTIONS = 200
MAX_PENDING = 10_000


class Sighting(NamedTuple):
    terms: frozenset[int]
    source: int | None
    of: Procedure | None

    @property
    def is_repeat(self) -> bool:
        return bool(self.of and self.source in self.of.sources)

    def promotes(self, request: Observe) -> Why | None:
        if self.of and self.of.promotion:
            return None
        if request.high_stakes:
            return "high-stakes"
        is_last = self.of and self.of.times_seen + 1 >= SOURCES_TO_PROMOTE
        return "repeated" if is_last and not self.is_repeat else None


def sight(library: Library, key: Key, request: Observe) -> Sighting:
    def hashed(text: str) -> int:
        return int.from_bytes(key.fingerprint(text.encode())[:6])

    terms = frozenset(map(hashed, terms_of(request.title, request.summary)))
    source = hashed(f"source {request.source.strip()}") if request.source.strip() else None
    least = LEAST_OVERLAP_AT_HIGH_STAKES if request.high_stakes else LEAST_OVERLAP
    alike = most_alike(terms, library.terms, least)
    return Sighting(terms, source, library.procedure(alike) if alike else None)


def _seal(tx: Transaction, text: str) -> Sealed:
    return tx.seal(text, LIBRARY, tx.access.person.id)


async def _record(tx: Transaction, subject: str, event: events.LibraryEvent) -> Library:
    return await tx.append(LIBRARY, tx.access.person.id, subject, event)


async def _promote(
    tx: Transaction, library: OpenLibrary, of: Procedure, why: Why, basis: int
) -> None:
    name = name_for(await library.text(of.observations[basis].title), of.id, await library.names())
    await _record(tx, tx.ref(SKILL_REF, of.id), events.Promoted(of.id, _seal(tx, name), why, basis))


class _Outcome(msgspec.Struct):
    outcome: Literal["queued", "repeat", "promoted", "known"]
    id: str


async def _show_outcome(session: Session, done: _Outcome) -> Recorded:
    library = await library_for_reading(session)
    procedure = library.state.ever_known(done.id)
    if procedure.promotion:
        return Recorded(done.outcome, None, await show_changed(session, done.id))
    return Recorded(done.outcome, await show_candidate(session, library, procedure), None)


@decides(operations.OBSERVE, present=_show_outcome)
async def observe(tx: Transaction, _: object, request: Observe) -> _Outcome:
    library = await library_for_writing(tx)
    seen = sight(library.state, await tx.use_key(SKILL_TEXT), request)
    why, authority = seen.promotes(request), tx.access.authority
    # Another observation may have come since this one was found to need no gate.
    if authority and not authority.gate:
        why = None
    if seen.of and seen.is_repeat and not why:
        return _Outcome("repeat", seen.of.id)
    if not seen.of and len(library.state.terms) >= MAX_PROCEDURES:
        raise TooLarge(f"You may have at most {MAX_PROCEDURES:,} candidates and skills")

    identity = seen.of.id if seen.of else tx.new_id().replace("-", "")[:12]
    texts = _seal(tx, request.title), _seal(tx, request.summary)
    terms = () if seen.of else tuple(sorted(seen.terms))
    observed = events.Observed(identity, *texts, seen.source, terms)
    procedure = (await _record(tx, tx.ref(SKILL_REF, identity), observed)).procedure(identity)
    assert procedure
    if why:
        await _promote(tx, library, procedure, why, procedure.times_seen - 1)
        return _Outcome("promoted", identity)
    return _Outcome("known" if procedure.promotion else "queued", identity)


@decides(operations.PROMOTE, present=show_changed)
async def promote(tx: Transaction, _: object, request: Promote) -> str:
    library = await library_for_writing(tx)
    candidate = library.find_candidate(request.candidate)
    basis = request.observation or candidate.times_seen
    if basis > candidate.times_seen:
        raise Invalid(f"It has only {candidate.times_seen} observations")
    if not candidate.promotion:
        await _promote(tx, library, candidate, "chosen", basis - 1)
    return candidate.id


@decides(operations.GIVE_FEEDBACK, present=show_changed)
async def give_feedback(tx: Transaction, _: object, request: GiveFeedback) -> str:
    skill = await (await library_for_writing(tx)).find_skill(request.skill)
    if request.kind == "correction" and not request.note:
        raise Invalid("A correction needs a note that says what to do instead")
    if request.kind == "correction" and len(skill.corrections) >= MAX_CORRECTIONS:
        raise TooLarge(f"A skill may have at most {MAX_CORRECTIONS} corrections")
    given = events.FeedbackGiven(skill.id, request.kind, _seal(tx, request.note))
    await _record(tx, tx.ref(SKILL_REF, skill.id), given)
    return skill.id


@decides(operations.MARK_USED, present=show_changed)
async def mark_used(tx: Transaction, _: object, request: NameSkill) -> str:
    skill = await (await library_for_writing(tx)).find_skill(request.skill)
    await _record(tx, tx.ref(SKILL_REF, skill.id), events.Used(skill.id))
    return skill.id


async def _set_archived(tx: Transaction, locator: str, archived: bool) -> str:
    skill = await (await library_for_writing(tx)).find_skill(locator)
    if skill.archived != archived:
        await _record(tx, tx.ref(SKILL_REF, skill.id), events.ArchivedSet(skill.id, archived))
    return skill.id


@decides(operations.ARCHIVE, present=show_changed)
async def archive(tx: Transaction, _: object, request: NameSkill) -> str:
    return await _set_archived(tx, request.skill, archived=True)


@decides(operations.RESTORE, present=show_changed)
async def restore(tx: Transaction, _: object, request: NameSkill) -> str:
    return await _set_archived(tx, request.skill, archived=False)


@decides(operations.STAGE, present=as_it_is)
async def stage(tx: Transaction, _: object, request: Stage) -> Count:
    key, library = await tx.use_key(SKILL_TEXT), await tx.load(LIBRARY, tx.access.person.id)
    before = len(library.pending)
    for finding in request.findings:
        identity = key.fingerprint(msgspec.json.encode([request.source, finding]))[:6].hex()
        if not library.has_staged(identity):
            texts = (_seal(tx, text) for text in (finding.title, finding.excerpt, request.source))
            staged = events.ReviewStaged(identity, finding.rule, *texts)
            library = await _record(tx, tx.ref(REVIEW_REF, identity), staged)
    if len(library.pending) > MAX_PENDING:
        raise TooLarge(f"At most {MAX_PENDING:,} items may await review; dismiss some")
    return Count(len(library.pending) - before)


@decides(operations.DISMISS, present=as_it_is)
async def dismiss(tx: Transaction, _: object, request: NameReview) -> Count:
    identity = tx.access.organisation.unref(REVIEW_REF, request.review.strip()).lower()
    library = await tx.load(LIBRARY, tx.access.person.id)
    if not library.has_staged(identity):
        raise NotFound(f"Review {request.review} was not found")
    if identity in library.pending:
        library = await _record(tx, tx.ref(REVIEW_REF, identity), events.ReviewDismissed(identity))
    return Count(len(library.pending))


@on_erasure(SKILL_TEXT)
async def forget_the_library(tx: Transaction, person: Person) -> None:
    await tx.append(
        LIBRARY, person.id, tx.ref("identity/user", person.name), events.LibraryErased()
    )
