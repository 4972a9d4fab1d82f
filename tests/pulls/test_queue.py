"""Merges that Myelin carries out later."""

from datetime import UTC, datetime, timedelta

from runners import merges
from tests.support.privacy import erase
from tests.support.server import eventually


def candidates(team, *pulls, unlike=()):
    """Waits until the queue holds just these, each with a commit to check."""

    def built():
        queue = team.author.get("/repos/app/queue")["items"]
        commits = [entry["candidate"] for entry in queue]
        is_these = [entry["number"] for entry in queue] == [pull.number for pull in pulls]
        return is_these and all(commits) and not set(commits) & set(unlike) and commits

    return eventually(built)


def last_word(pull):
    eventually(lambda: pull.view()["pending_merge"] is None)
    return pull.view()["timeline"][-1]["text"]


def test_merge_when_ready_waits_for_reviews_and_for_every_check(team):
    team.rule(approvals=1)
    pull = team.propose("topic")
    team.report(pull.opened["head_commit"], "pending", "optional")
    waiting = pull.merge(when_ready=True, method="squash", message="As I wrote it")
    assert waiting["pending_merge"]["state"] == "when-ready"
    pull.approve()
    assert pull.blockers() == ["check_missing"]
    team.report(pull.opened["head_commit"], "success", "optional")
    assert pull.wait_until_merged()["merged_by"] == "author"
    team.main()
    assert team.work.git("log", "-1", "--format=%cn %B") == "author As I wrote it"

    pull = team.propose("other")
    pull.merge(when_ready=True, method="squash", message="Erased while it waits")
    erase(team.author, "git-pull-request-text")
    pull.approve()
    pull.wait_until_merged()
    team.main()
    assert team.work.git("log", "-1", "--format=%s") == "Add other (#2)"


def test_a_wish_ends_with_anothers_push_or_its_makers_rights(team):
    team.rule(checks=["ci"])
    pull = team.propose("topic")
    team.reviewer.post(f"{pull.path}/merge", when_ready=True)
    pull.push({"unseen.txt": "code\n"})
    assert last_word(pull) == "called the merge off: its branch was pushed to"
    team.reviewer.post(f"{pull.path}/merge", when_ready=True)
    team.admin.call("PUT", "/projects/DX/members/reviewer", role="reader")
    assert last_word(pull) == "called the merge off: reviewer may no longer merge here"


def test_the_queue_lands_the_very_commits_checked_and_ejects_a_failure(team):
    team.rule(merge_queue=True, checks=["ci"])
    first, broken, last = (team.propose(name) for name in ("first", "broken", "last"))
    for pull in (first, broken, last):
        team.report(pull.opened["head_commit"], "success")
        assert pull.merge()["pending_merge"]["state"] == "queued"
    commits = candidates(team, first, broken, last)
    team.work.git("fetch", "origin", "refs/pull/3/queue")
    assert {"first.txt", "broken.txt", "last.txt"} <= set(
        team.work.git("ls-tree", "--name-only", commits[2]).split()
    )

    # The last fails only because of the one before it.
    for commit, state in zip(commits[::-1], ("failure", "failure", "success"), strict=True):
        team.report(commit, state)
    assert first.wait_until_merged()["merge_commit"] == commits[0]
    assert last_word(broken) == "called the merge off: The check ci failed in the merge queue"
    (rebuilt,) = candidates(team, last, unlike=commits)
    team.report(rebuilt, "success")
    assert last.wait_until_merged()["merge_commit"] == rebuilt == team.main()
    assert not (team.work.path / "broken.txt").exists()
    assert not [ref for ref in team.refs() if ref.endswith("/queue")]


def test_the_queue_passes_over_a_conflict_and_drops_what_lost_its_approval(team):
    team.rule(merge_queue=True, checks=["ci"], approvals=1)
    first, rival = (team.propose(name, {"poem.txt": name}) for name in ("first", "rival"))
    doubted, last = team.propose("doubted"), team.propose("last")
    for pull in (first, rival, doubted, last):
        pull.approve()
        pull.merge()
    team.reviewer.post(f"{doubted.path}/reviews/dismiss")
    assert "needs 1 approval" in last_word(doubted)

    def pass_all():
        for entry in team.author.get("/repos/app/queue")["items"]:
            if entry["candidate"]:
                team.report(entry["candidate"], "success")
        return last.view()["state"] == "merged"

    eventually(pass_all)
    assert last_word(rival) == "called the merge off: It conflicts with main in poem.txt"
    assert [pull.view()["state"] for pull in (first, rival, doubted)] == ["merged", "open", "open"]


def test_a_check_that_never_reports_does_not_hold_the_queue(team, monkeypatch):
    team.rule(merge_queue=True, checks=["ci"], queue_minutes=5)
    pull = team.propose("topic")
    pull.merge()
    candidates(team, pull)

    class Later(datetime):
        @classmethod
        def now(cls, zone=UTC):
            return datetime.now(zone) + timedelta(minutes=5)

    async def take_turn(core):
        session = await core.operate(team.org.id)
        return await merges.take_turn(core, session, session.access.find_repo("app"))

    due_in = team.org.server.with_core(take_turn).deadline - datetime.now(UTC)
    assert timedelta(minutes=4) < due_in < timedelta(minutes=5)
    monkeypatch.setattr(merges, "datetime", Later)
    team.org.server.with_core(take_turn)
    assert last_word(pull) == "called the merge off: The check ci has not reported after 5 min"
