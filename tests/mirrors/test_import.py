import json
import secrets
from urllib.parse import quote

import pytest

from tests.support.ci import simple
from tests.support.forge import PASSWORD, USER
from tests.support.git import WorkTree
from tests.support.server import eventually


def fill(repository, work):
    work.git("push", str(repository.path), "--all")
    work.git("push", str(repository.path), "--tags")


@pytest.mark.slow
def test_branches_tags_and_the_default_branch_come_over(admin, far, work, tmp_path):
    work.git("switch", "-c", "release/β")
    work.commit({"key.pem": "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "MIIE" * 16 + "\n"})
    work.git("tag", "-a", "v1", "-m", "One")
    fill(far, work)
    far.git("symbolic-ref", "HEAD", "refs/heads/release/β")
    wanted = work.remote_refs(str(far.path))
    far.git("update-ref", "refs/pull/1/head", "main")

    done = admin.myelin("repo", "import", far.url)
    assert done.stdout.startswith("Imported 2 branches and 1 tag\n"), done.stderr
    assert work.remote_refs(admin.remote("api")) == wanted
    assert admin.get("/repos/api")["default_branch"] == "release/β"
    WorkTree.clone(admin.remote("api"), tmp_path / "clone").git("fsck", "--strict")
    assert "is taken" in admin.myelin("repo", "import", far.url).stderr


def test_an_import_starts_no_workflow_but_the_next_push_does(admin, far, work):
    work.commit(simple())
    fill(far, work)
    admin.myelin("repo", "import", far.url)
    pushed = work.commit({})
    work.git("push", admin.remote("api"), "main")
    eventually(lambda: admin.get("/repos/api/runs")["items"])
    assert [run["commit"] for run in admin.get("/repos/api/runs")["items"]] == [pushed]


def test_https_needs_a_trusted_certificate(admin, tls_forges, work):
    trusted, unknown = tls_forges
    fill(trusted.create("api.git"), work)
    assert "certificate" in admin.myelin("repo", "import", f"{unknown.url}/api.git").stderr
    assert unknown.requests == []
    assert admin.myelin("repo", "import", f"{trusted.url}/api.git").returncode == 0


def test_a_failure_says_why_and_a_retry_keeps_its_token_secret(admin, private, work):
    fill(private, work)
    failed = admin.myelin("repo", "import", private.url, "a/b")
    assert (failed.returncode, "asks for a token" in failed.stderr) == (1, True)
    wrong = admin.myelin("repo", "import", private.url, "a/b", "--with-token", stdin="wrong\n")
    assert "refused the user name and token" in wrong.stderr

    with_secret = private.url.replace("://", f"://{USER}:{quote(PASSWORD, safe='')}@")
    done = admin.myelin("repo", "import", with_secret, "a/b", "--json")
    assert (json.loads(done.stdout)["status"], done.returncode) == ("succeeded", 0)
    server = admin.server
    logs = [path.read_text() for path in server.data.glob("logs/*")]
    stored = server.sql("SELECT data FROM log.events UNION ALL SELECT outcome FROM log.receipts")
    assert logs
    assert "w0rd" not in f"{done.stdout}{done.stderr}{logs}{stored}"


def test_a_private_address_is_refused_also_after_a_redirect(admin, forges, far, work):
    forge, _, unlisted = forges
    fill(far, work)
    hidden = far.url.replace(forge.url, unlisted.url)
    forge.redirects["/moved.git"] = hidden
    for url in (hidden, hidden.replace("127.0.0.1", "localhost"), f"{forge.url}/moved.git"):
        assert "MYELIN_EGRESS_ALLOW" in admin.myelin("repo", "import", url, "api").stderr
    forge.redirects["/moved.git"] = f"file://{far.path}"
    assert admin.myelin("repo", "import", f"{forge.url}/moved.git", "api").returncode == 1
    assert unlisted.requests == []
    assert work.remote_refs(admin.remote("api")) == {}


def test_credentials_do_not_follow_a_redirect_to_another_server(admin, forges, private, work):
    forge, second, _ = forges
    fill(private, work)
    forge.redirects["/elsewhere.git"] = private.url.replace(forge.url, second.url)
    asking = ["repo", "import", f"{forge.url}/elsewhere.git", "--username", USER, "--with-token"]
    assert admin.myelin(*asking, stdin=PASSWORD).returncode == 1
    assert {authorization for _, authorization in second.requests} == {None}


@pytest.mark.parametrize(
    "url", ["git@host.test:a.git", "file:///a", "ext::true", "--upload-pack=x", "http://u:w0rd@/a"]
)
def test_only_http_addresses_are_taken(admin, url):
    refused = admin.request("POST", "/projects/DX/imports", url=url, name="api")
    assert (refused.status_code, "w0rd" in refused.text) == (422, False)
    assert admin.get("/repos")["items"] == []


def test_what_cannot_be_imported_is_named(admin, forge, far, tmp_path):
    assert "not found" in admin.myelin("repo", "import", f"{forge.url}/none/api.git").stderr
    assert "no branches or tags" in admin.myelin("repo", "import", far.url).stderr
    newer = forge.create(f"{secrets.token_hex(4)}/api.git", "--object-format=sha256")
    work = WorkTree.init(tmp_path / "newer", "--object-format=sha256")
    work.commit({"a": "a"})
    fill(newer, work)
    assert "SHA-256" in admin.myelin("repo", "import", newer.url).stderr


def test_an_import_survives_the_runner(admin, forge, far, work):
    fill(far, work)
    forge.requests.clear()
    forge.is_open.clear()
    try:
        admin.post("/projects/DX/imports", url=far.url)
        eventually(lambda: any(far.path.parent.name in path for path, _ in forge.requests))
        admin.server.child("runner").kill()
    finally:
        forge.is_open.set()
    eventually(lambda: admin.get("/repos/api/import")["status"] == "succeeded")
    assert work.remote_refs(admin.remote("api")) == work.remote_refs(str(far.path))


@pytest.mark.slow
def test_importing_in_a_browser(org, admin, private, work, browse):
    fill(private, work)
    page = browse(admin)
    page.goto(f"{org.server.url}/{org.name}/repos/-/import")
    page.get_by_label("Clone URL").fill(private.url)
    page.get_by_role("button", name="Import repository").click()
    assert "asks for a token" in page.get_by_role("alert").inner_text()
    page.get_by_label("User name").fill(USER)
    page.get_by_label("Token or password").fill(PASSWORD)
    page.get_by_role("button", name="Try again").click()
    page.get_by_role("link", name="Open api").click()
    page.get_by_role("heading", name="Hello").wait_for()
