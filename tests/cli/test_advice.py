"""The usual errors name the next step, and that step works."""

import re

from cli import advice
from cli.index import load_index
from cli.main import main
from client import api
from deploy.embedded.services import free_port
from tests.support.pulls import Team


def test_what_is_not_found_names_the_list_that_has_the_right_names(org, work, shell):
    Team(org, work).propose("topic")
    shell.run("myelin issue create Title")
    for typed, wanted in (
        ("issue view DX-9", "DX-1"),
        ("issue assign DX-1 revewer", "reviewer"),
        ("repo view ap", "app"),
        ("repo pr view app 9", "Title of topic"),
        ("issue list --project XD", "DX"),
    ):
        (step,) = re.findall("`(myelin .*?)`", shell.refusal(f"myelin {typed}"))
        assert wanted in shell.run(step)
    assert "from MYELIN_PROJECT" in shell.refusal("MYELIN_PROJECT=XD myelin issue list")


def test_a_refusal_names_who_or_what_lifts_it(org, admin, work, shell):
    team, reader = Team(org, work), org.add("rita", "reader")
    team.propose("topic")
    shell.run("myelin repo pr close app 1")
    step = shell.refusal("myelin repo pr merge app 1").rpartition(": ")[2]
    assert shell.run(step) == "Reopened #1\n"
    step = shell.sign_in(reader).refusal("myelin issue create Title").rpartition(": ")[2]
    shell.sign_in(admin).run(step.replace("NAME", "rita"))
    shell.sign_in(reader).run("myelin issue create Title")
    assert "Ask a maintainer" in shell.sign_in(org.add("new")).refusal("myelin issue create Title")


def test_signing_in_is_named_for_the_way_that_was_used(admin, shell):
    assert "MYELIN_TOKEN" in shell.refusal("MYELIN_TOKEN=wrong myelin issue list", 3)
    token = admin.post("/tokens", name="short-lived")
    shell.environment["MYELIN_TOKEN"] = token["token"]
    shell.run(shell.refusal("myelin auth configure-git", 3).partition("token: ")[2])
    shell.sign_out()
    admin.call("DELETE", f"/tokens/{token['id']}")
    assert "myelin --profile default auth login" in shell.refusal("myelin issue list", 3)


def test_a_change_that_found_no_edge_gives_the_key_to_repeat_it_under(monkeypatch, capsys):
    monkeypatch.setattr(api, "RETRY_PAUSES", ())
    monkeypatch.delenv("MYELIN_PROFILE", raising=False)
    monkeypatch.setenv("MYELIN_EDGE", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("MYELIN_TOKEN", "any")
    assert main(["issue", "close", "DX-1"]) == 1
    assert re.search(r"`myelin up`.*\n.* --idempotency-key \w{32}\n", capsys.readouterr().err)


def test_advice_names_only_verbs_that_exist():
    listed = [*advice._LISTS.values(), *advice._LISTS_IN_GROUP.values()]
    worded = re.findall(r"myelin ([a-z -]+)", " | ".join(advice._BY_MESSAGE.values()))
    verbs = tuple(f"{verb} " for verb in load_index().verbs)
    assert [each for each in (*listed, *worded) if not f"{each} ".startswith(verbs)] == []
