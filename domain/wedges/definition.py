"""What a wedge's folder declares, and what installing it grants."""

from typing import Any

from msgspec import Struct

from domain.connections.envelopes import Envelope
from domain.hosted.model import Limits


class TaskType(Struct, frozen=True):
    instructions: str
    # JSON Schemas.
    input: dict[str, Any]
    output: dict[str, Any]


class Definition(Struct, frozen=True):
    name: str
    description: str
    instructions: str
    # Texts by path. The model reads the first; the second are for its commands.
    knowledge: dict[str, str]
    files: dict[str, str]
    tools: tuple[str, ...]
    connections: tuple[str, ...]
    has_sandbox: bool
    stages: tuple[str, ...]
    limits: Limits
    envelopes: tuple[Envelope, ...]
    tasks: dict[str, TaskType]
    script: str = ""


def grants_of(wedge: Definition) -> list[str]:
    limits = wedge.limits
    grants = [
        f"Each task may spend {limits.budget:,} minor units, {limits.turns} turns and "
        f"{limits.seconds // 60} minutes"
    ]
    if wedge.script:
        grants.append("No model: each task plays the wedge's script, whatever its input")
    if wedge.tools:
        grants.append(f"The tools {', '.join(wedge.tools)}, with no role in any other project")
    if wedge.has_sandbox:
        grants.append("Commands in a sandbox, with no network")
    grants += [
        f"Reading through the connection {name}, and asking to act" for name in wedge.connections
    ]
    return grants + [_in_words(envelope) for envelope in wedge.envelopes]


def _in_words(envelope: Envelope) -> str:
    amount = (
        f"{envelope.amount} up to {envelope.max_amount:,.15g}" if envelope.amount else "any content"
    )
    return (
        f"Without asking anyone: {envelope.action} through {envelope.connection} with {amount}, "
        f"{envelope.per_task:,} a task and {envelope.per_day:,} a day"
    )
