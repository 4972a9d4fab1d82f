"""Mails each person the unread items that are newer than the last one mailed to them.

A notice only rings the bell: what is sent is read from the inbox, as its owner, when the mail
server is ready for it. A message is claimed before it is handed over, and released only if the
server says that it has not taken it. So none is sent twice, and a crash may cost one.
"""

import asyncio
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parseaddr
from urllib.parse import urlsplit

import structlog
from aiosmtplib import SMTP, SMTPException, SMTPRecipientRefused, SMTPResponseException
from msgspec.structs import replace

from commands.inbox.listing import inbox_of
from commands.session import Session
from domain.accounts.model import ACCOUNT
from domain.events import Cause
from domain.inbox.events import INBOX, Notified, Woken
from domain.inbox.model import ItemState
from domain.mail.model import MAILBOX, MailDue
from domain.mail.operations import CLAIM_MAIL, DEFER_MAIL, Message
from domain.operations import Command
from domain.refs import Organisation
from runners.mail.writing import write_message
from runners.reactors import Reaction, Reactor
from store.smtp import read_smtp_url

# News that could not be mailed within this time stays in the inbox alone.
TOO_OLD = timedelta(days=1)
TIMEOUT_SECONDS = 30
MAX_CONNECTIONS = 4

_LOCAL_PART = re.compile(r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]+")

logger = structlog.get_logger()


async def _react(reaction: Reaction) -> None:
    record = reaction.record
    if record.at < datetime.now(UTC) - TOO_OLD:
        return
    event = (INBOX if INBOX.holds(record) else MAILBOX).decode(record)
    people = event.people if isinstance(event, Notified) else [event.person]
    for start in range(0, len(people), MAX_CONNECTIONS):
        rounds = (
            _Courier(reaction, one).deliver() for one in people[start : start + MAX_CONNECTIONS]
        )
        for outcome in await asyncio.gather(*rounds, return_exceptions=True):
            if outcome:
                raise outcome


MAIL = Reactor("mail", (Notified, Woken, MailDue), _react, lambda settings: bool(settings.smtp_url))


def _deliverable(address: str) -> str | None:
    local, _, domain = address.rpartition("@")
    with suppress(UnicodeError):
        if _LOCAL_PART.fullmatch(local):
            return f"{local}@{domain.encode('idna').decode()}"
    return None


class _Courier:
    def __init__(self, reaction: Reaction, person: str) -> None:
        self._person = person
        self._operator = reaction.session.because_of(
            Cause(reaction.record.position, depth=0)  # Or retries would end at the depth limit.
        )
        self._settings = reaction.session.stores.settings

    async def deliver(self) -> None:
        while news := await self._news():
            if not await self._send(*news[1:]):
                return

    async def _news(self) -> tuple[Session, ItemState, str] | None:
        """The recipient's session as of now, the next item to send, and their address."""
        operator = await self._operator.core.refresh(self._operator)
        snapshot, person = operator.snapshot, operator.access.directory.people[self._person]
        mailbox, account = (
            await snapshot.load(MAILBOX, person.id),
            await snapshot.load(ACCOUNT, person.id),
        )
        if mailbox.is_waiting or not (person.active and mailbox.is_wanted and account.email):
            return None
        address = _deliverable(await snapshot.open(account.email, ACCOUNT.stream(person.id)))
        base_url = (self._settings.public_url or "").rstrip("/")
        session = replace(operator, access=operator.access.as_person(person), base_url=base_url)
        inbox, since = await inbox_of(session), datetime.now(UTC) - TOO_OLD
        item = await snapshot.read(inbox.next_unread, mailbox.through, since)
        return (session, item, address) if item and address else None

    async def _send(self, item: ItemState, address: str) -> bool:
        """False if the server wants a pause."""
        client, is_claimed = self._client(), False
        try:
            await client.connect()
            await client.mail(parseaddr(self._settings.mail_from or "")[1])
            await client.rcpt(address)
            # The server may have been slow, and access may have been withdrawn meanwhile.
            news = await self._news()
            if news and news[2] == address:
                item = news[1]
                message = await write_message(*news)
                is_claimed = await self._record(CLAIM_MAIL, item)
                if is_claimed and message:
                    await client.data(message)
            with suppress(SMTPException, OSError):
                await client.quit()
        except (SMTPException, OSError) as error:
            # The server's words may hold the address, which is personal text.
            code = error.code if isinstance(error, SMTPResponseException) else 0
            logger.warning("mail was not sent", error=type(error).__name__, code=code)
            if isinstance(error, SMTPRecipientRefused) and code >= 500:
                await self._record(CLAIM_MAIL, item)
            elif not is_claimed or 400 <= code < 500:
                await self._record(DEFER_MAIL, item)
                return False
        finally:
            client.close()
        return True

    def _client(self) -> SMTP:
        server = read_smtp_url(self._settings.smtp_url or "")
        return SMTP(
            hostname=server.host,
            port=server.port,
            username=server.user,
            password=server.password,
            use_tls=server.has_tls,
            start_tls=server.starts_tls,
            timeout=TIMEOUT_SECONDS,
            local_hostname=urlsplit(self._settings.public_url or "").hostname,
        )

    async def _record(self, command: Command[Message, Organisation, bool], item: ItemState) -> bool:
        # Under a fresh key: a replayed claim would be granted again.
        message = Message(self._person, item.position)
        return await self._operator.core.execute(self._operator, command, message)
