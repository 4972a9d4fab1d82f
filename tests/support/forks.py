"""Runs `myelin` in a fork of a process that has done the importing, which is most of its time.

`forks.py serve SOCKET` is that process. `forks.py SOCKET ARGUMENT…` stands in for `myelin`, and
hands it the arguments, the environment, the directory and the standard streams.
"""

import marshal
import os
import sys
from _socket import AF_UNIX, SCM_RIGHTS, SOCK_SEQPACKET, SOL_SOCKET, socket

_IMPORTED_LATE = (
    *("cli.main", "cli.advice", "cli.editor", "deploy.admin", "keyring.backends.fail"),
    *("http.client", "encodings.idna", "tomllib", "locale", "shutil"),
)


def ask(address, arguments):
    caller = socket(AF_UNIX, SOCK_SEQPACKET)
    caller.connect(address)
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    request = marshal.dumps((arguments, dict(os.environ), os.getcwd()))
    caller.sendmsg([request], [(SOL_SOCKET, SCM_RIGHTS, streams)])
    os._exit(int(caller.recv(8)))


def serve(address):
    import gc
    import socket
    from importlib import import_module

    from cli.index import load_index
    from cli.survey import survey

    survey()
    for name in _IMPORTED_LATE:
        import_module(name)
    load_index()
    # Otherwise each fork's first collection would copy every page.
    gc.freeze()
    with socket.socket(AF_UNIX, SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        print("ready", flush=True)
        while True:
            with listener.accept()[0] as caller:
                if os.fork() == 0:
                    _answer(caller, *socket.recv_fds(caller, 1 << 18, 3)[:2])
            os.waitpid(-1, os.WNOHANG)


def _answer(caller, request, streams):
    import threading
    import traceback

    from cli.main import main

    arguments, environment, directory = marshal.loads(request)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(directory)
    sys.argv = ["myelin", *arguments]
    # It ends when its stand-in is killed.
    threading.Thread(target=lambda: (caller.recv(1), os._exit(1)), daemon=True).start()
    try:
        status = main()
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:
        status = traceback.format_exc()
    if isinstance(status, str):
        print(status, file=sys.stderr)
    try:
        sys.stdout.flush()
    finally:
        caller.send(b"%d" % (1 if isinstance(status, str) else status))
        os._exit(0)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(sys.argv[2])
    ask(sys.argv[1], sys.argv[2:])
