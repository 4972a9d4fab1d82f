"""Reads a Claude Code transcript into turns: what the person said, and what was then run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

# What Claude Code itself puts in a user's message.
_INJECTED = re.compile(
    r"<(system-reminder|command-\w+|local-command-\w+|bash-\w+|ide_\w+|task-notification|"
    r"user-prompt-submit-hook|(?:teammate|agent|cross-session)-message)"
    r"(?: [^<>]{0,500})?>.*?(?:</\1>|\Z)|\[Request interrupted by user[^\]]*\]",
    re.DOTALL,
)
_SLASH_COMMAND = re.compile(r"<command-(name|args)>([^<]*)</command-\1>")
# The step never ran, so it neither failed nor worked.
_DECLINED = ("The user doesn't want to", "Permission for this tool use", "[Request interrupted")
_EDITORS = {
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "Write": "file_path",
    "NotebookEdit": "notebook_path",
}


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


class _Origin(msgspec.Struct):
    kind: str = "human"


class _Attachment(msgspec.Struct, rename="camel"):
    """What is typed while the model works is kept as one of these, and not as a message."""

    type: str = ""
    prompt: str | list[_Block] = ""
    command_mode: str = "prompt"
    is_meta: bool | None = None
    origin: _Origin | None = None


class _Line(msgspec.Struct, rename="camel"):
    type: str
    message: _Message | None = None
    attachment: _Attachment | None = None
    origin: _Origin | None = None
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
        content, is_the_persons = _content_of(line)
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        for block in blocks:
            if block.type == "tool_use" and (step := _step_in(block)):
                turn.steps.append(awaited.setdefault(block.id, step))
            elif block.type == "tool_result" and (step := awaited.pop(block.tool_use_id, None)):
                step.error = _text_of(block.content) if block.is_error else ""
                step.failed = None if step.error.startswith(_DECLINED) else bool(block.is_error)
        words = "\n".join(block.text for block in blocks if block.type == "text")
        if is_the_persons and (said := _said_in(words)):
            # Such as /model, which is no part of the conversation.
            if turn.steps or not turn.said.startswith("/"):
                yield turn
            turn = Turn(said)
    yield turn


def _content_of(line: _Line) -> tuple[str | list[_Block], bool]:
    """And whether its words are the person's own."""
    if queued := line.attachment:
        is_typed = (queued.type, queued.command_mode) == ("queued_command", "prompt")
        return queued.prompt, is_typed and not queued.is_meta and _is_human(queued.origin)
    content = line.message.content if line.message else ""
    return content, line.type == "user" and _is_human(line.origin)


def _is_human(origin: _Origin | None) -> bool:
    return origin is None or origin.kind == "human"


def _said_in(words: str) -> str:
    if words.startswith("<command-"):
        return " ".join(part for _, part in _SLASH_COMMAND.findall(words)).strip()
    return _INJECTED.sub("", words).strip()


def _step_in(use: _Block) -> Step | None:
    is_command = use.name == "Bash"
    if isinstance(use.input, dict) and (is_command or use.name in _EDITORS):
        text = use.input.get("command" if is_command else _EDITORS[use.name])
        return Step(text.strip(), is_command) if isinstance(text, str) and text.strip() else None
    return None


def _text_of(content: msgspec.Raw) -> str:
    try:
        result = msgspec.json.decode(content, type=str | list[_Block])
    except ValueError:
        return ""
    return result if isinstance(result, str) else "\n".join(block.text for block in result)
