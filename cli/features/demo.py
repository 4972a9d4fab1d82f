from argparse import Namespace

from cli.connection import connect
from cli.output import print_result
from cli.verbs import Verbs


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add_client("demo", "Make a small project to look around in", _fill)
    parser.add_argument("--prefix", default="DEMO", type=str.upper, help="(default: DEMO)")


def _fill(arguments: Namespace) -> None:
    from cli.demo import Demo

    places = Demo(connect(arguments).client, arguments.prefix).fill()
    lines = [f"{name:<14}{address}" for name, address in places.items()]
    hint = "A scripted agent waits for you to approve its merge, there or in `myelin tui`."
    print_result(arguments, places, "\n".join([*lines, "", hint]))
