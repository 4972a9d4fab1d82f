"""The tool with which a task hands a file to whoever asked for it."""

from typing import Any

from commands.session import Session
from commands.tasks.journal import SANDBOXED_TASKS, TASKS
from domain.attachments import FileName
from domain.hosted.model import Hosted
from domain.hosted.prompts import ToolSpec
from domain.hosted.transcript import TRANSCRIPT
from domain.inputs import Input, parse_input
from domain.tasks.operations import SAVE_ARTIFACT, SaveArtifact
from domain.tools.operations import Called
from runners.hosted.toolbox import ExtraTool


class _Text(Input, frozen=True):
    name: FileName
    text: str


def spec(name: str, description: str, /, **fields: str) -> ToolSpec:
    """For a tool whose arguments are all required, and all text."""
    properties = {
        field: {"type": "string", "description": about} for field, about in fields.items()
    }
    return ToolSpec(
        name, description, {"type": "object", "properties": properties, "required": list(fields)}
    )


async def save_artifact(session: Session, hosted: Hosted, name: str, content: bytes) -> Called:
    # A call's place in the transcript is the same when it is resumed, and no other call's.
    step = await session.snapshot.load(TRANSCRIPT, hosted.id)
    await session.core.execute(session, SAVE_ARTIFACT, SaveArtifact(step, name, content))
    return Called("done", {"saved": name, "bytes": len(content)})


async def _save_text(session: Session, hosted: Hosted, arguments: dict[str, Any], _: str) -> Called:
    asked = parse_input(_Text, arguments)
    return await save_artifact(session, hosted, asked.name, asked.text.encode())


_SAVE_TEXT = spec(
    "save_artifact",
    "Keep a text as a file for whoever asked for the task",
    name="The file's name",
    text="All its content",
)
SAVE_TEXT = ExtraTool(TASKS.name, _SAVE_TEXT, _save_text)
SAVE_TEXT_BESIDE_A_SANDBOX = ExtraTool(SANDBOXED_TASKS.name, _SAVE_TEXT, _save_text)
