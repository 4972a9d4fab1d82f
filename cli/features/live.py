import sys
from argparse import Namespace

import msgspec

from cli.connection import connect
from cli.output import wants_json
from cli.verbs import Verbs
from client.live import follow
from client.terminal import inert
from domain.live.updates import Update


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add_client("watch", "Print changes as they happen", _watch)
    parser.add_argument(
        "topics", metavar="TOPIC", nargs="+", help="Such as inbox, chat, issues:DX or pulls:REPO"
    )
    parser.add_argument("--after", type=int, metavar="ID", help="Resume after this update")


def _watch(arguments: Namespace) -> None:
    for item in follow(connect(arguments).client, arguments.topics, arguments.after):
        if not isinstance(item, Update):
            continue
        if wants_json(arguments):
            line = msgspec.json.encode(item).decode()
        else:
            when = f"{item.at.astimezone():%Y-%m-%d %H:%M:%S}"
            line = "\t".join([str(item.id), when, item.actor, item.event, item.ref])
        print(inert(line))
        sys.stdout.flush()
