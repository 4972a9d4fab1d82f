import sys

import pytest

from cli.tables import print_table

HEADINGS = ("key", "title", "web_url", "updated_at")
ROW = ("DX-1", "日本語" * 40, "https://myelin.example/DX-1", "2030-01-02 03:04")


@pytest.mark.parametrize(
    ("columns", "line"),
    [
        (300, "  ".join(ROW)),
        (80, f"DX-1  {'日本語' * 4}日…  {ROW[2]}  {ROW[3]}"),
        (60, f"DX-1  {'日本語' * 4}…  {ROW[2]}"),
        (30, f"DX-1  {'日本語' * 3}日…   {ROW[2]}"),
    ],
)
def test_a_terminal_gets_what_fits_and_no_name_is_cut(columns, line, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(HEADINGS, [ROW])
    assert capsys.readouterr().out.splitlines()[1] == line


def test_a_pipe_gets_all(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    print_table(HEADINGS, [ROW])
    assert capsys.readouterr().out == "\t".join(ROW) + "\n"
