"""What a model call can cost at most, and what it did cost. All in integer minor units."""

from typing import NamedTuple

import msgspec

from domain.hosted.model import Charge
from domain.hosted.prompts import Prompt
from domain.normal_forms import normalised

MILLION = 1_000_000
# For what a provider adds: its own instructions on tools, and the marks around each part.
PREAMBLE_TOKENS = 1500
TOKENS_FOR_A_PART = 50
# With room for less, a call would be paid for and then cut short.
FEWEST_OUTPUT_TOKENS = 256


class Allowance(NamedTuple):
    reserve: int
    output_tokens: int


class Prices(NamedTuple):
    """For a million tokens."""

    input: int
    output: int

    def charge(self, input_tokens: int, output_tokens: int) -> Charge:
        exact = input_tokens * self.input + output_tokens * self.output
        return Charge(-(-exact // MILLION), input_tokens, output_tokens)

    def allow(self, input_tokens: int, output_tokens: int, budget: int) -> Allowance | None:
        """As much of that output as the budget covers, or None if that is too little."""
        spare = budget * MILLION - input_tokens * self.input
        covered = min(output_tokens, spare // self.output) if self.output else output_tokens
        if spare < 0 or covered < min(output_tokens, FEWEST_OUTPUT_TOKENS):
            return None
        return Allowance(self.charge(input_tokens, covered).amount, covered)


def most_input_tokens(prompt: Prompt) -> int:
    """No token is shorter than a byte. Some tokenisers normalise first, which can add bytes."""
    sent = msgspec.json.encode(prompt)
    plain = normalised("NFKC", sent.decode()).encode()
    parts = len(prompt.messages) + len(prompt.tools)
    return max(len(sent), len(plain)) + PREAMBLE_TOKENS + parts * TOKENS_FOR_A_PART
