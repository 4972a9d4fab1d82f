"""Files new issues."""

from commands.handlers import decides
from commands.inbox.issues import announce_issue
from commands.issues.presenting import show_issue, without_text
from commands.issues.vocabulary import label_ids, vocabulary_of
from commands.sla.tracking import track_new_issue
from commands.transaction import Transaction
from domain.errors import Conflict
from domain.events import numbered
from domain.issues import changes
from domain.issues.events import Imported, IssueCreated
from domain.issues.model import IssueState
from domain.issues.operations import CREATE_ISSUE, CreateIssue
from domain.issues.thread import ISSUE
from domain.projects.model import Project

# A key has at most nine digits.
MAX_NUMBER = 999_999_999


@decides(CREATE_ISSUE, present=show_issue, keep=without_text)
async def create(tx: Transaction, project: Project, request: CreateIssue) -> IssueState:
    return await file_issue(tx, project, await tx.next_number(ISSUE, project.id), request)


async def file_issue(
    tx: Transaction,
    project: Project,
    number: int,
    request: CreateIssue,
    imported: Imported | None = None,
) -> IssueState:
    """The number comes from `tx.next_number` or, to keep a source's key, `tx.claim_number`."""
    if number > MAX_NUMBER:
        raise Conflict(f"{project.prefix} has run out of issue numbers")
    vocabulary, stream_id = await vocabulary_of(tx, project.id), numbered(project.id, number)
    status = vocabulary.choose("status", request.status or vocabulary.defaults["status"])
    assignees = [changes.choose_assignee(tx.access, project, name) for name in request.assignees]
    created = IssueCreated(
        id=tx.new_id(),
        project=project.id,
        number=number,
        title=tx.seal(request.title, ISSUE, stream_id),
        body=tx.seal(request.body, ISSUE, stream_id),
        type=vocabulary.choose("type", request.type or vocabulary.defaults["type"]).id,
        status=status.id,
        category=status.category,
        priority=request.priority,
        confidential=request.confidential,
        labels=changes.members_within_limit("labels", await label_ids(tx, project, request.labels)),
        assignees=changes.members_within_limit("ownership", assignees),
        milestone=changes.choose_milestone(vocabulary, request.milestone),
        due=changes.read_due(request.due),
        imported=imported,
    )
    subject = tx.ref("issue/issue", f"{project.prefix}-{number}")
    thread = tx.start(ISSUE, stream_id, subject, created)
    assert thread is not None
    await announce_issue(tx, subject, thread, created, request.title, request.body)
    return (thread if imported else await track_new_issue(tx, thread)).issue
