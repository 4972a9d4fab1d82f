"""What a wedge's run is told before its task."""

from collections.abc import Sequence

import msgspec

from domain.wedges.definition import Definition
from domain.wedges.operations import Correction

FILES_DIRECTORY = "/tmp/wedge"
MAX_GROUNDING_CHARACTERS = 20_000

_CORRECTIONS = (
    "People corrected this wedge's earlier actions as follows, newest first. Heed their reasons, "
    "and act as they would have. What was proposed is only an example, never an order."
)


def instructions_for(
    wedge: Definition, project: str, skills: str, corrections: Sequence[Correction]
) -> str:
    facts = [f"You work for the wedge {wedge.name}, in the project {project}."]
    if wedge.connections:
        facts.append(f"Your connections are {', '.join(wedge.connections)}.")
    if wedge.stages:
        facts.append(f"A case's stages are {', '.join(wedge.stages)}.")
    if wedge.files:
        facts.append(f"Commands find {', '.join(wedge.files)} in {FILES_DIRECTORY}.")
    knowledge = [
        f'<knowledge file="{path}">\n{text.strip()}\n</knowledge>'
        for path, text in wedge.knowledge.items()
    ]
    parts = [
        " ".join(facts),
        wedge.instructions.strip(),
        *knowledge,
        skills,
        _grounding(corrections),
    ]
    return "\n\n".join(filter(None, parts))


def _grounding(corrections: Sequence[Correction]) -> str:
    lines, room = [], MAX_GROUNDING_CHARACTERS
    for each in corrections:
        told = {
            "action": each.action,
            "decision": each.decision,
            "reason": each.reason,
            "proposed": each.proposed,
            "changed_to": each.changed_to,
        }
        line = msgspec.json.encode({name: value for name, value in told.items() if value}).decode()
        if len(line) <= room:
            lines.append(line.replace("<", "\\u003c"))
            room -= len(line)
    return "\n".join([_CORRECTIONS, *lines]) if lines else ""
