"""The `myelin` script: parses the command line, runs it, and turns failure into an exit code."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from cli.parser import parse
from client.terminal import inert

DONE, FAILED, NOT_SIGNED_IN = 0, 1, 3
# New objects.
FIRST_COLLECTION_AFTER = 100_000


def put_off_collecting() -> None:
    """Most commands end before any garbage is worth a look. One that lasts collects as usual."""
    usual = gc.get_threshold()
    if usual[0] == FIRST_COLLECTION_AFTER:
        return

    def resume(*_: object) -> None:
        gc.set_threshold(*usual)
        gc.callbacks.remove(resume)

    gc.set_threshold(FIRST_COLLECTION_AFTER)
    gc.callbacks.append(resume)
    atexit.register(gc.freeze)


def main(argv: Sequence[str] | None = None) -> int:
    put_off_collecting()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Whatever the locale, since JSON is UTF-8 and a change that worked must not end in a crash.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    if "_ARGCOMPLETE" in os.environ:
        from cli.features.completion import answer_shell

        answer_shell()
    arguments = parse(sys.argv[1:] if argv is None else argv)
    # Printing help needs none of these.
    from cli.output import report_error, wants_json
    from client.api import ApiError
    from domain.errors import Refusal

    try:
        arguments.run_verb(arguments)
        sys.stdout.flush()
    except (ApiError, Refusal) as error:
        from cli.advice import next_step

        report_error(error.code, str(error), as_json=wants_json(arguments))
        if isinstance(error, ApiError) and (advice := next_step(error, arguments)):
            print(inert(advice), file=sys.stderr)
        return NOT_SIGNED_IN if error.status == 401 else FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return DONE
