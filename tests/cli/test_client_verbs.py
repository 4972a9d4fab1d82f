"""Transcripts of the command line against a running server."""

import json

import pytest

from deploy.embedded.services import free_port


def test_a_day_with_issues(server, org, admin):
    created = admin.myelin("issue", "create", "Fix login", "--body", "It fails")
    assert created.stdout == f"DX-1 is open: {server.url}/{org.name}/issues/DX-1\n"
    assert admin.myelin("issue", "list").stdout.startswith("DX-1\topen\tFix login\tTodo\t")
    assert admin.myelin("issue", "view", f"myelin://{org.name}/issue/issue/DX-1").stdout.endswith(
        "\nIt fails\n"
    )
    assert admin.myelin("issue", "close", "DX-1").stdout.startswith("DX-1 is closed")
    assert admin.myelin("issue", "list").stdout == ""
    listed = admin.myelin("issue", "list", "--state", "all", "--limit", "1", "--json")
    assert json.loads(listed.stdout) == admin.get("/issues", state="all")


def test_shared_options_stand_before_or_after_the_verb(admin):
    options = ["--json", "--idempotency-key", "clé", "--project", "dx"]
    outputs = {
        admin.myelin(*options, "issue", "create", "Once").stdout,
        admin.myelin("issue", *options, "create", "Once").stdout,
        admin.myelin("issue", "create", "Once", *options).stdout,
    }
    assert [json.loads(output)["key"] for output in outputs] == ["DX-1"]


def test_the_project_comes_from_the_flag_then_the_environment(org, admin):
    admin.myelin("project", "create", "Operations", "--prefix", "OPS")
    assert "DX, OPS" in admin.myelin("repo", "create", "a/b").stderr
    assert admin.myelin("repo", "create", "a/b", MYELIN_PROJECT="OPS").stdout.endswith("/a/b.git\n")
    shown = admin.myelin("project", "show", "--project", "DX", "--json", MYELIN_PROJECT="OPS")
    assert json.loads(shown.stdout)["prefix"] == "DX"

    member = org.add("member")
    admin.myelin("project", "member", "add", "member", "--role", "reader", "--project", "OPS")
    assert member.myelin("repo", "list").stdout.startswith("a/b\tOPS")
    admin.myelin("project", "member", "remove", "member", "--project", "OPS")
    assert member.myelin("repo", "list").stdout == ""


def test_exit_codes(admin):
    missing = admin.myelin("issue", "view", "DX-9", "--json")
    assert missing.returncode == 1
    assert missing.stderr.startswith("myelin: Issue DX-9 was not found\n")
    assert json.loads(missing.stdout)["error"]["code"] == "not_found"
    assert admin.myelin("issue", "create").returncode == 2
    assert admin.myelin("issue", "list", MYELIN_TOKEN="").returncode == 3
    assert admin.myelin("issue", "list", MYELIN_TOKEN="wrong").returncode == 3
    down = admin.myelin("issue", "list", MYELIN_EDGE=f"http://127.0.0.1:{free_port()}")
    assert (down.returncode, "`myelin up` starts it" in down.stderr) == (1, True)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_users_text_cannot_steer_the_terminal(admin, form):
    admin.post("/projects/DX/issues", title="Plain", body="\x1b]0;title\x07\x9b2J\u202e")
    shown = admin.myelin("issue", "view", "DX-1", *form).stdout
    assert "\\u001b]0;title\\u0007\\u009b2J\\u202e" in shown


def test_a_body_comes_from_the_editor_and_is_kept_if_it_is_refused(admin, tmp_path):
    editing = {"VISUAL": "echo 'From the editor' >", "TMPDIR": str(tmp_path)}
    admin.myelin("issue", "create", "Typed", "--editor", **editing)
    assert admin.get("/issues/DX-1")["body"].strip() == "From the editor"
    assert "empty" in admin.myelin("issue", "comment", "DX-1", "--editor", VISUAL="true").stderr

    refused = admin.myelin("issue", "comment", "DX-9", "--editor", **editing)
    (kept,) = tmp_path.glob("myelin-*")
    assert (str(kept) in refused.stderr, kept.read_text()) == (True, "From the editor\n")


def test_the_habits_of_gh_work(admin, tmp_path):
    assert admin.myelin("issue", "create", "First", "-b", "In short").returncode == 0
    assert admin.get("/issues/DX-1")["body"] == "In short"
    assert admin.myelin("issue", "list", "-s", "closed", "-L", "1").stdout == ""

    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o755)
    shown = admin.myelin("issue", "view", "DX-1", "--web", BROWSER=str(browser))
    address = admin.get("/issues/DX-1")["web_url"]
    assert shown.stdout == (tmp_path / "opened").read_text() == f"{address}\n"
