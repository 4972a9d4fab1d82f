"""A project's approved skills, as a hosted run's instructions."""

from collections.abc import Iterable

from commands.skills.sharing import file_in
from commands.transaction import Transaction
from domain.agents.audiences import of_project
from domain.agents.runs import Reading
from domain.skills.library import SKILL_REF
from domain.skills.shares import SHARES

MAX_SKILL_CHARACTERS = 24_000

_HEADING = "The project's maintainers have approved these skills. Follow those that apply."


async def skills_of(tx: Transaction, projects: Iterable[str]) -> tuple[str, list[Reading]]:
    """As many whole skills as there is room for, and what a run that is told them has read.

    It reads what `shared_with` does, but inside the command that begins the run.
    """
    texts, readings, room = {}, {}, MAX_SKILL_CHARACTERS
    for project in projects:
        for offer in (await tx.load(SHARES, project)).accepted.values():
            file = file_in(await tx.open(offer.file, SHARES, project))
            if file is None or file.id in texts:
                continue
            text = (
                f'<skill name="{file.name}">\n{file.description}\n\n{file.body.strip()}\n</skill>'
            )
            if len(text) <= room:
                texts[file.id], room = text, room - len(text)
                readings[project] = Reading(of_project(project), tx.ref(SKILL_REF, file.id))
    return "\n\n".join([_HEADING, *texts.values()]) if texts else "", list(readings.values())
