"""`myelin backup` and `myelin restore`."""

import shlex
from argparse import SUPPRESS, ArgumentTypeError, Namespace
from pathlib import Path

from cli.operator import add_operator_verb
from cli.output import ProgressLine, print_result
from cli.verbs import Verbs
from domain.errors import Refusal


def add_verbs(verbs: Verbs) -> None:
    backup = add_operator_verb(verbs, "backup", "Back up the installation, also live", _back_up)
    choice = backup.add_mutually_exclusive_group()
    keep = "Then remove all but the newest N snapshots"
    choice.add_argument("--keep", type=_at_least_one, metavar="N", help=keep)
    forget = "Take no backup: DEST has been destroyed, so erasures need not look for it"
    choice.add_argument("--forget", action="store_true", help=forget)

    restore = add_operator_verb(verbs, "restore", "Restore into an empty data directory", _restore)
    restore.add_argument("--snapshot", metavar="NAME", help="Default: the newest")
    for parser in (backup, restore):
        parser.add_argument("destination", metavar="DEST", type=_directory)
        parser.add_argument("--json", action="store_true", default=SUPPRESS)


def _directory(text: str) -> Path:
    if "://" in text:
        raise ArgumentTypeError("it must be a directory; mount the storage, or copy it afterwards")
    return Path(text).expanduser().resolve()


def _at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("it must be a whole number, 1 or more")
    return int(text)


def _back_up(data: Path, arguments: Namespace) -> None:
    from deploy.admin import settings_of
    from deploy.backup.taking import back_up, forget_backups

    root = arguments.destination
    with settings_of(data) as settings:
        if arguments.forget:
            forget_backups(settings, root)
            print_result(arguments, {"forgotten": str(root)}, f"Forgot the backups in {root}")
            return
        taken = back_up(settings, root, arguments.keep, ProgressLine())
    lines = [
        f"Wrote {root / 'snapshots' / taken.snapshot}: {taken.events:,} events, {taken.blobs:,} "
        f"blobs ({taken.new_blobs:,} new, {taken.new_blob_bytes / 1e6:,.1f} MB)",
        "It holds the master key, so guard it as you do the server."
        if taken.has_master_key
        else "It does not hold the master key: a restore needs MYELIN_MASTER_KEY.",
    ]
    if taken.removed:
        lines.append(f"Removed {', '.join(taken.removed)}")
    print_result(arguments, taken, "\n".join(lines))
    if taken.keys_left_out:
        raise Refusal(
            f"{taken.keys_left_out} keys in use here are marked as erased in {root}, as by a "
            "restored copy. Their text is not in this backup; take one to a new directory"
        )


def _restore(data: Path, arguments: Namespace) -> None:
    from deploy import external
    from deploy.backup.restoring import restore

    done = restore(data, arguments.destination, arguments.snapshot, ProgressLine())
    lines = [
        f"Restored {done.snapshot}: {sum(done.heads.values()):,} events, {done.blobs:,} blobs",
        *(
            f"The backup in {other} was out of reach. Repeat any erasure that only it knew of."
            for other in done.unreached_backups
        ),
        "Every token, SSH key and sign-in has ended, and unfinished runs are interrupted.",
        "Start its processes with: myelin serve"
        if external.is_meant(data)
        else f"Start it with: myelin up --data {shlex.quote(str(data))}",
    ]
    print_result(arguments, done, "\n".join(lines))
    if damaged := done.damaged_blobs:
        raise Refusal(
            f"{len(damaged):,} blobs are missing or changed in the backup, so what they held is "
            f"not restored: {', '.join(damaged[:3])}"
        )
