"""Text that is written in the person's own editor."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cli.files import read_text
from domain.errors import Invalid


@contextmanager
def drafted(field: str, present: str) -> Iterator[str]:
    """What the editor has made of the present text. Its file is kept if it could not be sent."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    descriptor, name = tempfile.mkstemp(prefix="myelin-", suffix=".md")
    os.close(descriptor)
    draft, is_sent = Path(name), False
    draft.write_bytes(present.encode())
    try:
        # Through the shell, as git does it, since the variable may hold options.
        if subprocess.run(["sh", "-c", f'{editor} "$1"', editor, name], check=False).returncode:
            raise Invalid(f"Nothing was sent, since {editor} failed. EDITOR names another")
        if not (text := read_text(name)).strip():
            raise Invalid("Nothing was sent, since the text is empty")
        # The newline that an editor adds at the end is no change.
        yield present if text.rstrip("\n") == present.rstrip("\n") else text
        is_sent = True
    finally:
        if is_sent or draft.read_bytes().strip() in (b"", present.encode().strip()):
            draft.unlink()
        else:
            print(f"Your text is kept. To use it: --{field}-file {draft}", file=sys.stderr)
