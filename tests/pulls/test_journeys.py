"""Two people take a change from push to merge, in a browser and with the CLI alone."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.pulls import POEM

CHANGED = POEM.replace("line 20\n", "line twnety <script>alert(1)</script>\n")


@pytest.mark.slow
def test_in_a_browser(team, browse):
    team.rule(approvals=1, resolved_threads=True)
    team.work.git("branch", "topic")
    team.push("topic", {"poem.txt": CHANGED}, "Spell a number")
    author, reviewer = browse(team.author), browse(team.reviewer)

    author.goto(f"{team.org.server.url}/{team.org.name}/repos/app/-/pulls")
    author.get_by_role("link", name="New pull request").click()
    author.get_by_role("link", name="topic").click()
    expect(author.get_by_label("Title")).to_have_value("Spell a number")
    author.get_by_role("button", name="Open pull request").click()
    author.get_by_label("Reviewer", exact=True).select_option("reviewer")
    author.get_by_role("button", name="Ask", exact=True).click()
    expect(author.locator(".merge-box")).to_contain_text("It needs 1 approval and has 0")

    reviewer.get_by_role("link", name="Pull requests").click()
    reviewer.get_by_role("link", name="Spell a number").click()
    reviewer.get_by_role("link", name="Changes").click()
    reviewer.locator("a[id$=R19]").click()
    reviewer.locator("a[id$=R20]").click(modifiers=["Shift"])
    reviewer.get_by_role("button", name="Suggest a change").click()
    box = reviewer.get_by_label("Your comment")
    box.fill(box.input_value().replace("twnety <script>alert(1)</script>", "twenty"))
    reviewer.get_by_role("button", name="Add to review").click()
    expect(reviewer.locator(".thread")).to_contain_text("Lines 19 to 20")
    reviewer.get_by_role("button", name="Viewed").click()
    expect(reviewer.locator(".thread")).to_be_hidden()
    reviewer.get_by_text("1 pending").click()
    reviewer.get_by_label("Request changes").check()
    reviewer.get_by_role("button", name="Submit review").click()
    expect(reviewer.locator("#pending-count")).to_be_empty()

    author.reload()
    author.get_by_text("Reply", exact=True).click()
    author.get_by_label("Your reply").fill("Well spotted")
    author.get_by_role("button", name="Send reply").click()
    expect(author.locator(".thread .remark")).to_have_count(2)
    author.get_by_role("button", name="Apply").click()
    expect(author.locator(".thread")).to_contain_text("Resolved by author")

    reviewer.goto(author.url + "/files")
    reviewer.get_by_role("link", name="See what changed since").click()
    expect(reviewer.locator(".changes > table > * > tr > .text.added")).to_have_text("line twenty")
    reviewer.locator("summary", has_text="Review").first.click()
    reviewer.get_by_label("Approve").check()
    reviewer.get_by_role("button", name="Submit review").click()

    author.reload()
    author.get_by_role("button", name="Merge", exact=True).click()
    expect(author.locator(".merge-box")).to_contain_text("Merged by author")
    team.main()
    assert (team.work.path / "poem.txt").read_text() == POEM.replace("line 20\n", "line twenty\n")


def test_a_refused_comment_keeps_its_text_and_a_large_file_loads_when_asked(team, browse):
    pull = team.propose("topic", {"large.txt": "row\n" * 700})
    page = browse(team.reviewer)
    page.goto(f"{pull.url}/files?view=split")
    page.get_by_role("link", name="Show the changes").click()
    page.locator("a[id$=R700]").click()
    page.get_by_label("Your comment").fill("A thought")
    team.admin.post("/repos/app/archive")
    page.get_by_role("button", name="Comment now").click()
    expect(page.get_by_role("alert")).to_contain_text("archived")
    team.admin.post("/repos/app/unarchive")
    page.get_by_role("button", name="Comment now").click()
    expect(page.locator(".thread")).to_contain_text("A thought")


def test_with_the_cli_alone(team):
    def run(person, line, *more):
        done = person.myelin("repo", *line.split(), *more)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(team.admin, "rule set app main --approvals 1 --checks ci")
    team.work.git("branch", "topic")
    team.push("topic", {"poem.txt": CHANGED})
    run(team.author, "pr open app --head topic --base main --reviewer reviewer --title", "Spell it")
    assert "Spell it" in run(team.reviewer, "pr list --view needs-review")
    assert "+line twnety" in run(team.reviewer, "pr diff app 1")
    suggestion = "```suggestion\nline twenty\n```"
    comment = run(team.reviewer, "pr comment app 1 --path poem.txt --line 20 --pending", suggestion)
    run(team.reviewer, "pr review app 1 --request-changes --body", "A typo\x1b[2J")

    shown = run(team.author, "pr view app 1")
    assert ("poem.txt:20" in shown, "\x1b" in shown) == (True, False)
    blocked = team.author.myelin("repo", "pr", "merge", "app", "1")
    assert (blocked.returncode, "reviewer asked for changes" in blocked.stderr) == (1, True)
    head = json.loads(run(team.author, "pr apply app 1 --json", comment.split()[0]))["head_commit"]
    run(team.reviewer, "pr review app 1 --approve")
    run(team.reviewer, f"status set app {head} success --context ci")
    assert run(team.author, "pr merge app 1 --squash") == f"Merged #1 into main: {team.main()}\n"
