from msgspec.structs import replace

from commands.blobs import release
from commands.handlers import answers, as_it_is, decides
from commands.pulls.following import follow_moves
from commands.session import Session
from commands.tools.branches import why_guarded
from commands.transaction import Transaction
from domain.errors import Conflict
from domain.git.model import GIT, GitState, RefUpdated
from domain.git.names import TAGS
from domain.git.operations import PUSH, READ_REFS, Push, PushResult, ReadRefs
from domain.git.push import Policy, decide_push
from domain.repos.model import Repo

# More in one push are old releases being moved in, which CI must not publish again.
MAX_NEW_TAGS = 3


@decides(PUSH, present=as_it_is)
async def apply_push(tx: Transaction, repo: Repo, request: Push) -> PushResult:
    return PushResult(await move_refs(tx, repo, request))


async def move_refs(
    tx: Transaction, repo: Repo, push: Push, is_merge: bool = False
) -> dict[str, str]:
    """Every change of a branch or a tag comes through here. Returns why any was refused."""
    state = await tx.load(GIT, repo.id)
    policy = Policy(repo, state.default_ref, tx.access.rank(repo.project_id), is_merge)
    if tx.access.authority and not tx.access.authority.gate:
        for update in push.updates:
            if reason := await why_guarded(tx, repo, update.ref):
                raise Conflict(f"{reason} Call again, to ask for a person's approval")
    events, refused = decide_push(state, policy, push.updates, push.atomic, push.inspection)
    repo_ref = tx.ref("git/repo", repo.name)
    tags = sum(update.ref.startswith(TAGS) for update in push.updates)
    for event in events:
        subject = repo_ref
        if isinstance(event, RefUpdated):
            subject = tx.ref("git/ref", f"{repo.name}:{event.ref}")
            if push.is_import or (tags > MAX_NEW_TAGS and event.ref.startswith(TAGS)):
                event = replace(event, imported=True)
        await tx.append(GIT, repo.id, subject, event)
    if push.inspection.pack and not events:
        await release(tx, repo_ref, [push.inspection.pack])
    moves = [event for event in events if isinstance(event, RefUpdated)]
    await follow_moves(tx, repo, moves, push.inspection.landed)
    return refused


@answers(READ_REFS)
async def read_refs(session: Session, repo: Repo, _: ReadRefs) -> GitState:
    return await session.snapshot.load(GIT, repo.id)
