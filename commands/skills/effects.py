"""A skill's file instructs its owner's other agents, so an agent changes none without approval."""

from typing import Any

from commands.session import Session
from commands.skills.growing import sight
from commands.skills.texts import library_for_reading
from commands.tools.effects import Effect, effect_of
from domain.agents.audiences import of_people
from domain.sealed import KEYS
from domain.skills import operations
from domain.skills.library import SKILL_TEXT
from domain.skills.operations import GiveFeedback, NameSkill, Observe, Promote

_CHANGES_A_FILE = "It changes a skill's file, which your other agents take as instructions."


def _effect(
    session: Session, title: str, place: str = "", gated: bool = False, **more: Any
) -> Effect:
    owner = of_people([session.access.person.id])
    reasons = [_CHANGES_A_FILE] if gated else []
    return Effect(
        title=title, place=place, audience=owner, approvers=(owner,), reasons=reasons, **more
    )


@effect_of(operations.OBSERVE)
async def _observe(session: Session, _: object, request: Observe) -> Effect:
    snapshot, promotes = session.snapshot, request.high_stakes
    if held := (await snapshot.load(KEYS, session.access.person.id)).get(SKILL_TEXT):
        key = await snapshot.key(held[-1])
        library = (await library_for_reading(session)).state
        promotes = bool(sight(library, key, request).promotes(request)) if key else promotes
    return _effect(session, "Make a skill of this observation", gated=promotes)


@effect_of(operations.PROMOTE)
async def _promote(session: Session, _: object, request: Promote) -> Effect:
    library = await library_for_reading(session)
    candidate = library.find_candidate(request.candidate)
    last = candidate.observations[-1]

    async def facts() -> dict[str, str]:
        return {"Title": await library.text(last.title), "Steps": await library.text(last.summary)}

    pins = {"observation": candidate.times_seen}
    return _effect(session, "Promote a skill", candidate.id, gated=True, pins=pins, facts=facts)


async def _on_a_skill(session: Session, verb: str, locator: str, gated: bool) -> Effect:
    library = await library_for_reading(session)
    file = await library.file_of(await library.find_skill(locator))

    async def facts() -> dict[str, str]:
        return {"The skill now": file.body}

    title, path = f"{verb} the skill {file.name}", f"/skills/{file.id}"
    return _effect(session, title, file.id, gated, path=path, facts=facts)


@effect_of(operations.GIVE_FEEDBACK)
async def _feedback(session: Session, _: object, request: GiveFeedback) -> Effect:
    corrects = request.kind == "correction"
    return await _on_a_skill(session, "Correct" if corrects else "Confirm", request.skill, corrects)


@effect_of(operations.ARCHIVE)
async def _archive(session: Session, _: object, request: NameSkill) -> Effect:
    return await _on_a_skill(session, "Archive", request.skill, gated=True)


@effect_of(operations.RESTORE)
async def _restore(session: Session, _: object, request: NameSkill) -> Effect:
    return await _on_a_skill(session, "Restore", request.skill, gated=True)


@effect_of(operations.MARK_USED)
@effect_of(operations.DISMISS)
async def _bookkeeping(session: Session, _: object, __: object) -> Effect:
    return _effect(session, "Keep your skills' records")
