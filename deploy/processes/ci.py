"""It is given the Edge's address and its tokens, and none of the services' addresses."""

import sys
from pathlib import Path

import uvloop

from deploy.ci_runner import serve_built_in
from deploy.logs import configure_logging

if __name__ == "__main__":
    configure_logging()
    data, url, tokens = sys.argv[1:]
    uvloop.run(serve_built_in(Path(data), url, Path(tokens)))
