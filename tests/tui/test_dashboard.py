import asyncio
import os
import subprocess
import time

import pytest

from client.api import ApiError, Client
from domain.issues.comment_operations import ADD_COMMENT
from domain.people.operations import WHO_AM_I, WhoAmI
from tests.support.agents import Agent
from tests.support.chat import make_room, say
from tests.support.ci import Probe, simple
from tests.support.programs import conda_programs
from tests.support.pulls import Team
from tests.support.server import MYELIN, eventually, run_async
from tui.app import Dashboard, Heard
from tui.edge import Edge
from tui.refs import with_short_refs

HOSTILE = "[bold red]Loud[/] [@click=app.quit]x[/] \x1b]0;title\x07\x1b[2J"


def drive(person, journey):
    """Calls `await journey(pilot, see)` on a dashboard of 80 by 24."""
    client = Client(person.server.url, person.token)

    async def run():
        app = Dashboard(Edge(client, person.org_name, None), client.call(WHO_AM_I, WhoAmI()))
        async with app.run_test(size=(80, 24)) as pilot:

            async def see(text):
                deadline = time.monotonic() + 30
                while text not in (shown := screen_of(app)):
                    assert time.monotonic() < deadline, shown
                    await asyncio.sleep(0.05)
                await pilot.pause()
                return shown

            await journey(pilot, see)

    run_async(run())


def screen_of(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def test_a_mention_appears_unprompted_and_each_kind_of_work_can_be_done(org, admin, work):
    team, probe = Team(org, work), Probe(admin)
    pull, bo = team.propose("topic", simple()), team.author
    admin.post("/projects/DX/issues", title="[b]Login[/b] fails")
    make_room(admin)
    job = probe.claim()
    gate = Agent(bo, "git.merge").run().ask("git.merge", repo="app", number=pull.number)

    async def journey(pilot, see):
        press = pilot.press
        await see("live")
        bo.post("/issues/DX-1/comments", body=f"@admin {HOSTILE}")
        await see("DX-1 [b]Login[/b] fails")
        await press("2")
        await see("Todo")
        await pilot.click(offset=(20, 3))
        assert "\x1b" not in await see("[bold red]Loud[/] [@click=app.quit]x[/] \\u001b]0;title")
        await press("c", "o", "escape")
        await see("esc Back")
        await press("c", "k", "ctrl+s")
        await see(" ok    ")
        await see("esc Back")
        await press("a", "enter")
        await see("assigned to admin")

        await press("4")
        await see("running")
        await press("enter")
        job.say("10%\r\x1b[K\x1b[32mcompiling\x1b[0m\r\n")
        assert "10%" not in await see(" compiling  ")
        job.finish()
        await see("succeeded")

        say(bo, f"Is {pull.opened['ref']} ready?")
        await press("5")
        await see("general")
        await press("enter", "t", "enter")
        await see("Thread")
        await see("Is app#1 ready?")
        await press("c", *"go", "ctrl+s")
        await see("admin · now")

        await press("3")
        await see("app#1")
        await press("enter")
        await see("Ready to merge")
        await press("a", "ctrl+s")
        await see("approve")
        await press("d")
        await see("+on: push")

        await press("6")
        await see("Helper (agent for")
        await press("enter")
        await see("pending")
        await press("a", "enter")
        await see("decided by admin")
        await press("8")
        await see("events a second")

    drive(admin, journey)
    assert admin.get("/issues/DX-1")["comments"][-1]["body"] == "ok"
    assert admin.get("/chat/rooms/general/messages")["items"][0]["reply_count"] == 1
    assert (admin.get(f"/gates/{gate}")["status"], pull.view()["state"]) == ("done", "merged")


def test_trouble_is_shown_and_no_old_good_news(admin, monkeypatch):
    admin.post("/projects/DX/issues", title="Login fails")

    def hang(client):
        time.sleep(1)

    async def journey(pilot, see):
        await pilot.press("8")
        await see("up · database")
        monkeypatch.setattr("tui.panes.HEALTH_PATIENCE_SECONDS", 0.1)
        monkeypatch.setattr(Client, "parts", hang)
        await pilot.press("8")
        assert "up ·" not in await see("No answer")
        await pilot.press("2")
        await see("Todo")
        await pilot.press("enter")
        await see("assigned to nobody")
        pilot.app.post_message(Heard(trouble="Not live"))
        await see("Not live")

    drive(admin, journey)


def test_a_change_sent_again_after_a_lost_answer_happens_once(admin, monkeypatch):
    admin.post("/projects/DX/issues", title="Login fails")
    edge, call = Edge(Client(admin.server.url, admin.token), admin.org_name, None), Client.call

    def comment():
        run_async(edge.call(ADD_COMMENT, key="DX-1", body="ok"))
        return len(admin.get("/issues/DX-1")["comments"])

    def lose_the_answer(*arguments):
        call(*arguments)
        raise ApiError(0, "unreachable", "Gone")

    with monkeypatch.context() as patch:
        patch.setattr(Client, "call", lose_the_answer)
        with pytest.raises(ApiError):
            comment()
    assert (comment(), comment()) == (1, 2)


def test_in_a_real_terminal_a_mention_appears_and_a_gate_is_approved(org, admin, tmp_path):
    bo = org.add("bo", "writer")
    make_room(admin)
    run = Agent(admin, "record_observation").run()
    signed_in = {"MYELIN_EDGE": admin.server.url, "MYELIN_TOKEN": admin.token, "LANG": "C.UTF-8"}
    program = [conda_programs("tmux ==3.6a") / "tmux", "-S", "socket", "-f", os.devnull]

    def tmux(*arguments):
        environment = admin.server.environment | signed_in
        return subprocess.check_output(
            [*program, *arguments], cwd=tmp_path, env=environment, text=True
        )

    def see(text):
        eventually(lambda: text in tmux("capture-pane", "-p"))

    tmux("new-session", "-d", "-x", "80", "-y", "24", MYELIN, "tui")
    try:
        see("Nothing needs you")
        say(bo, "Over to @admin")
        see("bo mentioned you")
        gate = run.ask("record_observation", title="Rotate", summary="Carefully", high_stakes=True)
        for keys, text in (
            ("C-p", "Search for commands"),
            ("Go to Approv", "Or press 6"),
            ("Enter", "Asked by"),
            ("", "Helper (agent for admin)"),
            ("Enter", "Carefully"),
            ("a", "Approve exactly this"),
            ("Enter", "decided by admin"),
        ):
            tmux("send-keys", keys)
            see(text)
    finally:
        tmux("kill-server")
    assert admin.get(f"/gates/{gate}")["status"] == "done"


def test_only_refs_with_a_name_of_this_organisation_are_shortened_and_none_in_code():
    own = "myelin://team/issue/issue/DX-1"
    text = f"See {own}, (myelin://team/git/commit/a/b:{'c' * 40}) and myelin://team/ci/run/app:2."
    assert with_short_refs(text, "team") == "See DX-1, (a/b@cccccccccc) and app run 2."
    for kept in (f"`{own}`", f"```\n{own}\n```", "myelin://team/agent/gate/1f", f"{own}/x"):
        assert with_short_refs(kept, "team") == kept
    assert with_short_refs(own, "other") == own
