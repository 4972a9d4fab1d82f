"""What the runtime needs of a model, whoever provides it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Literal, Protocol

import msgspec
from msgspec import Meta, Struct

from domain.hosted.prompts import Prompt, without_credentials
from domain.hosted.transcript import Reply

CONNECT_SECONDS = 10

Tokens = Annotated[int, Meta(ge=0)]
Ending = Literal["complete", "cut_short", "refused"]

# The provider turned the call away before a model saw it. After any other error it may have billed.
_OVERLOADED = (503, 529)


class Completion(Struct, frozen=True):
    reply: Reply
    ending: Ending
    # Input and output. Some compatible servers report none.
    usage: tuple[Tokens, Tokens] | None

    def checked(self) -> "Completion":
        """The SDKs pass on whatever a server sent: any type, and halves of surrogate pairs."""
        text = json.dumps(msgspec.to_builtins(self), ensure_ascii=False)
        return msgspec.json.decode(text.encode(errors="replace"), type=Completion)


class NoReply(Exception):
    """Its message is Myelin's own words. The provider's, which may quote a prompt, are `detail`."""

    def __init__(
        self,
        message: str,
        *,
        may_be_billed: bool,
        may_retry: bool,
        retry_after: float = 0,
        detail: str = "",
    ) -> None:
        super().__init__(message)
        self.may_be_billed = may_be_billed
        self.may_retry = may_retry
        self.retry_after = retry_after
        self.detail = detail


class Model(Protocol):
    name: str

    async def complete(self, prompt: Prompt, max_tokens: int, seconds: float) -> Completion:
        """One request. The runtime retries, since each try needs a reservation of its own."""


def turned_away(status: int, headers: Mapping[str, str], detail: str, key: str | None) -> NoReply:
    """Retries what both SDKs would."""
    wanted = {"true": True, "false": False}.get(headers.get("x-should-retry", ""))
    retry_after = 0.0
    with suppress(ValueError):
        retry_after = float(headers.get("retry-after", 0))
    is_about_the_key = status in (401, 403)
    detail = without_credentials(detail.replace(key, "[the key]") if key else detail)
    return NoReply(
        f"the model's provider answered {status}"
        + ("; its operator must check MYELIN_MODEL_KEY" if is_about_the_key else ""),
        may_be_billed=status == 408 or (status >= 500 and status not in _OVERLOADED),
        may_retry=(status in (408, 409, 429) or status >= 500) if wanted is None else wanted,
        retry_after=retry_after,
        # Such a message may hold a part of the key.
        detail="" if is_about_the_key else detail[:2000].encode(errors="replace").decode(),
    )


def disconnected(error: Exception) -> NoReply:
    from httpx2 import ConnectError, ConnectTimeout, PoolTimeout

    was_sent = not isinstance(error.__cause__, ConnectError | ConnectTimeout | PoolTimeout)
    words = "did not answer" if was_sent else "could not be reached"
    return NoReply(f"the model's provider {words}", may_be_billed=was_sent, may_retry=True)
