"""Myelin's own processes, each a module that `python -P -m` runs."""

import sys

# structlog and nats-py import these if they are installed, for a console and for WebSockets that
# no process has. That would cost each a third of a second, and some 15 MB.
for _unused in ("rich", "aiohttp"):
    sys.modules.setdefault(_unused, None)  # type: ignore[arg-type]
