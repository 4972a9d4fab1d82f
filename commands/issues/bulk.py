"""Makes one change to many issues, or to none of them."""

from msgspec.structs import asdict

from commands.handlers import decides
from commands.issues.editing import edit
from commands.issues.presenting import show_issue, without_text
from commands.issues.vocabulary import vocabulary_of
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Invalid, TooLarge
from domain.issues.locating import IssueKeys, key_of
from domain.issues.model import IssueState
from domain.issues.operations import EDIT_ISSUES, EditIssue, EditIssues
from domain.issues.views import Issue
from domain.operations import Page


async def _show(session: Session, issues: list[IssueState]) -> Page[Issue]:
    return Page([await show_issue(session, issue) for issue in issues])


@decides(EDIT_ISSUES, present=_show, keep=lambda issues: list(map(without_text, issues)))
async def edit_many(tx: Transaction, chosen: IssueKeys, request: EditIssues) -> list[IssueState]:
    if request == EditIssues(request.keys):
        raise Invalid("Name something to change, such as the status or a label")
    changes = {name: value for name, value in asdict(request).items() if name != "keys"}
    labels = await _labels_by_project(tx, chosen, request.remove_labels)
    issues = []
    for key in chosen.keys:
        changes["remove_labels"] = labels[key.project_id]
        try:
            issues.append(await edit(tx, key, EditIssue(key.asked_as, **changes)))
        except (Invalid, TooLarge) as refusal:
            cause = f"Nothing was changed, because of {key_of(tx.access, key)}. {refusal}"
            raise type(refusal)(cause) from None
    return issues


async def _labels_by_project(
    tx: Transaction, chosen: IssueKeys, names: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    """A label that only some of the projects have is already off the others' issues."""
    known = {}
    for project_id in {key.project_id for key in chosen.keys}:
        vocabulary = await vocabulary_of(tx, project_id)
        terms = {name: vocabulary.find("label", name) for name in names}
        known[project_id] = tuple(name for name, term in terms.items() if term and not term.removed)
    if unknown := set(names).difference(*known.values()):
        raise Invalid(f"There is no label {min(unknown)} in these issues' projects")
    return known
