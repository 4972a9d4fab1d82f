import sys
from argparse import Namespace

import msgspec

from cli.connection import connect
from cli.derived import add_verb, show
from cli.output import print_cursor, wants_json
from cli.tables import print_table
from cli.verbs import Verbs
from client.terminal import inert
from domain.inputs import parse_input
from domain.search.operations import SEARCH, Hit, Results, Search


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(verbs, SEARCH, _search)
    parser.add_argument("more", nargs="*", metavar="WORD", help="More words of the query")


def _search(arguments: Namespace) -> None:
    # The active project does not narrow a search; only --project does.
    given = {
        name: value for name, value in vars(arguments).items() if name in Search.__struct_fields__
    }
    request = parse_input(Search, given | {"query": " ".join([arguments.query, *arguments.more])})
    response = connect(arguments).client.send(SEARCH, request, None)
    if wants_json(arguments):
        show(SEARCH, response, arguments)
        return
    results = msgspec.json.decode(response, type=Results)
    if results.items:
        rows = [row for hit in results.items for row in _rows(hit)]
        print_table(("type", "where", "title", "excerpt"), rows)
    for note in (*([] if results.items else ["Nothing was found"]), *results.left_out):
        print(inert(note), file=sys.stderr)
    if results.next_cursor:
        print_cursor(results.next_cursor)


def _rows(hit: Hit) -> list[tuple[str, ...]]:
    rows = [
        (
            hit.type,
            hit.label,
            f"{hit.title}:{one.line}" if one.line else hit.title,
            one.text.strip(),
        )
        for one in hit.excerpts
    ]
    return [*rows] or [(hit.type, hit.label, hit.title, "")]
