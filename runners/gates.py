"""Sees that an approved effect is done, even if the Edge that took the approval has died."""

from commands.gates.deciding import carry_out
from domain.gates.model import GateApproved
from runners.reactors import Reaction, Reactor


async def _react(reaction: Reaction) -> None:
    await carry_out(reaction.session, reaction.record.stream_id)


APPROVALS = Reactor("approvals", (GateApproved,), _react)
