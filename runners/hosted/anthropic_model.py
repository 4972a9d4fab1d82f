"""The Anthropic Messages API."""

from itertools import groupby
from typing import Any

import msgspec

from domain.hosted.prompts import Answered, Message, Prompt
from domain.hosted.transcript import Call, Reply
from runners.hosted.models import CONNECT_SECONDS, Completion, Ending, disconnected, turned_away
from store.settings import Settings

_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut_short",
    "model_context_window_exceeded": "cut_short",
    "refusal": "refused",
}


class AnthropicModel:
    def __init__(self, settings: Settings) -> None:
        import anthropic

        assert settings.model
        self.name = settings.model
        self._key = settings.model_key
        self._client = anthropic.AsyncAnthropic(
            api_key=settings.model_key, base_url=settings.model_url, max_retries=0
        )
        # Its types are imported at first use, which had better be here.
        self._messages = self._client.messages

    async def complete(self, prompt: Prompt, max_tokens: int, seconds: float) -> Completion:
        import anthropic

        tools: Any = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in prompt.tools
        ]
        try:
            message = await self._messages.create(
                model=self.name,
                max_tokens=max_tokens,
                system=prompt.system,
                messages=_messages(prompt.messages),
                tools=tools or anthropic.omit,
                timeout=anthropic.Timeout(seconds, connect=CONNECT_SECONDS),
            )
        except anthropic.APIStatusError as error:
            headers = error.response.headers
            raise turned_away(error.status_code, headers, error.message, self._key) from None
        except anthropic.APIConnectionError as error:
            raise disconnected(error) from None

        blocks, usage = message.content, message.usage
        calls = tuple(
            Call(block.id, block.name, msgspec.json.encode(block.input, order="sorted").decode())
            for block in blocks
            if block.type == "tool_use"
        )
        text = "".join(block.text for block in blocks if block.type == "text")
        # An empty text is given, but not taken back.
        kept = tuple(
            block.to_dict() for block in blocks if block.type != "text" or block.text.strip()
        )
        cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
        return Completion(
            Reply(text, calls, kept),
            _ENDINGS.get(message.stop_reason or "", "complete"),
            (usage.input_tokens + cached, usage.output_tokens),
        )


def _messages(messages: list[Message]) -> Any:
    """All the results of one reply's calls go in one message."""
    turns = groupby(messages, lambda each: "assistant" if isinstance(each, Reply) else "user")
    return [
        {"role": role, "content": [block for message in turn for block in _blocks(message)]}
        for role, turn in turns
    ]


def _blocks(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, str):
        return [{"type": "text", "text": message}]
    if isinstance(message, Answered):
        call, returned = message
        result = {"content": returned.text, "is_error": returned.is_error}
        return [{"type": "tool_result", "tool_use_id": call.id, **result}]
    if message.blocks:
        return list(message.blocks)
    # The reply was empty, or the operator has changed provider since.
    uses = [
        {"type": "tool_use", "id": call.id, "name": call.tool, "input": call.parsed() or {}}
        for call in message.calls
    ]
    return [{"type": "text", "text": message.text or "(no text)"}, *uses]
