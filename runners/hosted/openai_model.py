"""The Chat Completions API, at OpenAI or at any server that copies it."""

import secrets
from typing import Any

import msgspec

from domain.hosted.prompts import Answered, Message, Prompt
from domain.hosted.transcript import Call, Reply
from runners.hosted.models import CONNECT_SECONDS, Completion, Ending, disconnected, turned_away
from store.settings import Settings

_ENDINGS: dict[str, Ending] = {"length": "cut_short", "content_filter": "refused"}
# Their reasoning models refuse `max_tokens`, while other servers may ignore its successor.
_OPENAIS_OWN = ("api.openai.com", ".openai.azure.com")


class OpenAiModel:
    def __init__(self, settings: Settings) -> None:
        import openai

        assert settings.model
        self.name = settings.model
        self._key = settings.model_key
        # The SDK insists on a key, and would otherwise send OPENAI_API_KEY to any server.
        client = openai.AsyncOpenAI(
            api_key=settings.model_key or "none", base_url=settings.model_url, max_retries=0
        )
        is_own = client.base_url.host.endswith(_OPENAIS_OWN)
        self._limit = "max_completion_tokens" if is_own else "max_tokens"
        # Its types are imported at first use, which had better be here.
        self._completions = client.chat.completions

    async def complete(self, prompt: Prompt, max_tokens: int, seconds: float) -> Completion:
        import openai

        tools: Any = [
            {
                "type": "function",
                "function": {"name": name, "description": description, "parameters": schema},
            }
            for name, description, schema in prompt.tools
        ]
        messages: Any = [{"role": "system", "content": prompt.system}]
        try:
            completion = await self._completions.create(
                model=self.name,
                messages=[*messages, *map(_message, prompt.messages)],
                tools=tools or openai.omit,
                extra_body={self._limit: max_tokens},
                timeout=openai.Timeout(seconds, connect=CONNECT_SECONDS),
            )
        except openai.APIStatusError as error:
            headers = error.response.headers
            raise turned_away(error.status_code, headers, error.message, self._key) from None
        except openai.APIConnectionError as error:
            raise disconnected(error) from None

        choice, usage = completion.choices[0], completion.usage
        said = choice.message
        calls = tuple(
            Call(
                call.id or secrets.token_hex(8), call.function.name, call.function.arguments or "{}"
            )
            for call in said.tool_calls or ()
            if call.type != "custom"
        )
        return Completion(
            Reply(said.content or said.refusal or "", calls),
            "refused" if said.refusal else _ENDINGS.get(choice.finish_reason, "complete"),
            (usage.prompt_tokens, usage.completion_tokens) if usage else None,
        )


def _message(message: Message) -> Any:
    if isinstance(message, str):
        return {"role": "user", "content": message}
    if isinstance(message, Answered):
        call, returned = message
        text = f"Error: {returned.text}" if returned.is_error else returned.text
        return {"role": "tool", "tool_call_id": call.id, "content": text}
    # Servers parse the arguments again, and fail on what their own model got wrong.
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {
                "name": call.tool,
                "arguments": msgspec.json.encode(call.parsed() or {}).decode(),
            },
        }
        for call in message.calls
    ]
    return {"role": "assistant", "content": message.text} | ({"tool_calls": calls} if calls else {})
