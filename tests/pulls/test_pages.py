"""What the pages of a pull request do beyond the way from push to merge."""

import pytest
from playwright.sync_api import expect

from tests.support.pulls import POEM


def test_resolving_a_thread_keeps_what_was_typed_and_the_version_seen(team, browse):
    team.rule(resolved_threads=True)
    pull = team.propose("topic")
    pull.comment("Why?", path="topic.txt", line=1)
    page = browse(team.author)
    page.goto(pull.url)
    page.get_by_text("Write the commit message").click()
    page.locator("textarea[name=message]").fill("My own message")
    page.get_by_label("Method").select_option("squash")
    page.get_by_label("Delete the branch").uncheck()
    page.get_by_text("Reply", exact=True).click()
    page.get_by_label("Your reply").fill("Because")
    pull.push({"unseen.txt": "unseen\n"})

    page.get_by_role("button", name="Resolve").click()
    expect(page.locator(".merge-box")).to_contain_text("Ready to merge")
    expect(page.get_by_label("Your reply")).to_have_value("Because")
    page.get_by_role("button", name="Send reply").click()
    expect(page.locator(".thread .remark")).to_have_count(2)
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since that version")
    expect(page.locator("textarea[name=message]")).to_have_value("My own message")
    expect(page.get_by_label("Method")).to_have_value("squash")
    expect(page.get_by_label("Delete the branch")).not_to_be_checked()


def test_editing_a_title_undoes_nothing_that_changed_meanwhile(team, browse):
    lower = team.propose("lower")
    upper = team.propose("upper", base="lower", body="\nTwo\nlines")
    page = browse(team.author)
    page.goto(upper.url)
    lower.merge()
    team.author.call("PATCH", upper.path, body="Newer")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Title").fill("A better title")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".headline")).to_contain_text("A better title")
    assert (upper.view()["base"], upper.view()["body"]) == ("main", "Newer")


def test_several_suggestions_make_one_commit(team, browse):
    pull = team.propose("topic", {"new.txt": "one\ntwo\nthree\n"})
    for line in (1, 2, 3):
        pull.comment(f"```suggestion\n{line}\n```", path="new.txt", line=line)
    page = browse(team.author)
    page.goto(f"{pull.url}/files")
    expect(page.get_by_role("button", name="Commit the batch")).to_be_hidden()
    page.get_by_label("Add to batch").first.check()
    page.get_by_label("Add to batch").last.check()
    page.get_by_label("Message for the batch").fill("Use digits")
    page.get_by_role("button", name="Commit the batch").click()
    expect(page.get_by_text("Resolved by author")).to_have_count(2)
    team.work.git("pull", "origin", "topic")
    assert team.work.git("log", "--format=%s", "main..").splitlines() == ["Use digits", "Add topic"]
    assert (team.work.path / "new.txt").read_text() == "1\ntwo\n3\n"


@pytest.mark.slow
def test_a_merged_branch_is_deleted_and_restored(team, browse):
    pull = team.propose("ü/#topic", {"new.txt": "new\n"})
    head = pull.merge(method="squash")["head_commit"]
    page = browse(team.author)
    page.goto(pull.url)
    page.get_by_role("button", name="Delete the branch").click()
    expect(page.locator(".merge-box")).to_contain_text("was deleted")
    assert "refs/heads/ü/#topic" not in team.refs()
    page.get_by_role("button", name="Restore the branch").click()
    expect(page.get_by_role("button", name="Delete the branch")).to_be_visible()
    assert team.refs()["refs/heads/ü/#topic"] == head

    later = pull.push({"later.txt": "later\n"})
    page.get_by_role("button", name="Delete the branch").click()
    expect(page.get_by_role("alert")).to_contain_text("has moved")
    assert (team.refs()["refs/heads/ü/#topic"], pull.view()["head_branch"]) == (later, "needed")


def test_a_diff_is_coloured_from_whole_files_and_only_where_it_is_in_sight(team, browse):
    code = f'"""\n{POEM}"""\ntotal = len("a <b>") + 1\n'
    team.push("main", {"a.py": code})
    changed = code.replace("line 20", "if 20").replace("a <b>", "a <i>")
    pull = team.propose("topic", {"a.py": changed, "b.txt": "row\n" * 500, "c.py": "pass\n" * 700})
    pull.push({"d.py": "pass\n"})
    page = browse(team.reviewer)
    for view in ("unified", "split"):
        page.goto(f"{pull.url}/files?view={view}")
        first = page.locator('[data-path="a.py"]')
        expect(first.locator(".added mark .hs")).to_have_text(["if", "i"])
        expect(first.locator(".removed mark .hs")).to_have_text(["line", "b"])
        expect(first.locator(".text.added").last).to_have_text('total = len("a <i>") + 1')
    expect(page.locator('[data-path="d.py"] .hk')).to_have_count(0)
    page.get_by_role("link", name="Show the changes").click()
    expect(page.locator('[data-path="c.py"] .hk')).to_have_count(700)


def test_a_character_that_reorders_code_is_named(team, browse):
    pull = team.propose("topic", {"trick.txt": "a \u202e b c\n"})
    page = browse(team.reviewer)
    page.goto(f"{pull.url}/files")
    expect(page.locator(".added .control")).to_have_attribute("data-code", "U+202E")
