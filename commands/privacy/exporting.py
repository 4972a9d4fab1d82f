"""All that is held on a person: their account, what they did and wrote, and what names them."""

from base64 import b64encode
from typing import Any

import msgspec

from commands.attachments import read_file
from commands.handlers import answers
from commands.session import Session
from domain.blobs import Blob
from domain.chat.messages import FileState
from domain.errors import NotFound
from domain.events import Record
from domain.operations import Page
from domain.privacy.holders import HOLDERS, Holder
from domain.privacy.operations import EXPORT_MINE, ExportMine
from domain.sealed import ERASED_TEXT, KEYS, SEALED_JSON, SEALED_TEXT, Sealed
from store.blobs import MissingBlob
from store.sealed_events import read_concerning

PAGE_EVENTS = 500
PAGE_BYTES = 4 << 20

Item = dict[str, Any]


@answers(EXPORT_MINE)
async def export_mine(session: Session, _: object, request: ExportMine) -> Page[Item]:
    me, after = session.access.person.id, int(request.cursor or 0)
    held = await session.snapshot.load(KEYS, me)
    opener = _Opener(session, {key: HOLDERS[scope] for scope in held for key in held[scope]})
    database = session.stores.database
    records = await read_concerning(database, session.org, me, opener.holders, after, PAGE_EVENTS)
    items = [] if after else [_account(session)]
    for record in records:
        items.append(await opener.item(record))
        if opener.opened_bytes > PAGE_BYTES:
            return Page(items, str(record.position))
    return Page(items, str(records[-1].position) if len(records) == PAGE_EVENTS else None)


def _account(session: Session) -> Item:
    person, directory = session.access.person, session.access.directory
    return {
        "kind": "account",
        "organisation": session.access.organisation.name,
        "id": person.id,
        "name": person.name,
        "role": person.role,
        "projects": {
            project.prefix: project.members[person.id]
            for project in directory.projects
            if person.id in project.members
        },
    }


class _Opener:
    def __init__(self, session: Session, holders: dict[str, Holder]) -> None:
        self._session = session
        # By the ids of the person's own keys. No other opens anything here.
        self.holders = holders
        self.opened_bytes = 0

    async def item(self, record: Record) -> Item:
        access = self._session.access
        item = {"kind": "names_you", "position": record.position, "at": record.at}
        is_own = access.person.id in (record.actor, record.delegator)
        if not (is_own or any(f'["{key}' in record.data for key in self.holders)):
            # It may be about something that they cannot see.
            return item | {"event": record.name}
        # Marked first, since a list of two strings need not be a sealed text.
        data = msgspec.json.decode(SEALED_JSON.sub(r'{"$sealed":\g<0>}', record.data))
        return item | {
            "kind": "yours",
            "event": data.pop("event"),
            "subject": record.subject,
            "actor": access.directory.name_of(record.actor),
            "data": await self._opened(data, "", record.stream),
        }

    async def _opened(self, value: Any, field: str, stream: str) -> Any:
        if isinstance(value, list):
            return [await self._opened(each, field, stream) for each in value]
        if not isinstance(value, dict):
            return value
        if "$sealed" in value:
            return await self._text(_sealed(value), field, stream)
        fields = {name: await self._opened(each, name, stream) for name, each in value.items()}
        # A run's inputs are named by its workflow, and may have these names too.
        if "blob" in value and isinstance(value.get("secret"), dict):
            fields["content_base64"] = await self._file(value, stream)
        return fields

    async def _text(self, sealed: Sealed, field: str, stream: str) -> str:
        holder = self.holders.get(sealed.root_key)
        if holder is None:
            return ERASED_TEXT if await self._is_erased(sealed) else SEALED_TEXT
        if field in ("secret", *holder.secret_fields):
            return SEALED_TEXT
        text = await self._session.snapshot.open(sealed, holder.sealed_to(stream))
        self.opened_bytes += len(text)
        return text

    async def _is_erased(self, sealed: Sealed) -> bool:
        return await self._session.snapshot.key(sealed.key) is None

    async def _file(self, fields: Item, stream: str) -> str | None:
        name, secret = _sealed(fields["name"]), _sealed(fields["secret"])
        if secret.root_key not in self.holders:
            return None
        file = FileState(fields["id"], name, 0, msgspec.convert(fields["blob"], Blob), secret)
        try:
            content = (await read_file(self._session, file, stream)).content
        except (NotFound, MissingBlob):
            return None  # It has been removed or erased.
        self.opened_bytes += len(content)
        return b64encode(content).decode()


def _sealed(marked: Item) -> Sealed:
    return msgspec.convert(marked["$sealed"], Sealed)
