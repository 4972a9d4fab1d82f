"""After a policy changes, moves the clocks and timers of its project's open issues."""

import asyncio

from domain.issues.locating import NameIssue, key_of
from domain.sla.operations import UPDATE_CLOCKS
from domain.sla.policy import POLICIES, PolicySet
from projections.issues.lanes import CLOCKED, audiences_for, lane
from projections.issues.queries import Source, decode_page, read_page
from runners.reactors import Reaction, Reactor

# Few enough that people's commands do not wait long behind them.
ISSUES_AT_ONCE = 50


async def _update_open_issues(reaction: Reaction) -> None:
    session, project = reaction.session, POLICIES.decode(reaction.record).project
    # The sweep for that revision will take this one in too.
    if (await session.snapshot.load(POLICIES))[project][-1].at > reaction.record.at:
        return
    audiences = audiences_for(session.access, project)
    sources = [Source([lane(project, each, "open", CLOCKED)], []) for each in audiences]
    place = None
    while True:
        stored, place = await session.snapshot.read(
            read_page, session.org, sources, "oldest", place, ISSUES_AT_ONCE
        )
        keys = [key_of(session.access, issue) for issue in decode_page(stored)]
        await asyncio.gather(
            *(reaction.execute(UPDATE_CLOCKS, NameIssue(key), step=key) for key in keys)
        )
        if place is None:
            return


POLICY_CHANGES = Reactor("sla-policies", (PolicySet,), _update_open_issues)
