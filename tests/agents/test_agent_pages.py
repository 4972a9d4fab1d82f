import pytest
from playwright.sync_api import expect

from tests.support.agents import Agent, Run


def test_a_person_is_offered_to_delete_what_their_own_agent_wrote(team):
    pull = team.propose("feature")
    issue = team.admin.post("/projects/DX/issues", title="Broken")
    room = team.admin.post("/projects/DX/chat/rooms", name="general")
    run = Agent(team.author, "issues.comment", "git.comment_on_pr", "chat.post").run()
    run.do("issues.comment", key="DX-1", body="Seen")
    run.do("git.comment_on_pr", repo="app", number=1, body="Seen")
    run.do("chat.post", room="general", body="Seen")
    for url, control in (
        (issue["web_url"], "/comments/delete"),
        (pull.url, "Delete this comment"),
        (room["web_url"], 'name="delete"'),
    ):
        assert control in team.author.http.get(url).text
        assert control not in team.reviewer.http.get(url).text


@pytest.mark.slow
def test_an_agent_is_made_asks_is_answered_and_is_stopped_in_the_browser(team, browse):
    pull, page = team.propose("feature"), browse(team.author)
    page.get_by_role("link", name="Agents").click()
    page.get_by_role("link", name="New agent").click()
    page.get_by_label("Name").fill("Review companion")
    for tool in ("git.merge", "issues.create", "knowledge.read_page"):
        page.get_by_label(tool).check()
    page.get_by_role("button", name="Create agent").click()
    expect(page.get_by_text("myelin mcp serve --as")).to_be_visible()

    agents_page = page.url
    run = Run(team.author, team.author.post("/agents/Review companion/runs"))
    page.get_by_role("link", name="Inbox").click()
    gate = run.ask("git.merge", repo="app", number=1)
    card = page.get_by_role("form", name="Merge app#1 into main")
    expect(card).to_contain_text(pull.opened["head_commit"])
    expect(card).to_contain_text(f"myelin agent approve {gate}")
    card.get_by_role("button", name="Approve").click()
    expect(page.locator(".standing")).to_have_text("Done")
    page.goto(pull.url)
    expect(page.get_by_text("Merged by Review companion (agent for author)")).to_be_visible()

    diary = team.author.post("/pages", title="Diary")
    run.do("knowledge.read_page", page=diary["id"])
    gate = run.ask("issues.create", project="DX", title="<b>Dear diary</b>", body="\nOne\r\nTwo\n")
    page.goto(team.author.get(f"/gates/{gate}")["web_url"])
    expect(page.get_by_label("title", exact=True)).to_have_value("<b>Dear diary</b>")
    page.get_by_label("title", exact=True).fill("Nothing private")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".standing")).to_have_text("Done")
    issue = team.reviewer.get("/issues/DX-1")
    assert (issue["title"], issue["body"]) == ("Nothing private", "\nOne\r\nTwo\n")

    page.goto(agents_page)
    page.get_by_role("button", name="Suspend").click()
    expect(page.get_by_text("The agent was suspended.")).to_be_visible()
