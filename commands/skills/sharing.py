"""Offering a skill to a project through a gate, and the files that a person's machines get."""

import msgspec

from commands.gates.lifecycle import GateKind, close_gate, declare, new_gate_id
from commands.gates.presenting import find_gate, show_gate
from commands.handlers import answers, as_it_is, decides
from commands.privacy.erasing import on_erasure
from commands.session import Session
from commands.skills.texts import library_for_reading, library_for_writing
from commands.transaction import Transaction
from domain.agents.audiences import of_people, of_project
from domain.errors import Conflict, NotFound
from domain.gates.model import Card, GateState
from domain.gates.operations import Gate
from domain.operations import Page
from domain.people.model import Person
from domain.projects.model import Project
from domain.roles import Rank
from domain.sealed import ERASED_TEXT
from domain.skills import operations
from domain.skills.files import SkillFile
from domain.skills.library import SKILL_REF, SKILL_TEXT
from domain.skills.operations import Count, Share, SharedSkill, SkillFiles
from domain.skills.shares import SHARES, Offered, OfferSettled, Unshared

MAX_SHARED = 200


def file_in(text: str) -> SkillFile | None:
    return None if text == ERASED_TEXT else msgspec.json.decode(text, type=SkillFile)


async def _settle(tx: Transaction, gate: GateState) -> None:
    project, is_accepted = gate.opened.context["project"], gate.status == "approved"
    if offer := (await tx.load(SHARES, project)).offered.get(gate.id):
        settled = OfferSettled(gate.id, is_accepted)
        await tx.append(SHARES, project, tx.ref(SKILL_REF, offer.id), settled)
    if is_accepted:
        await close_gate(tx, gate.id, "done")


SHARING = declare(GateKind(name="skill-share", on_change=_settle))


async def _withdraw_offers(tx: Transaction, project: str, skill: str, why: str) -> None:
    for offer in (await tx.load(SHARES, project)).offered.values():
        if offer.id == skill:
            await close_gate(tx, offer.gate, "withdrawn", why)


async def _show_gate(session: Session, identity: str) -> Gate:
    return await show_gate(session, await find_gate(session.snapshot, session.access, identity))


@decides(operations.SHARE, present=_show_gate)
async def share(tx: Transaction, project: Project, request: Share) -> str:
    library, me = await library_for_writing(tx), tx.access.person.id
    file = await library.file_of(await library.find_skill(request.skill))
    await _withdraw_offers(tx, project.id, file.id, "a newer version was offered")
    shares = await tx.load(SHARES, project.id)
    offered = {offer.id for offer in shares.offered.values()}
    if len({*shares.accepted, *offered, file.id}) > MAX_SHARED:
        raise Conflict(f"A project may have at most {MAX_SHARED} skills")

    gate = new_gate_id(tx)
    sealed = tx.seal(msgspec.json.encode(file).decode(), SHARES, project.id)
    await tx.append(
        SHARES, project.id, tx.ref(SKILL_REF, file.id), Offered(gate, file.id, me, sealed)
    )
    card = Card(
        title=f"Share the skill {file.name} with {project.prefix}",
        reasons=["The project's people get this file, and its hosted agents follow it."],
        input={"skill": file.name, "project": project.prefix},
        facts={"SKILL.md": file.text()},
    )
    maintainers = of_project(project.id, Rank.MAINTAINER)
    viewers = (*maintainers, *of_people([me]))
    await SHARING.open(
        tx, gate, card, (maintainers,), viewers=(viewers,), context={"project": project.id}
    )
    return gate


@decides(operations.UNSHARE, present=as_it_is)
async def unshare(tx: Transaction, project: Project, request: Share) -> Count:
    shares = await tx.load(SHARES, project.id)
    wanted, named = tx.access.organisation.unref(SKILL_REF, request.skill).lower(), {}
    for offer in (*shares.accepted.values(), *shares.offered.values()):
        file = file_in(await tx.open(offer.file, SHARES, project.id))
        if wanted in (offer.id, file and file.name):
            named[offer.id] = offer
    if not named:
        raise NotFound(f"{project.prefix} has no skill {request.skill}")
    if len(named) > 1:
        raise Conflict(f"Several skills are called {wanted}; give one of {', '.join(named)}")
    (offer,) = named.values()
    if offer.person != tx.access.person.id:
        tx.access.require_rank(Rank.MAINTAINER, project, "take away someone else's skill")
    return Count(await _take_back(tx, project.id, offer.id))


async def _take_back(tx: Transaction, project: str, skill: str) -> int:
    await _withdraw_offers(tx, project, skill, "the skill was taken back")
    shares = await tx.append(SHARES, project, tx.ref(SKILL_REF, skill), Unshared(skill))
    return len(shares.accepted)


@on_erasure(SKILL_TEXT)
async def take_all_back(tx: Transaction, person: Person) -> None:
    for project in tx.access.directory.projects:
        shares = await tx.load(SHARES, project.id)
        offers = (*shares.accepted.values(), *shares.offered.values())
        for skill in sorted({offer.id for offer in offers if offer.person == person.id}):
            await _take_back(tx, project.id, skill)


async def shared_with(session: Session, project: Project) -> list[SharedSkill]:
    """The caller has found that the session may read the project."""
    shared = []
    for offer in (await session.snapshot.load(SHARES, project.id)).accepted.values():
        if file := file_in(await session.snapshot.open(offer.file, SHARES.stream(project.id))):
            ref = session.ref(SKILL_REF, file.id)
            owner = session.access.directory.name_of(offer.person)
            shared.append(
                SharedSkill(
                    file.id, ref, file.name, project.prefix, owner, file.description, file.body
                )
            )
    return shared


@answers(operations.LIST_SHARED)
async def list_shared(session: Session, _: object, __: object) -> Page[SharedSkill]:
    projects = sorted(session.access.visible_projects(), key=lambda project: project.prefix)
    return Page([skill for project in projects for skill in await shared_with(session, project)])


@answers(operations.LIST_FILES)
async def list_files(session: Session, _: object, __: object) -> SkillFiles:
    library, me = await library_for_reading(session), session.access.person.id
    own = library.state.skills
    files = {one.id: await library.file_of(one) for one in own.values() if not one.archived}
    # An owner sees every project, but has not asked for every project's instructions.
    for project in (each for each in session.access.visible_projects() if me in each.members):
        for skill in await shared_with(session, project):
            if skill.id not in own:
                files[skill.id] = SkillFile(skill.id, skill.name, skill.description, skill.body)
    return SkillFiles(me, sorted(files.values(), key=lambda file: (file.id not in own, file.id)))
