"""The branches that no agent moves without a person's approval."""

from commands.access import Streams
from domain.code.names import short_name
from domain.events import numbered
from domain.git.model import GIT
from domain.git.names import BRANCHES
from domain.pulls.index import OPEN_PULLS
from domain.pulls.model import PULL
from domain.repos.model import Repo


async def why_guarded(streams: Streams, repo: Repo, ref: str) -> str | None:
    """A tool call asks in order to open a gate, and `move_refs` asks again in the writer."""
    name, default_ref = short_name(ref), (await streams.load(GIT, repo.id)).default_ref
    if default_ref in (ref, None):
        return f"{name} {'is' if default_ref else 'would be'} the default branch."
    if rule := next((rule for rule in repo.rules if rule.covers(ref)), None):
        return f"The rule {rule.pattern} protects {name}."
    for number in (await streams.load(OPEN_PULLS, repo.id)).from_branch(ref.removeprefix(BRANCHES)):
        pull = await streams.load(PULL, numbered(repo.id, number))
        assert pull is not None
        if pull.summary.wish:
            return f"{name} is the branch of #{number}, which is waiting to be merged."
        if any(review.verdict == "approve" for review in pull.verdicts()):
            return f"{name} is the branch of #{number}, which has been approved."
    return None
