"""Opens a person's library, for a reader and for the writer alike."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.errors import NotFound
from domain.sealed import Sealed
from domain.skills.files import SkillFile, describe, write_body
from domain.skills.library import LIBRARY, SKILL_REF, Library, Procedure

_REASONS = {
    "repeated": "it recurred",
    "high-stakes": "it was marked as high-stakes",
    "chosen": "it was chosen from the warm-up queue",
}


@dataclass(frozen=True)
class OpenLibrary:
    access: Access
    state: Library
    text: Callable[[Sealed], Awaitable[str]]

    async def names(self) -> dict[str, Procedure]:
        skills = self.state.skills.values()
        return {await self.text(one.promotion.name): one for one in skills if one.promotion}

    async def find_skill(self, locator: str) -> Procedure:
        name = self._plain(locator)
        skill = self.state.skills.get(name) or (await self.names()).get(name)
        if skill is None:
            raise NotFound(f"Skill {locator} was not found")
        return skill

    def find_candidate(self, locator: str) -> Procedure:
        """It may have been promoted meanwhile."""
        candidate = self.state.procedure(self._plain(locator))
        if candidate is None:
            raise NotFound(f"Candidate {locator} was not found")
        return candidate

    async def file_of(self, skill: Procedure) -> SkillFile:
        promotion = skill.promotion
        assert promotion
        basis = promotion.basis
        title, summary = await self.text(basis.title), await self.text(basis.summary)
        corrections = [
            (each.at, await self.text(each.note)) for each in reversed(skill.corrections)
        ]
        provenance = (
            f"Myelin promoted this on {promotion.at:%Y-%m-%d}, because {_REASONS[promotion.why]}. "
            f"It was first seen on {skill.first_seen:%Y-%m-%d}. "
            f"Observations: {skill.times_seen}. Confirmations: {skill.confirmations}."
        )
        body = write_body(title, summary, corrections, provenance)
        return SkillFile(skill.id, await self.text(promotion.name), describe(title, summary), body)

    def _plain(self, locator: str) -> str:
        return self.access.organisation.unref(SKILL_REF, locator.strip()).lower()


async def library_for_reading(session: Session) -> OpenLibrary:
    snapshot, person = session.snapshot, session.access.person.id
    state, stream = await snapshot.load(LIBRARY, person), LIBRARY.stream(person)
    return OpenLibrary(session.access, state, lambda sealed: snapshot.open(sealed, stream))


async def library_for_writing(tx: Transaction) -> OpenLibrary:
    person = tx.access.person.id
    state = await tx.load(LIBRARY, person)
    return OpenLibrary(tx.access, state, lambda sealed: tx.open(sealed, LIBRARY, person))
