"""Opening, following pushes, closing, lists and who sees what."""

from tests.support.pulls import POEM


def test_the_head_follows_pushes_and_every_version_stays(team):
    pull = team.propose("topic", body="Because")
    first = pull.opened["head_commit"]
    assert pull.opened["ref"] == f"myelin://{team.org.name}/git/pr/app:1"
    team.work.git("commit", "--amend", "--message", "Reworded")
    team.work.git("push", "--force", "origin", "topic")
    second = pull.push({"more.txt": "more\n"})

    assert team.refs()["refs/pull/1/head"] == pull.view()["head_commit"] == second
    assert [version["number"] for version in pull.view()["versions"]] == [1, 2, 3]
    assert pull.files() == ["more.txt", "topic.txt"]
    assert pull.files(commit=first) == pull.files(version=1) == ["topic.txt"]


def test_the_diff_leaves_out_what_the_base_gained_and_finds_renames(team):
    team.work.git("checkout", "-b", "move")
    team.work.git("mv", "poem.txt", "verse.txt")
    team.push("move", {"verse.txt": POEM + "one more\n"})
    team.push("main", {"elsewhere.txt": "not mine\n"})
    (file,) = team.author.get(team.open("move").path + "/files")["diff"]["files"]
    assert (file["status"], file["old_path"], file["additions"]) == ("renamed", "poem.txt", 1)


def test_opening_is_refused_with_its_cause(team):
    team.propose("topic")
    team.work.git("push", "origin", "main:refs/heads/same")
    causes = {
        "topic": "#1 is already open",
        "main": "both main",
        "same": "already has every commit",
        "missing": "Branch missing was not found",
    }
    for head, cause in causes.items():
        response = team.author.request("POST", "/repos/app/pulls", head=head, title="Again")
        assert cause in response.json()["error"]["message"]
    assert team.propose("next").number == 2


def test_closing_reopening_and_deleting_the_branch(team):
    pull = team.propose("topic")
    team.author.post(f"{pull.path}/close")
    newer = pull.push({"more.txt": "more\n"})
    assert pull.view()["head_commit"] != newer
    assert "is closed" in pull.refusal()
    assert team.author.post(f"{pull.path}/reopen")["head_commit"] == newer

    team.work.git("push", "origin", "--delete", "topic")
    assert pull.view()["state"] == "closed"
    assert pull.files() == ["more.txt", "topic.txt"]
    assert team.author.request("POST", f"{pull.path}/reopen").status_code == 404


def test_nobody_pushes_to_its_refs_and_a_mirror_push_leaves_them(team):
    head = team.propose("topic").opened["head_commit"]
    forged = team.work.attempt("push", "--force", "origin", "main:refs/pull/1/head")
    assert "belongs to this server's own pull requests" in forged.errors
    team.work.git("push", "--mirror", team.author.remote("app"))
    assert team.refs()["refs/pull/1/head"] == head


def test_a_new_branch_is_told_where_to_open_one(team):
    pushed = team.work.attempt("push", "origin", "main:refs/heads/a#b")
    assert "/repos/app/-/pulls/new?head=a%23b" in pushed.errors


def test_a_merge_made_in_a_clone_is_noticed(team):
    issue = team.author.post("/projects/DX/issues", title="A fault")
    lower = team.propose("lower", body=f"Fixes {issue['key']}")
    upper = team.propose("upper", base="lower")
    team.work.git("push", "origin", "upper:main", ":lower")
    assert [pull.view()["state"] for pull in (lower, upper)] == ["merged", "merged"]
    assert lower.files() == ["lower.txt"]
    assert team.author.get(f"/issues/{issue['key']}")["state"] == "closed"


def test_dashboards(team):
    asked = team.propose("asked", reviewer=["reviewer"])
    draft = team.propose("draft", reviewer=["reviewer"], draft=True)

    def listed(person, **fields):
        return [pull["number"] for pull in person.every("/pulls", limit=1, **fields)]

    assert listed(team.author, view="yours") == [2, 1]
    assert listed(team.reviewer, view="yours") == []
    assert listed(team.reviewer, view="needs-review") == [1]
    assert (
        listed(team.author, head="draft") == listed(team.author, head="draft", view="yours") == [2]
    )
    assert listed(team.reviewer, head="draft", view="needs-review") == []
    asked.approve()
    team.author.post(f"{draft.path}/ready")
    assert listed(team.reviewer, view="needs-review") == [2]
    asked.merge()
    assert (listed(team.admin), listed(team.admin, state="merged")) == ([2], [1])
    team.admin.call("DELETE", "/projects/DX/members/reviewer")
    assert listed(team.reviewer, view="needs-review") == listed(team.reviewer) == []


def test_outsiders_see_nothing_even_of_a_public_repository(team):
    pull = team.propose("topic")
    team.admin.call("PATCH", "/repos/app", visibility="public")
    outsider = team.org.add("outsider")
    for path in ("/repos/app/pulls", pull.path, f"{pull.path}/files", "/repos/app/queue"):
        assert outsider.request("GET", path).status_code == 404
    assert outsider.get("/pulls")["items"] == []
    for page in (pull.url, pull.url.removesuffix("/1"), pull.url.removesuffix("1") + "new"):
        assert outsider.http.get(page).status_code == 404


def test_its_text_is_sealed_and_stays_out_of_git(team):
    pull = team.propose("topic", title="Marker-title", body="Marker-body")
    pull.comment("Marker-comment")
    pull.comment("Marker-pending", pending=True)
    pull.approve(body="Marker-review")
    pull.merge()
    team.main()
    assert "Marker" not in team.work.git("log", "--format=%B")
    team.author.get("/pulls")
    for table in ("log.events", "log.receipts", "read.pulls"):
        assert team.org.server.sql(f"SELECT 1 FROM {table} t WHERE t::text LIKE '%Marker-%'") == []


def test_only_its_author_or_a_maintainer_rewords_it(team):
    pull = team.propose("topic")
    assert team.reviewer.request("PATCH", pull.path, title="Mine now").status_code == 403
    assert team.admin.call("PATCH", pull.path, title=" Better ")["title"] == "Better"
    team.admin.post("/repos/app/archive")
    assert "archived" in pull.refusal()
