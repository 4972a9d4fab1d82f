"""What a verb's options are derived from an operation's input."""

from argparse import ArgumentParser
from dataclasses import replace
from types import SimpleNamespace

import pytest

from cli.options import add_fields
from client.api import _address
from domain.fields import repeatable_fields
from domain.inputs import Input, Markdown, parse_input
from domain.issues.operations import LIST_ISSUES
from domain.operations import Route
from edge.api import _query_fields


class Search(Input, frozen=True):
    body: Markdown
    label: list[str] | None = None
    draft: bool | None = None


SEARCH = replace(LIST_ISSUES, input=Search, positionals=("body",), routes=(Route("GET", "/s"),))


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        (["x"], Search("x")),
        (["x", "--no-draft", "--label", "a,b"], Search("x", ["a,b"], False)),
        (["x", "--draft", "--label", "a", "--label", "é&"], Search("x", ["a", "é&"], True)),
    ],
)
def test_options_reach_the_server_through_a_query_string(typed, wanted):
    parser = ArgumentParser()
    add_fields(parser, SEARCH)
    _, target, _ = _address(SEARCH, parse_input(Search, vars(parser.parse_args(typed))))
    request = SimpleNamespace(scope={"query_string": target.partition("?")[2].encode()})
    assert parse_input(Search, _query_fields(request, repeatable_fields(Search))) == wanted


def test_a_file_stands_in_for_a_required_body():
    parser = ArgumentParser()
    add_fields(parser, SEARCH)
    assert vars(parser.parse_args(["--body-file", "-"])) == {"text_file": "-"}
    for typed in ([], ["x", "--body-file", "-"]):
        with pytest.raises(SystemExit):
            parser.parse_args(typed)


def test_a_body_comes_from_a_file_or_standard_input(admin, tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_bytes("\ufeffCafé\r\nTwo".encode())
    admin.myelin("issue", "create", "File", "--body-file", str(notes))
    admin.myelin("issue", "create", "Pipe", "--body-file", "-", stdin="Café\nTwo")
    assert [admin.get(f"/issues/DX-{n}")["body"] for n in (1, 2)] == ["Café\nTwo"] * 2
    assert "Café" in admin.myelin("issue", "view", "DX-1", PYTHONIOENCODING="ascii").stdout
    notes.write_bytes("Café".encode("utf-16"))
    assert "UTF-8" in admin.myelin("issue", "create", "No", "--body-file", str(notes)).stderr
    assert "Cannot read" in admin.myelin("issue", "create", "No", "--body-file", "none").stderr
