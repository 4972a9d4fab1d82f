"""The examples in the README and in docs/ are run as they stand, so that none can go stale."""

import re
from contextlib import contextmanager, nullcontext
from itertools import takewhile

import pytest

from cli.help import commands_in
from cli.parser import parse
from tests.support.command_lines import commands_in_line, verb_parser
from tests.support.server import ROOT
from tests.support.shells import Shell
from tests.transcripts import pages
from tests.transcripts.readers import Reader

PAGES = {
    path.stem.lower(): path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)

# These pages set machines up, or take minutes.
ONLY_PARSED = {"deployment", "development", "operations", "performance", "reliability"}
NOT_RUN = {
    r"^make ": "It installs Myelin, or runs these tests or the benchmarks",
    r"\bmyelin up\b": "The installation is running already",
    r"^python3 refunds/receiver": "It is running already, and tests/wedges starts this very one",
    r"^claude ": "It is another maker's program",
}
# What signed statements start with, and what processes call themselves in PostgreSQL.
NOT_COMMANDS = {"checkpoint", "erasure certificate", "edge", "projector", "operator"}


def shell_lines(page):
    blocks = [text for language, text in BLOCK.findall(PAGES[page]) if language == "sh"]
    lines = (line.strip() for text in blocks for line in text.replace("\\\n", "").splitlines())
    return [re.sub(" +# .*", "", line) for line in lines if line and not line.startswith("#")]


def lines_to_run(page):
    lines = [] if page in ONLY_PARSED else shell_lines(page)
    return [line for line in lines if not any(re.search(rule, line) for rule in NOT_RUN)]


@pytest.mark.parametrize("page", sorted(filter(lines_to_run, PAGES)))
def test_the_examples_run_in_order(page, server, receiver, programs, tmp_path, model_says):
    reader = Reader(server, receiver, Shell(server, programs, tmp_path), model_says)
    scene = getattr(pages, page.replace("-", "_"), None)
    with contextmanager(scene)(reader) if scene else nullcontext():
        for line in lines_to_run(page):
            reader.type(line)
        assert not reader.before | reader.during, "No line starts like these any more"


def test_the_examples_that_are_not_run_parse():
    for page in PAGES:
        for line in set(shell_lines(page)) - set(lines_to_run(page)):
            for words in commands_in_line(line):
                assert parse(words).run_verb, line


def test_synopses_and_prose_name_only_verbs_and_options_that_exist():
    unknown = []
    for page, text in PAGES.items():
        mentions = re.findall(r"`myelin\s([^`]+)`", BLOCK.sub("", text))
        for synopsis in (block for language, block in BLOCK.findall(text) if not language):
            for line in re.findall(r"^myelin ([^#\n]*)", synopsis, re.MULTILINE):
                mentions += line.split(" ; ")
        mentions = [each for each in mentions if each not in NOT_COMMANDS]
        unknown += [(page, each, word) for each in mentions for word in unknown_in(each)]
    assert unknown == []


def unknown_in(mention):
    """It may stop at a group, and have placeholders, `[optional]` parts and `one|other`."""
    words = re.sub(r"^(--(edge|profile) \S+ )+", "", mention.strip()).replace("\\|", "|").split()
    paths = [""]
    for word in takewhile(re.compile("[a-z][a-z|-]*").fullmatch, words):
        if names := commands_in(paths[0]):
            if missing := set(word.split("|")) - names.keys():
                return missing
            paths = [f"{paths[0]} {name}".strip() for name in word.split("|")]
    known = {option for path in paths for option in verb_parser(path)._option_string_actions}
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", mention.partition("-- ")[0])) - known
