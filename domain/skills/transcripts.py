"""Reads a Claude Code transcript into turns: what the person said, and what was then run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

# What Claude Code itself puts in a user's message.
_INJECTED = re.compile(
    r"<(system-reminder|command-\w+|local-command-\w+|bash-\w+|ide_\w+|task-notification|"
    r"user-prompt-submit-hook)>.*?(?:</\1>|\Z)|\[Request interrupted by user[^\]]*\]",
    re.DOTALL,
)
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


class _Block(msgspec.Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: msgspec.Raw = msgspec.Raw(b"null")


class _Message(msgspec.Struct):
    content: str | list[_Block] = ""


class _Line(msgspec.Struct, rename="camel"):
    type: str
    message: _Message
    is_meta: bool | None = None
    # A subagent's prompts are written by the model.
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None


@dataclass
class Step:
    # A command, or the path of a file that was edited.
    text: str
    is_command: bool
    # None while it has no result.
    failed: bool | None = None
    error: str = ""


@dataclass
class Turn:
    said: str = ""
    steps: list[Step] = field(default_factory=list)


_decode = msgspec.json.Decoder(_Line).decode


def read_turns(lines: Iterable[bytes]) -> Iterator[Turn]:
    turn, awaited = Turn(), dict[str, Step]()
    for raw in lines:
        try:
            line = _decode(raw.removeprefix(b"\xef\xbb\xbf"))
        except (ValueError, RecursionError):
            continue
        if line.is_meta or line.is_sidechain or line.is_compact_summary:
            continue
        content = line.message.content
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        for block in blocks:
            if block.type == "tool_use" and (step := _step_in(block)):
                turn.steps.append(awaited.setdefault(block.id, step))
            elif block.type == "tool_result" and (step := awaited.pop(block.tool_use_id, None)):
                step.failed = bool(block.is_error)
                step.error = _text_of(block.content) if step.failed else ""
        words = "\n".join(block.text for block in blocks if block.type == "text")
        if line.type == "user" and (said := _INJECTED.sub("", words).strip()):
            yield turn
            turn = Turn(said)
    yield turn


def _step_in(use: _Block) -> Step | None:
    is_command = use.name == "Bash"
    if isinstance(use.input, dict) and (is_command or use.name in _EDITORS):
        text = use.input.get("command" if is_command else "file_path")
        return Step(text.strip(), is_command) if isinstance(text, str) and text.strip() else None
    return None


def _text_of(content: msgspec.Raw) -> str:
    try:
        result = msgspec.json.decode(content, type=str | list[_Block])
    except ValueError:
        return ""
    return result if isinstance(result, str) else "\n".join(block.text for block in result)
