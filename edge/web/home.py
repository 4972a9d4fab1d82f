from domain.issues.operations import LIST_ISSUES
from domain.repos.operations import LIST_REPOS
from edge.web.visit import Page, Visit, page


@page("")
async def home(visit: Visit) -> Page:
    issues = await visit.query(LIST_ISSUES, state="all", limit=10)
    repos = await visit.query(LIST_REPOS, sort="recent", limit=8)
    return visit.render("home.html", issues=issues.items, repos=repos.items)
