"""A stand-in for a model. It plays a script, whatever it is told."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from domain.errors import Invalid
from domain.hosted.prompts import Prompt
from domain.hosted.scripts import read_script
from domain.hosted.transcript import Call, Reply
from runners.hosted.models import Completion, NoReply
from store.settings import Settings


class ScriptedModel:
    name = "a scripted stand-in, not a model"

    def __init__(self, script: Callable[[], str]) -> None:
        self._script = script

    @classmethod
    def of_operator(cls, settings: Settings) -> "ScriptedModel":
        assert settings.model
        return cls(Path(settings.model).read_text)

    async def complete(self, prompt: Prompt, max_tokens: int, seconds: float) -> Completion:
        number = sum(isinstance(message, Reply) for message in prompt.messages)
        try:
            turns = read_script(self._script())
        except (OSError, Invalid) as error:
            words = "its script cannot be read"
            raise NoReply(words, may_be_billed=False, may_retry=False, detail=str(error)) from None
        if number >= len(turns):
            words = "its script ended with no answer that meets the output's schema"
            raise NoReply(words, may_be_billed=False, may_retry=False)
        turn = turns[number]
        arguments = msgspec.json.encode(turn.arguments).decode()
        calls = (Call(f"call_{number}", turn.tool, arguments),) if turn.tool else ()
        return Completion(Reply(turn.text, calls), "complete", (0, 0))
