"""Looks into one small pack in process, to spare a reader the copy of its whole repository."""

from io import BytesIO

from dulwich.object_format import SHA1
from dulwich.objects import Commit, Tree
from dulwich.pack import DELTA_TYPES, PackData, PackInflater, UnpackedObject

MAX_PACK_BYTES = 64 << 10
_MAX_UNPACKED_BYTES = 2 << 20


def names_at_top(pack: bytes, commit: str) -> set[bytes] | None:
    """Of the commit's root directory. None if the pack lacks it, or unpacks to too much."""
    with PackData("", SHA1, BytesIO(pack), len(pack)) as packed:
        if sum(map(_full_size, packed.iter_unpacked())) > _MAX_UNPACKED_BYTES:
            return None
        objects = {bytes(each.id): each for each in PackInflater.for_pack_data(packed)}
    found = objects.get(commit.encode())
    tree = objects.get(found.tree) if isinstance(found, Commit) else None
    return set(tree) if isinstance(tree, Tree) else None


def _full_size(entry: UnpackedObject) -> int:
    """A delta begins with two numbers: the size of its base, then that of its result."""
    content = b"".join(entry.decomp_chunks)
    if entry.pack_type_num not in DELTA_TYPES:
        return len(content)
    header, size = iter(content), 0
    for _ in range(2):
        size = 0
        for place, byte in enumerate(header):
            size |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                break
    return size
