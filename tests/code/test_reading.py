import asyncio
import io
import re
import tarfile
import zipfile

from playwright.sync_api import expect

from commands.code.reading import reader_of
from edge.web.highlighting import highlight_file
from edge.web.rendering import in_child
from store.git import graphs
from store.git.history import read_history
from tests.support.server import eventually, run_async

API = "/repos/platform%2Fapi"
POEM = "".join(f"line number {number}\n" for number in range(20))


def read(person, route, **fields):
    return person.http.get(f"/api/v1{API}{route}", params=fields).raise_for_status().json()


def test_a_comparison_shows_only_what_the_branch_adds(admin, home, work, push):
    base = push({"old.txt": POEM})
    work.git("switch", "--create", "topic")
    work.git("mv", "old.txt", "new.txt")
    head = push({"new.txt": POEM.replace("number 7", "number seven"), "bin": b"\0", "end": "x"})
    work.git("switch", "main")
    push({"later.txt": "On main"})

    found = admin.get(f"{API}/compare", head="topic")
    assert (found["merge_base"], found["ahead"], found["behind"]) == (base, 1, 1)
    files = admin.get(f"{API}/diff", base=base, head=head)["files"]
    assert [(f["old_path"], f["path"], f["additions"]) for f in files] == [
        ("bin", "bin", None),
        ("end", "end", 1),
        ("old.txt", "new.txt", 1),
    ]
    (hunk,) = read(admin, "/diff/file", base=base, head=head, path="end")["hunks"]
    assert hunk["lines"] == [{"kind": "added", "old_number": None, "new_number": 1, "text": "x"}]
    page = admin.http.get(f"{home}/-/compare/main...topic?view=split").text
    assert "line number <mark>seven</mark>" in page
    assert "later.txt" not in page
    ranges = read(admin, "/blame", ref="topic", path="new.txt")["ranges"]
    assert [(r["first_line"], r["commit"]) for r in ranges] == [(1, base), (8, head), (9, base)]


def test_a_large_diff_says_what_it_leaves_out(admin, push):
    head = push({f"f{number}": "" for number in range(3001)} | {"long": "x\n" * 30_000})
    diff = admin.get(f"{API}/diff", head=head)
    assert (diff["total_files"], len(diff["files"]), diff["additions"]) == (3003, 300, None)
    assert "not counted" in diff["left_out"][0]
    assert "20,000 lines" in read(admin, "/diff/file", head=head, path="long")["left_out"]


def test_downloads_hold_the_files(admin, home, push):
    large = bytes(range(256)) * 5000
    push({"large.bin": large})
    assert admin.http.get(f"{home}/-/raw/main/large.bin").content == large
    zipped = zipfile.ZipFile(io.BytesIO(admin.http.get(f"{home}/-/archive/main.zip").content))
    assert zipped.read("api-main/large.bin") == large
    packed = io.BytesIO(admin.http.get(f"{home}/-/archive/main.tar.gz").content)
    with tarfile.open(fileobj=packed, mode="r:gz") as tar:
        assert tar.extractfile("api-main/README.md").read() == b"# Hello\n"


def test_what_is_cached_stays_private_and_fresh(org, admin, home, push):
    commit, raw = push(), f"{home}/-/raw/main/README.md"
    assert admin.http.get(raw).text == "# Hello\n"
    assert org.add("outsider").http.get(raw).status_code == 404
    admin.get(f"{API}/commits/{commit}")
    admin.post("/projects/DX/repos", name="other")
    assert admin.request("GET", f"/repos/other/commits/{commit}").status_code == 404
    push({"README.md": "Newer"})
    assert admin.http.get(raw).text == "Newer"


def test_content_never_runs_as_script(admin, home, push, browse, server):
    script = "<script>document.documentElement.id = 'ran'</script>"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg">{script}</svg>'
    push({"README.md": f"{script}\n\n<a href='javascript:x'>y</a>", "a.html": script, "a.svg": svg})
    page = browse(admin)
    for view in ("files/main", "files/main/a.html", "commit/main", "raw/main/a.html"):
        page.goto(f"{server.url}{home}/-/{view}")
        expect(page.locator("#ran, body script, [href^=javascript]")).to_have_count(0)
    policy = admin.http.get(f"{home}/-/raw/main/a.svg").headers["content-security-policy"]
    assert policy.endswith("; sandbox")


def test_lines_refs_and_long_diffs_in_the_browser(admin, home, work, push, browse, server):
    work.git("branch", "older")
    push({"a.py": "import os\n" * 700})
    page = browse(admin)
    page.goto(f"{server.url}{home}/-/commit/main")
    page.get_by_role("link", name="Show the changes").click()
    expect(page.locator("td.text.added")).to_have_count(700)
    page.goto(f"{server.url}{home}/-/files/main/a.py#L2-L4")
    expect(page.locator(".chosen .hk")).to_have_text(["import"] * 3)
    page.get_by_title("Switch branch or tag").click()
    page.get_by_role("link", name="older").click()
    expect(page).to_have_url(f"{server.url}{home}/-/files/older")


def test_a_job_that_never_ends_is_stopped_and_the_next_one_runs():
    assert run_async(in_child(re.findall, "(a+)+b", "a" * 64)) is None
    assert run_async(in_child(highlight_file, "a.py", "pass")) == ['<span class="hk">pass</span>']


def test_a_slow_history_is_indexed_and_then_reads_the_same(server, org, admin, push, monkeypatch):
    for number in range(3):
        head = push({"poem.txt": POEM * (number + 1), f"other{number}": ""})
    monkeypatch.setattr(graphs, "SLOW_WALK_SECONDS", 0)

    async def walk_twice(core):
        session = await core.sign_in(admin.token, "")
        reader = await reader_of(session, session.access.find_repo("platform/api"))
        before = await read_history(reader, head, "poem.txt", None, 0, 10)
        chain = await reader.directory() / "objects/info/commit-graphs/commit-graph-chain"
        await asyncio.to_thread(eventually, chain.exists)
        return before, await read_history(reader, head, "poem.txt", None, 0, 11)

    before, after = server.with_core(walk_twice)
    assert len(before) == 3
    assert after == before
