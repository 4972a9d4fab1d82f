"""What the pages of pull requests share."""

from domain.errors import Refusal
from domain.pulls.lines import find_suggestion
from domain.pulls.operations import REVIEW_PULLS, WRITE_PULLS
from domain.pulls.views import PullRequestInFull
from domain.repos.operations import MANAGE_REPOS, Repository
from edge.web.code.pages import links_of
from edge.web.visit import Page, Visit


def pull_home(visit: Visit, repo: Repository, number: object) -> str:
    return links_of(visit, repo).to("pulls", str(number))


def member_names(visit: Visit, repo: Repository) -> list[str]:
    access = visit.session.access
    return [person.name for person in access.people_who_see(access.find_repo(repo.id))]


def render(
    visit: Visit, repo: Repository, name: str, refusal: Refusal | None = None, **context: object
) -> Page:
    access = visit.session.access
    resource = access.find_members_repo(repo.id)
    rights = {"review": REVIEW_PULLS, "write": WRITE_PULLS, "manage": MANAGE_REPOS}
    may = {name: not repo.archived and access.may(one, resource) for name, one in rights.items()}
    links = links_of(visit, repo)
    return visit.render(f"pulls/{name}.html", refusal, repo=repo, links=links, may=may, **context)


def render_pull(
    visit: Visit,
    repo: Repository,
    pull: PullRequestInFull,
    name: str,
    refusal: Refusal | None = None,
    **context: object,
) -> Page:
    return render(
        visit,
        repo,
        name,
        refusal,
        pull=pull,
        address=pull_home(visit, repo, pull.number),
        pending=sum(comment.pending for thread in pull.threads for comment in thread.comments),
        members=member_names(visit, repo),
        find_suggestion=find_suggestion,
        **context,
    )
