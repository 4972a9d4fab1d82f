"""Help pages, their examples, and what is said about a command line that cannot be parsed."""

import pytest

from cli.help import commands_in, examples_of
from cli.index import load_index
from cli.parser import parse
from tests.support.command_lines import commands_in_line


@pytest.fixture
def printed(capsys):
    def exit_code_and_text(line):
        with pytest.raises(SystemExit) as ending:
            parse(line.split())
        return ending.value.code, "".join(capsys.readouterr())

    return exit_code_and_text


def test_every_verb_has_examples_that_parse_as_that_verb():
    verbs = load_index().verbs
    assert [path for path in verbs if not examples_of(path)] == [], "Add them to cli/examples.txt"
    for path in verbs:
        for example in examples_of(path):
            parsed = [parse(words).verb_parser.path for words in commands_in_line(example)]
            assert path in parsed, example


def test_every_group_lists_its_commands_and_examples(printed):
    for path in ("", *load_index().groups):
        code, text = printed(f"{path} --help")
        assert code == 0
        assert all(f"\n  {name} " in text for name in commands_in(path))
        assert f"\nExamples:\n  {examples_of(path)[0]}\n" in text


def test_a_verb_shows_what_must_be_typed_and_its_examples(printed):
    _, text = printed("help project create")
    assert "usage: myelin project create NAME --prefix PREFIX [options]\n" in text
    assert text.endswith('Examples:\n  myelin project create "Developer experience" --prefix DX\n')


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("isue list", "Did you mean `myelin issue`?"),
        ("issue lsit", "Did you mean `myelin issue list`?"),
        ("pr list", "Did you mean `myelin repo pr`?"),
        ("login", "Did you mean `myelin auth login`?"),
        ("issue show DX-1", "`myelin issue view`"),
        ("repo pr create", "Did you mean `myelin repo pr open`?"),
        ("zzz", "`myelin --help` says more"),
        ("issue", "\n  create "),
        ("issue list --stat all", "Did you mean --state?"),
        ("issue list --state done", "'open'"),
        ("issue create Fix the login", "Put quotes around text"),
        ("issue create", 'for example: myelin issue create "Sign-in fails"'),
    ],
)
def test_wrong_usage_names_the_next_step(printed, typed, advice):
    code, text = printed(typed)
    assert (code, advice in text) == (2, True), text
