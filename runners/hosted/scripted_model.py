"""A stand-in for a model, for trying Myelin without one. It plays a file, whatever it is told."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from domain.hosted.prompts import Prompt
from domain.hosted.transcript import Call, Reply
from runners.hosted.models import Completion, NoReply
from store.settings import Settings


class _Turn(Struct, forbid_unknown_fields=True):
    text: str = ""
    tool: str | None = None
    arguments: dict[str, Any] = {}


class ScriptedModel:
    name = "a scripted stand-in, not a model"

    def __init__(self, settings: Settings) -> None:
        assert settings.model
        self._script = Path(settings.model)

    async def complete(self, prompt: Prompt, max_tokens: int, seconds: float) -> Completion:
        number = sum(isinstance(message, Reply) for message in prompt.messages)
        try:
            turn = msgspec.json.decode(self._script.read_bytes(), type=list[_Turn])[number]
        except (OSError, msgspec.DecodeError, IndexError) as error:
            words = f"the script in MYELIN_MODEL has no readable turn {number + 1}"
            raise NoReply(words, may_be_billed=False, may_retry=False, detail=str(error)) from None
        arguments = msgspec.json.encode(turn.arguments).decode()
        calls = (Call(f"call_{number}", turn.tool, arguments),) if turn.tool else ()
        return Completion(Reply(turn.text, calls), "complete", (0, 0))
