"""Searching files, and the palette."""

from unicodedata import normalize

import pytest
from playwright.sync_api import expect


@pytest.fixture
def push(work, remote):
    def push_files(files):
        work.commit(files)
        work.git("push", remote, "main")

    return push_files


def places(person, query, **fields):
    hits = person.every("/search", query=query, type="code", **fields)
    return [(hit["title"], [excerpt["line"] for excerpt in hit["excerpts"]]) for hit in hits]


def test_literals_expressions_and_paths(admin, push):
    push(
        {
            "a/use.py": "import x\nparse_input(a)\nPARSE_INPUT(b)\n",
            "z/deep/inputs.py": "# é\r\ndef parse_input(kind):\r\n    return kind",
            "a/copy.txt": "same parse text\n",
            "b/copy.txt": "same parse text\n",
            "blob.bin": b"\0parse_input(",
            "caf\udce9 #1.txt": b"na\xefve needle\n",
            "empty": "",
        }
    )
    assert places(admin, "parse_input(") == [("z/deep/inputs.py", [2]), ("a/use.py", [2, 3])]
    assert places(admin, "kind): DEF") == [("z/deep/inputs.py", [2])]
    assert places(admin, r"/^def \w+\(kind\):$/") == [("z/deep/inputs.py", [2])]
    assert places(admin, "PARSE.I", regex=True) == [("a/use.py", [3])]
    assert places(admin, r"/x\sparse/") == []
    assert places(admin, "same parse", limit=1) == [("a/copy.txt", [1]), ("b/copy.txt", [1])]
    assert places(admin, "parse path:b/") == [("b/copy.txt", [1])]
    assert places(admin, "parse", path="*.py", repo="platform/api")[1] == ("a/use.py", [2, 3])
    assert (
        places(admin, "path:**/deep/*") == places(admin, "inputs.py") == [("z/deep/inputs.py", [])]
    )

    (hit,) = admin.get("/search", query="needle")["items"]
    assert hit["excerpts"] == [{"text": "na\ufffdve needle", "highlights": [[6, 12]], "line": 1}]
    assert "needle" in admin.http.get(hit["web_url"]).text
    refused = admin.request("GET", "/search", query="/(unclosed/")
    assert (refused.status_code, "missing )" in refused.text) == (422, True)


def test_a_literal_ignores_accents_either_way(admin, push):
    push(
        {"a.txt": "CAFÉ noir\n", "b.txt": "cafe noir\n", "c.txt": "cafe\u0301 noir\n", "d": "café"}
    )
    for query in ("cafe noir", "Café Noir"):
        assert sorted(places(admin, query)) == [("a.txt", [1]), ("b.txt", [1]), ("c.txt", [1])]


def test_a_literal_may_begin_and_end_within_words(admin, push):
    push({"a": "x = Socket_Kind.STREAM\n", "b": "“Größe”→天気は晴れ\n", "c": "=>\n"})
    for query, path in {"et_kind.str": "a", "röße”→天": "b", "気は": "b", "=>": "c"}.items():
        assert places(admin, query) == [(path, [1])]


def test_a_literal_is_found_however_its_characters_are_stored(admin, push):
    name, parted = normalize("NFD", "Übung한글.md"), normalize("NFD", "프로그램 がぎぐげ")
    push({"parted": parted, "narrow": "ﾃﾞｰﾀﾍﾞｰｽ", "quotes": 'x = ""', name: "-"})
    wanted = {parted: "parted", "프로그램": "parted", "がぎぐげ": "parted", "ﾃﾞｰﾀﾍﾞｰｽ": "narrow"}
    wanted |= {'""': "quotes", "übung": name, "ubung한글": name, "path:Übung": name}
    for query, path in wanted.items():
        assert [title for title, _ in places(admin, query)] == [path], query


def test_a_long_row_of_accents_stalls_no_search(admin, push):
    push({"marks": "needle a" + "\u0301\u0323" * 250_000})
    assert places(admin, "needle") == [("marks", [1])]


def test_one_scan_through_many_files_finds_just_those_that_match(admin, push):
    files = {f"d{number % 2}/{number}.txt": f"filler {number}\n" for number in range(2400)}
    push(files | dict.fromkeys(("d0/a", "d0/b", "d1/c"), "a needle\n") | {"d0/old": "needle"})
    assert len(places(admin, "needle")) == 4
    push({"d0/old": "gone\n"})
    assert sorted(places(admin, "needle path:d0/")) == [("d0/a", [1]), ("d0/b", [1])]
    assert places(admin, "/^filler 2399$/") == [("d1/2399.txt", [1])]


def test_it_follows_pushes_and_outlives_its_cache(server, org, admin, work, push):
    push({"kept.txt": "kept word\n" * 50, "changed.txt": "old word\n"})
    assert places(admin, "old word") == [("changed.txt", [1])]
    assert places(admin, "new word") == []
    push({"changed.txt": "\nnew word\n"})
    assert (places(admin, "old word"), places(admin, "new word")) == ([], [("changed.txt", [2])])
    work.git("mv", "changed.txt", "moved.txt")
    work.git("rm", "kept.txt")
    push({})
    assert places(admin, "word") == [("moved.txt", [2])]
    server.drop_git_copies(org)
    assert places(admin, "word") == [("moved.txt", [2])]


def test_the_palette_and_the_page(admin, push, browse):
    push({"pelican.py": "beak = '<script>alert(1)</script>'\n"})
    admin.post("/projects/DX/issues", title="Pelicans everywhere")
    page = browse(admin)
    page.keyboard.press("Control+k")
    page.keyboard.type("new iss")
    page.keyboard.press("Enter")
    page.wait_for_url("**/issues/new")

    page.keyboard.press("Control+k")
    page.keyboard.type("pelic")
    expect(page.locator(".palette .chosen")).to_contain_text("Pelicans everywhere")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**/pelican.py")

    page.get_by_role("link", name="Search this repository").click()
    page.get_by_label("Search for").fill("alert")
    page.keyboard.press("Enter")
    expect(page.locator(".code-line")).to_contain_text("<script>alert(1)</script>")
