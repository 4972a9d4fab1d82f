"""What must hold on Debian 12's Python 3.11.2, whichever one runs the tests."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
POSSESSIVE_GROUP = re.compile(r"\)(?:[*+?]|\{+[^}]*\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5 that matches wrongly. An atomic group around the repeat means the same."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = settings["tool"]["importlinter"]["root_packages"]
    sources = [path for package in packages for path in (ROOT / package).rglob("*.py")]
    assert len(sources) > 500
    assert [path for path in sources if POSSESSIVE_GROUP.search(path.read_text())] == []
