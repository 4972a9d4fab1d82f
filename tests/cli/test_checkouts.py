"""What the command line takes from the git checkout that it runs in."""

import re

import pytest

from tests.support.agents import Agent
from tests.support.ci import Probe, simple
from tests.support.people import Organisation


@pytest.fixture
def checkout(team, shell):
    shell.run(f"cd {team.work.path}")
    return shell


def test_a_pull_request_from_clone_to_merge_with_no_names(team, shell):
    shell.sign_in(team.author).run("myelin repo clone app && cd app")
    assert team.author.token not in (shell.directory / ".git/config").read_text()
    shell.run("git switch -c topic && echo new > new.txt && git add . && git commit -m New")
    assert "git push --set-upstream origin topic" in shell.refusal("myelin repo pr open --title T")
    shell.run(f"git push {team.author.remote('app')} topic && git commit --allow-empty -m Later")
    assert "only here" in shell.attempt("myelin repo pr open --title T").stderr
    opened = shell.json("myelin repo pr view")
    assert (opened["number"], opened["head"], opened["base"]) == (1, "topic", "main")

    for words in ("1 2", "app 1 2", "'#1' 2 -R app", "1 --body-file - <<< 2"):
        assert shell.json(f"myelin repo pr comment {words}")["body"].strip() == "2"
    assert "required: BODY" in shell.refusal("myelin repo pr comment app 1", 2)
    assert "must be one of" in shell.refusal("myelin repo status set main fine", 2)
    assert "required: NAME" in shell.refusal("myelin repo rename app", 2)
    assert shell.run("myelin repo pr merge --squash").startswith("Merged #1 into main")
    assert "No pull request is open from topic" in shell.refusal("myelin repo pr view")


def test_checking_out_follows_the_pull_request_and_keeps_local_commits(team, shell):
    pull = team.propose("topic")
    shell.run("myelin repo clone app copy -- --single-branch && cd copy")
    assert shell.run("myelin repo pr checkout 1") == "#1 is checked out as topic\n"
    assert shell.run("git config branch.topic.merge") == "refs/heads/topic\n"
    pushed = pull.push({"more.txt": "more"})
    shell.run("git switch main && myelin repo pr checkout 1")
    assert shell.run("git rev-parse HEAD").strip() == pushed

    mine = shell.run("git commit -q --allow-empty -m Mine && git rev-parse HEAD")
    pushed = pull.push({"more.txt": "still more"})
    assert "git merge failed" in shell.refusal("myelin repo pr checkout 1")
    assert shell.run("git rev-parse HEAD") == mine
    pull.merge(delete_branch=True)
    shell.run("myelin repo pr checkout 1 --branch old")
    assert shell.run("git rev-parse old").strip() == pushed
    assert "myelin repo clone app" in shell.refusal("cd .. && myelin repo pr checkout app 1")


def test_a_clone_over_ssh_is_known_as_its_repository(team, shell):
    shell.run("ssh-keygen -q -t ed25519 -N '' -f key && myelin ssh-key add key.pub")
    options = (
        "-F none -oBatchMode=yes -oUserKnownHostsFile=hosts -oStrictHostKeyChecking=accept-new"
    )
    shell.run(f"GIT_SSH_COMMAND='ssh {options} -i key' myelin repo clone app --ssh -- --depth 1")
    assert shell.run("cd app && git remote get-url origin").startswith("ssh://")
    assert shell.json("myelin repo view")["name"] == "app"


def test_only_a_remote_of_this_edge_and_organisation_counts(server, org, admin, team, checkout):
    repo, stranger = admin.post("/projects/DX/repos", name="platform/api"), Organisation(server)
    http, ssh = repo["clone_url"], repo["ssh_url"]
    ours = (http, http.removesuffix(".git") + "/", ssh, f"git@localhost:{org.name}/platform/api")
    # No remote is ever contacted, so these only have to be written down.
    others = (
        http.replace(org.name, stranger.name),
        re.sub(r":\d+/", ":1/", http),
        re.sub(r":\d+/", ":1/", ssh),
        f"git@elsewhere.invalid:{org.name}/platform/api.git",
        "../a/path",
    )
    for url in (*ours, *others):
        viewed = checkout.attempt(f"git remote set-url origin {url} && myelin repo view --json")
        assert (repo["id"] in viewed.stdout) == (url in ours), url
        assert ("Name the repository" in viewed.stderr) == (url in others), url

    checkout.run(f"git remote add one {http}")
    assert checkout.json("myelin repo view")["name"] == "platform/api"
    checkout.run(f"git remote add two {admin.remote('app')}")
    assert "Choose with --repo: platform/api, app" in checkout.refusal("myelin repo view")
    checkout.run(f"git remote set-url origin {admin.remote('gone')}")
    assert "from this checkout's git remote" in checkout.refusal("myelin repo view")


def test_lists_and_secrets_narrow_but_nothing_gains_a_restriction(admin, team, checkout):
    team.propose("topic")
    admin.post("/projects/DX/repos", name="other")
    checkout.run(f"git push {admin.remote('other')} main topic")
    admin.post("/repos/other/pulls", head="topic", title="Elsewhere")

    def listed(line):
        return {pull["repo"] for pull in checkout.json(line)["items"]}

    assert listed("myelin repo pr list") == {"app"}
    assert listed("myelin repo pr list other") == {"other"}
    for line in ("myelin repo pr list --all-repos", "myelin repo pr list --project DX"):
        assert listed(line) == {"app", "other"}
    assert "--head" in checkout.refusal("myelin repo pr open other --title T")
    assert "the repo" in checkout.run("myelin ci secret set KEY", stdin="a secret value")
    assert "project" in checkout.run("myelin ci secret set KEY --project DX", stdin="another one")

    agent = Agent(admin, "issues.view", runtime="hosted")
    options = f"--event ci.run.failed --run-as {agent.id} --task Look --budget-minor-units 9000"
    assert checkout.json(f"myelin automation create {options}")["repo"] is None
    checkout.run("cd ..")
    assert listed("myelin repo pr list") == {"app", "other"}


def test_a_run_is_known_by_its_number(admin, team, checkout):
    probe = Probe(admin)
    team.push("main", simple())
    job = probe.claim()
    job.step(1, "make", "succeeded", "All is well\n")
    job.finish()
    assert checkout.run("myelin ci watch 1").endswith("app:1 succeeded\n")
    assert "All is well" in checkout.run("myelin ci logs 1")
    assert (
        checkout.json("myelin ci view 1")["id"] == checkout.json("myelin ci list")["items"][0]["id"]
    )
    assert ".github/workflows/ci.yml" in checkout.run("myelin ci workflows")

    admin.post("/projects", name="Operations", prefix="OPS")
    assert checkout.json("myelin ci list --project OPS")["items"] == []
    assert len(checkout.json("myelin ci list --project DX")["items"]) == 1


def test_a_pull_requests_checks_fail_until_all_that_are_required_have_passed(team, checkout):
    team.rule(checks=["ci"])
    team.work.git("branch", "topic")
    head = team.push("topic", {"new.txt": "new\n"})
    checkout.run("myelin repo pr open -t Title -H topic -B main")
    team.report(head, "success", "lint")
    assert "The check ci has not reported" in checkout.refusal("myelin repo pr checks")
    team.report(head, "failure")
    failed = checkout.attempt("myelin repo pr checks 1")
    assert (failed.returncode, failed.stdout.split()) == (1, ["ci", "failure", "lint", "success"])
    team.report(head, "success")
    listed = checkout.json("myelin repo pr checks app 1")["items"]
    assert [check["state"] for check in listed] == ["success", "success"]
