import shlex

import httpx
from playwright.sync_api import expect

from tests.support.people import Organisation

REPO = "/repos/platform%2Fapi"


def test_the_old_name_works_until_the_project_reuses_it(org, admin, work, remote):
    work.git("push", remote, "main")
    assert admin.myelin("repo", "rename", "platform/api", "core").stdout.endswith("/core.git\n")
    assert work.remote_refs(remote) == work.remote_refs(admin.remote("core")) != {}

    outsider = org.add("outsider")
    outsider.post("/projects", name="Theirs", prefix="OUT")
    assert outsider.request("POST", "/projects/OUT/repos", name="platform/api").status_code == 409
    admin.post("/projects/DX/repos", name="platform/api")
    assert work.remote_refs(remote) == {}


def test_an_archived_repository_is_read_only(admin, work, remote):
    work.git("push", remote, "main")
    assert admin.post(f"{REPO}/archive")["archived"]
    assert "is archived" in work.attempt("push", remote, "main:other").errors
    assert list(work.remote_refs(remote)) == ["refs/heads/main"]
    admin.post(f"{REPO}/unarchive")
    work.git("push", remote, "main:other")


def test_deleting_needs_a_maintainer_and_the_name_again(org, admin, work, remote):
    work.git("push", remote, "main")
    writer = org.add("writer", "writer")
    assert writer.request("DELETE", REPO, confirm="platform/api").status_code == 403
    assert admin.request("DELETE", REPO, confirm="yes").status_code == 422
    admin.call("DELETE", REPO, confirm="platform/api")
    assert "not found" in work.attempt("ls-remote", remote).errors
    admin.post("/projects/DX/repos", name="platform/api")
    assert work.remote_refs(remote) == {}


def test_a_public_repository_can_be_read_by_anyone_and_changed_by_nobody_new(
    server, org, work, remote
):
    work.git("push", remote, "main")
    org.admin.post("/projects/DX/issues", title="Still private")
    repo = org.admin.call("PATCH", REPO, visibility="public", description="The API")
    outsider, foreigner = org.add("outsider"), Organisation(server).admin

    assert work.remote_refs(repo["clone_url"])
    assert "Hello" in httpx.get(repo["web_url"]).text
    assert "Hello" in foreigner.http.get(repo["web_url"]).text
    assert [each["description"] for each in outsider.get("/repos")["items"]] == ["The API"]
    assert work.attempt("push", repo["clone_url"], "main:other").returncode
    assert work.attempt("push", outsider.remote("platform/api"), "main:other").returncode
    assert outsider.request("GET", "/issues/DX-1").status_code == 404
    for path in ("", "/issues/DX-1", "/repos", "/repos/platform/api/-/settings", "/repos/none"):
        assert httpx.get(f"{server.url}/{org.name}{path}").status_code == 303

    org.admin.call("PATCH", REPO, visibility="private")
    assert work.attempt("ls-remote", repo["clone_url"]).returncode
    assert httpx.get(repo["web_url"]).status_code == 303


def test_the_settings_page(admin, browse, work, remote):
    work.git("push", remote, "main")
    page = browse(admin)
    page.goto(admin.get(REPO)["web_url"] + "/-/settings")
    page.get_by_label("Description").fill("The API")
    page.get_by_label("Default branch").fill("missing")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("missing does not")
    page.get_by_label("Default branch").fill("main")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert admin.get(REPO)["description"] == "The API"

    page.get_by_label("Pattern").fill("release/*")
    page.get_by_label("Allow deletion").check()
    page.get_by_role("button", name="Set rule").click()
    expect(page.get_by_text("may delete")).to_be_visible()
    page.get_by_role("button", name="Remove the rule release/*").click()
    expect(page.get_by_text("may delete")).to_have_count(0)

    page.get_by_label("Name", exact=True).fill("core")
    page.get_by_role("button", name="Rename").click()
    page.get_by_label("To delete it for good, type core").fill("core")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No repositories yet")).to_be_visible()


def test_a_list_by_recency_puts_the_last_push_first_and_pages(admin, work, remote):
    for name in ("zebra", "aardvark"):
        admin.post("/projects/DX/repos", name=name)
    work.git("push", remote, "main")
    listed = admin.every("/repos", sort="recent", limit=2)
    assert [repo["name"] for repo in listed] == ["platform/api", "aardvark", "zebra"]

    line = ("repo", "list", "--sort", "recent", "--limit", "2")
    advice = admin.myelin(*line).stderr.removeprefix("There are more: add ")
    assert admin.myelin(*line, *shlex.split(advice)).stdout.startswith("zebra\t")
