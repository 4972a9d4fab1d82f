"""Measures a sandbox from its warden, whose /proc shows that sandbox's processes alone."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

MAX_DEPTH = 400
# An empty file takes no block, but a disk has only so many inodes.
_LEAST_FILE_BYTES = 1024


class TooDeep(Exception):
    pass


def processes() -> list[str]:
    return [name for name in os.listdir("/proc") if name.isdecimal() and name != "1"]


def available_memory() -> int:
    """The whole machine's."""
    return _sizes("/proc/meminfo")["MemAvailable"]


def memory_bytes(limit: int) -> int:
    """Exact if it is over the limit, and otherwise perhaps too high."""
    running = processes()
    unmapped = _system_v_bytes() + _nameless_bytes(running, in_memory=True)

    def total(file: str, private: tuple[str, ...], shared: str) -> int:
        sizes = [_sizes(f"/proc/{process}/{file}") for process in running]
        mapped = sum(each.get(shared, 0) for each in sizes)
        return sum(each.get(name, 0) for each in sizes for name in private) + max(mapped, unmapped)

    # The first is quick but counts a shared page for each sharer. The second is exact.
    rough = total("status", ("RssAnon", "VmSwap", "VmPTE"), "RssShmem")
    return rough if rough <= limit else total("smaps_rollup", ("Pss_Anon", "SwapPss"), "Pss_Shmem")


def _sizes(path: str) -> dict[str, int]:
    try:
        with open(path, errors="replace") as file:
            fields = [line.split() for line in file if line.endswith(" kB\n")]
    except OSError:
        return {}
    return {f[0].rstrip(":"): int(f[1]) * 1024 for f in fields if f[1].isdecimal()}


def _system_v_bytes() -> int:
    with suppress(FileNotFoundError), open("/proc/sysvipc/shm") as file:
        column = next(file).split().index("rss")
        return sum(int(line.split()[column]) for line in file)
    return 0


def _nameless_bytes(running: Iterable[str], in_memory: bool) -> int:
    """Of open files that no directory lists. gVisor keeps all of its guest's memory in one."""
    sizes = {}
    for link in _descriptors(running):
        with suppress(OSError):
            target = os.readlink(link)
            if target.endswith(" (deleted)") and target.startswith("/memfd:") == in_memory:
                found = os.stat(link)
                sizes[found.st_dev, found.st_ino] = found.st_blocks * 512
    return sum(sizes.values())


def _descriptors(running: Iterable[str]) -> Iterator[str]:
    for process in running:
        with suppress(OSError):
            yield from (f"/proc/{process}/fd/{name}" for name in os.listdir(f"/proc/{process}/fd"))


def disk_bytes(directories: Iterable[int]) -> int:
    linked: set[int] = set()
    listed = sum(_tree_bytes(".", directory, linked, 0) for directory in directories)
    return listed + _nameless_bytes(processes(), in_memory=False)


def _tree_bytes(name: str, parent: int, linked: set[int], depth: int) -> int:
    """Goes by descriptors and follows no link, since the tree is changing under it."""
    if depth > MAX_DEPTH:
        raise TooDeep
    total = 0
    directory = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        for entry in os.listdir(directory):
            with suppress(OSError):
                found = os.lstat(entry, dir_fd=directory)
                if stat.S_ISDIR(found.st_mode):
                    total += _tree_bytes(entry, directory, linked, depth + 1)
                elif found.st_nlink > 1:
                    if found.st_ino in linked:
                        continue
                    linked.add(found.st_ino)
                total += max(found.st_blocks * 512, _LEAST_FILE_BYTES)
    finally:
        os.close(directory)
    return total


def free_bytes(directories: Iterable[int]) -> int:
    disks = {os.fstat(directory).st_dev: os.statvfs(directory) for directory in directories}
    return sum(disk.f_bfree * disk.f_frsize for disk in disks.values())
