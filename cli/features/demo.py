from argparse import Namespace

from cli.connection import connect
from cli.output import print_result
from cli.verbs import Verbs

_NAME_WIDTH = 14


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add_client("demo", "Make a small project to look around in", _fill)
    parser.add_argument(
        "--prefix", default="DEMO", type=str.upper, help="The new project's prefix (default: DEMO)"
    )


def _fill(arguments: Namespace) -> None:
    from cli.demo.tour import fill

    stops, lines = fill(connect(arguments).client, arguments.prefix), []
    for stop in stops:
        lines.append(stop.name.ljust(_NAME_WIDTH) + stop.remark)
        if stop.address:
            lines.append(" " * _NAME_WIDTH + stop.address)
    places = {stop.name: stop.address for stop in stops if stop.address}
    print_result(arguments, places, "\n".join([*lines, "", "`myelin tui` shows it in a terminal."]))
