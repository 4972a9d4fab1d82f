"""Every link that a page offers works, whatever the repository holds."""

import os
from html.parser import HTMLParser
from urllib.parse import quote, urldefrag, urljoin

import pytest

NAMES = [
    b"a#b?c.txt",
    b"100%25 %2F sure.txt",
    "日本語/ملف.txt".encode(),
    b"caf\xe9/na\xefve.txt",
    b"back\\xe9slash",
    b"-/-/dash",
    b":(glob)*",
    b'"><b>line\nbreak ',
]
BRANCHES = [b"fix/#1%2F", "ветка".encode(), b"caf\xe9", b"v1", b"a" * 40]
GUIDE = "# Guide\n[up](../a%23b%3Fc.txt) [root](/) [here](#guide) ![logo](<the logo.svg>)\n"


class Addresses(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found += [value for name, value in attributes if name in ("href", "src", "data-refs")]


def crawl(person, home):
    """Every address under the repository's own, with its answer."""
    answers, pending = {}, [(home, home)]
    while pending:
        address, source = pending.pop()
        if address in answers or not address.startswith(home):
            continue
        answers[address] = response = person.http.get(address, follow_redirects=True)
        assert response.status_code == 200, f"{address}, linked from {source}"
        if response.headers["content-type"].startswith("text/html"):
            found = Addresses(response.text).found
            pending += [(urldefrag(urljoin(address, link)).url, address) for link in found]
    return answers


@pytest.mark.slow
def test_odd_file_names_messages_submodules_and_links(writer, home, work, push):
    work.commit({os.fsdecode(name): name for name in NAMES})
    (work.path / "README.md").unlink()
    (work.path / "README.md").symlink_to("docs/guide.md")
    (work.path / "docs").mkdir()
    (work.path / "docs/README").symlink_to("../../outside")
    (work.path / "vendor").mkdir()
    work.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    work.git("config", "i18n.commitEncoding", "ISO-8859-1")
    files = {"docs/guide.md": GUIDE, "docs/the logo.svg": "<svg/>", "empty": "", "bin": b"\0\1"}
    push(files, os.fsdecode(b"D\xe9j\xe0 vu"))

    answers = crawl(writer, home)
    for name in NAMES:
        assert answers[f"{home}/-/raw/main/{quote(name)}"].content == name
    assert "Déjà vu" in answers[home].text
    assert f'src="{home}/-/raw/main/docs/the%20logo.svg"' in answers[home].text
    assert '<h1 id="doc-guide">Guide</h1>' in answers[home].text
    assert "1" * 40 in answers[f"{home}/-/files/main/vendor"].text


def test_odd_ref_names_and_a_tag_named_like_a_branch(writer, home, work, push):
    work.git("tag", "--annotate", "--message", "First", "v1")
    work.git("tag", "blob", "HEAD:README.md")
    work.git("switch", "--create", "next")
    work.commit({"README.md": "Newer"})
    for name in BRANCHES:
        work.git("branch", os.fsdecode(name))
    push()

    answers = crawl(writer, home)
    for name in [*BRANCHES[:-1], b"refs/heads/" + BRANCHES[-1]]:
        assert answers[f"{home}/-/raw/{quote(name, safe='')}/README.md"].text == "Newer"
    assert answers[f"{home}/-/raw/refs%2Ftags%2Fv1/README.md"].text == "# Hello\n"


def test_a_repository_with_no_commits(writer, home):
    answers = crawl(writer, home)
    assert {f"{home}/-/{view}" for view in ("commits", "branches", "tags", "new")} <= set(answers)


def test_a_commit_with_no_files_and_a_message_in_no_encoding(writer, home, work, remote):
    tree = work.git("mktree")
    person = b"N\xe9 <n@example.test> 1 +0000"
    commit = b"tree %s\nauthor %s\ncommitter %s\n\nBad \xff byte" % (tree.encode(), person, person)
    made = work.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=commit)
    work.git("push", remote, f"{made}:refs/heads/main")
    assert "Bad \ufffd byte" in crawl(writer, home)[f"{home}/-/commit/{made}"].text
