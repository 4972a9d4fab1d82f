"""Puts a bug into Myelin's processes, to show that the harness finds it. Python runs this file."""

import os


def forget_receipts():
    """A repeated chat message is taken for a new one."""
    from commands.core import Core

    execute = Core.execute

    def forgetting(self, session, command, request, key=None):
        kept = None if command.name == "chat.post" else key
        return execute(self, session, command, request, kept)

    Core.execute = forgetting


def read_early():
    """A list does not wait for the projector."""
    from commands.session import Snapshot

    async def read(self, query, *arguments, **keywords):
        return await query(self.stores.database, *arguments, **keywords)

    Snapshot.read = read


def drop_large_packs():
    """A large pack is acknowledged though only the Edge's cache has it."""
    from store.shelves import DirectoryShelf

    put = DirectoryShelf.put

    def dropping(self, name, content, size):
        if size <= 1 << 20:
            put(self, name, content, size)

    DirectoryShelf.put = dropping


BUGS = {bug.__name__: bug for bug in (forget_receipts, read_early, drop_large_packs)}
BUGS[os.environ["PLANTED_BUG"]]()
