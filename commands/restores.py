"""What is done to a restored log before it is served."""

from collections.abc import Awaitable, Callable

from commands.handlers import as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.mail.model import MAILBOX, MailPassedOver
from domain.people.model import PEOPLE, CredentialsEnded
from domain.restores.model import RESTORES, InstallationRestored
from domain.restores.operations import RECORD_RESTORE, RecordRestore

Step = Callable[[Session], Awaitable[None]]

AFTER_RESTORE: list[Step] = []


def after_restore(step: Step) -> Step:
    """For a feature whose unfinished work may have been finished after the backup was taken.

    The step has the operator's session and current read models, and may be run twice. No reactor
    is ever given the events from before it, or its own.
    """
    AFTER_RESTORE.append(step)
    return step


@decides(RECORD_RESTORE, present=as_it_is)
async def record_restore(tx: Transaction, _: object, request: RecordRestore) -> bool:
    for person in tx.access.directory.people:
        subject = tx.ref("identity/user", person.name)
        # Any of them may have been revoked since.
        await tx.append(PEOPLE, "", subject, CredentialsEnded(person.id))
        await tx.append(MAILBOX, person.id, subject, MailPassedOver())
    subject = tx.access.organisation.own_ref
    await tx.append(RESTORES, "", subject, InstallationRestored(request.snapshot))
    return True
