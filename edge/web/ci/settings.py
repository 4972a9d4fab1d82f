"""Workflows and starting one by hand, secrets, and runners."""

from domain.ci import setting_operations as settings
from domain.ci.operations import DISPATCH, LIST_WORKFLOWS
from domain.ci.queue import BUILT_IN_RUNNER, DEFAULT_LABELS
from domain.ci.views import NewRunner
from domain.projects.operations import SHOW_PROJECT
from domain.repos.operations import Repository
from edge.web.ci.runs import render
from edge.web.forms import Actions, submit
from edge.web.repos import repo_page
from edge.web.settings import afresh
from edge.web.visit import Page, Visit, page

_INPUT = "input."
_SECRET_ACTIONS: Actions = {"set": settings.SET_SECRET, "remove": settings.REMOVE_SECRET}


@repo_page("workflows", "GET", "POST")
async def workflows(visit: Visit, repo: Repository, _: str) -> Page:
    form = visit.form
    inputs = {name.removeprefix(_INPUT): form[name] for name in form if name.startswith(_INPUT)}
    run, refusal = await submit(visit, {"run": DISPATCH}, repo=repo.id, inputs=inputs)
    if run:
        return visit.redirect(f"/repos/{repo.name}/-/runs/{run.number}")
    listed = await visit.query(LIST_WORKFLOWS, repo=repo.id)
    return render(visit, repo, "workflows", refusal, workflows=listed.items)


def _typed_secret(visit: Visit) -> str:
    """Its field is named so that no page shows it again. A browser sends each newline as CR LF."""
    return visit.form.get("secret", "").replace("\r\n", "\n")


@repo_page("secrets", "GET", "POST")
async def repo_secrets(visit: Visit, repo: Repository, _: str) -> Page:
    done, refusal = await submit(visit, _SECRET_ACTIONS, repo=repo.id, value=_typed_secret(visit))
    if done:
        return visit.redirect(f"/repos/{repo.name}/-/secrets")
    listed = await visit.query(settings.LIST_SECRETS, repo=repo.id)
    return render(visit, repo, "repo_secrets", refusal, secrets=listed.items)


@page("/projects/{project:str}/secrets", "GET", "POST")
async def project_secrets(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    given = {"project": project.id, "value": _typed_secret(visit)}
    done, refusal = await submit(visit, _SECRET_ACTIONS, **given)
    if done:
        return visit.redirect(f"/projects/{project.prefix}/secrets")
    listed = await visit.query(settings.LIST_SECRETS, project=project.id)
    return visit.render("ci/project_secrets.html", refusal, project=project, secrets=listed.items)


@page("/settings/runners", "GET", "POST")
async def runners(visit: Visit) -> Page:
    labels = visit.form.get("labels", "").strip()
    actions: Actions = {"add": settings.ADD_RUNNER, "remove": settings.REMOVE_RUNNER}
    made, refusal = await submit(visit, actions, label=[labels] if labels else None)
    if isinstance(made, NewRunner):
        visit = await afresh(visit)
    elif made:
        return visit.redirect("/settings/runners")
    return visit.render(
        "ci/runners.html",
        refusal,
        made=made,
        runners=(await visit.query(settings.LIST_RUNNERS)).items,
        built_in=BUILT_IN_RUNNER,
        default_labels=", ".join(DEFAULT_LABELS),
    )
