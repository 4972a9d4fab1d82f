"""How far each person's inbox has been mailed, and whether they want that."""

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind


class Mailbox(Struct, frozen=True):
    is_wanted: bool = True
    # The position of the last item that was claimed, and of the one before.
    through: int = 0
    through_before: int = 0
    # How often sending has failed with `through` at that position.
    stuck_at: int = 0
    failures: int = 0
    is_waiting: bool = False


class MailChosen(Event, frozen=True, tag="mail.choice.set"):
    is_wanted: bool


class MailClaimed(Event, frozen=True, tag="mail.message.claimed"):
    """Recorded before the message is handed over, so that a crash cannot send it twice."""

    position: int


class MailDeferred(Event, frozen=True, tag="mail.message.deferred"):
    """The server surely has not taken it, and may later."""

    position: int


class MailDue(Event, frozen=True, tag="mail.message.due"):
    person: str


class MailPassedOver(Event, frozen=True, tag="mail.backlog.passed_over"):
    """What is in the inbox by now may have been sent, though the log does not say so."""


MailEvent = MailChosen | MailClaimed | MailDeferred | MailDue | MailPassedOver


def evolve(mailbox: Mailbox, event: MailEvent, record: Record) -> Mailbox:
    match event:
        case MailChosen(is_wanted):
            # What came while they wanted none is not sent afterwards.
            return replace(mailbox, is_wanted=is_wanted, through=record.position)
        case MailClaimed(position):
            return replace(mailbox, through=position, through_before=mailbox.through)
        case MailDeferred(position):
            through = mailbox.through_before if mailbox.through == position else mailbox.through
            failures = mailbox.failures + 1 if through == mailbox.stuck_at else 1
            return replace(
                mailbox, through=through, stuck_at=through, failures=failures, is_waiting=True
            )
        case MailDue():
            return replace(mailbox, is_waiting=False)
        case MailPassedOver():
            return replace(mailbox, through=record.position)


MAILBOX = StreamKind("mailbox", MailEvent, Mailbox(), evolve)
