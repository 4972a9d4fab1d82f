"""A tool's result: the operation's output, cut down to what fits a model's context."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from domain.tools.declaration import Tool

# In characters of JSON: about 12,000 tokens of English.
MAX_RESULT = 48_000
TEXT_PART = 30_000

_LONGEST_TEXTS = (8000, 2000, 500)
_LONGEST_LISTS = (256, 128, 64, 32, 16, 8, 4, 2, 1, 0)


class Shaped(NamedTuple):
    result: dict[str, Any]
    # Whether items had to be left out, and not only texts shortened.
    has_lost_items: bool = False


def shape(tool: Tool, output: object, offset: int = 0) -> Shaped:
    result = msgspec.to_builtins(output)
    if not isinstance(result, dict):
        result = {"value": result}
    for holder in (result, *result.get("items", ())) if tool.hides else ():
        for name in tool.hides:
            holder.pop(name, None)
    part: dict[str, Any] = {}
    if text := result.get(tool.long_text):
        del result[tool.long_text]
        part = _part_of(tool.long_text, text, offset)
    fitted = _fit(result, MAX_RESULT - _size(part))
    return fitted._replace(result=fitted.result | part)


def _part_of(name: str, text: str, offset: int) -> dict[str, Any]:
    length = TEXT_PART
    # A control character takes six in JSON.
    while _size(text[offset : offset + length]) > TEXT_PART * 1.2:
        length //= 2
    end = offset + length
    return {name: text[offset:end]} | ({"next_offset": end} if end < len(text) else {})


def _size(value: object) -> int:
    return len(msgspec.json.encode(value).decode())


def _fit(result: dict[str, Any], room: int) -> Shaped:
    if _size(result) <= room:
        return Shaped(result)
    for longest_text in _LONGEST_TEXTS:
        if _size(shorter := _cut(result, longest_text, None)) <= room:
            return Shaped(shorter)
    for longest_list in _LONGEST_LISTS:
        if _size(shorter := _cut(result, _LONGEST_TEXTS[-1], longest_list)) <= room:
            break
    if "next_cursor" in shorter:
        shorter["next_cursor"] = None  # It would skip what was left out.
    return Shaped(shorter, has_lost_items=True)


def _cut(value: Any, longest_text: int, longest_list: int | None) -> Any:
    """Every cut says what it took, in its place."""
    if isinstance(value, str) and len(value) > longest_text:
        return f"{value[:longest_text]}… [{len(value) - longest_text:,} more characters left out]"
    if isinstance(value, dict):
        return {name: _cut(each, longest_text, longest_list) for name, each in value.items()}
    if isinstance(value, list | tuple):
        kept = [_cut(each, longest_text, longest_list) for each in value[:longest_list]]
        return kept + [f"[{len(value) - len(kept):,} more left out]"] * (len(kept) < len(value))
    return value


def refs_in(value: Any) -> Iterator[str]:
    """Those by which a result names the objects that it shows, never those inside a text."""
    if isinstance(value, dict):
        for name, each in value.items():
            if not isinstance(each, str):
                yield from refs_in(each)
            elif name.endswith("ref") and each.startswith("myelin://"):
                yield each
    elif isinstance(value, list | tuple):
        for each in value:
            yield from refs_in(each)
