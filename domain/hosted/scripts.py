"""Turns to play in place of a model's, so that tools and gates can be tried at no cost."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from domain.errors import Invalid
from domain.hosted.model import MAX_TURNS

MAX_SCRIPT_LENGTH = 64_000


class Turn(Struct, forbid_unknown_fields=True):
    text: str = ""
    tool: str | None = None
    arguments: dict[str, Any] = {}


_Turns = Annotated[list[Turn], Meta(min_length=1, max_length=MAX_TURNS)]


def read_script(script: str) -> list[Turn]:
    if len(script) > MAX_SCRIPT_LENGTH:
        raise Invalid(f"A script may have {MAX_SCRIPT_LENGTH:,} characters")
    try:
        turns: list[Turn] = msgspec.json.decode(script.removeprefix("\ufeff"), type=_Turns)
    except msgspec.DecodeError as error:
        raise Invalid(f"A script must be a JSON list of turns: {str(error)[:120]}") from None
    except RecursionError:
        raise Invalid("This script is nested too deeply") from None
    for number, turn in enumerate(turns, 1):
        if turn.arguments and not turn.tool:
            raise Invalid(f"Turn {number} of the script has arguments, but no tool")
    if all(turn.tool for turn in turns):
        raise Invalid('A script must end with an answer, such as {"text": "Done"}')
    return turns
