"""A person's private threads."""

from domain.agents.operations import LIST_AGENTS
from domain.threads import operations as threads
from domain.threads.operations import Thread
from edge.web.forms import Actions, submit
from edge.web.visit import Page, Visit, page

_ACTIONS: Actions = {"say": threads.SAY, "end": threads.END_THREAD}


@page("/threads")
async def list_page(visit: Visit) -> Page:
    return visit.render("threads/list.html", threads=await visit.query(threads.LIST_THREADS))


@page("/threads/new", "GET", "POST")
async def new_page(visit: Visit) -> Page:
    started, refusal = await submit(visit, {"start": threads.START_THREAD})
    if started:
        return visit.redirect(f"/threads/{started.id}")
    own = (await visit.query(LIST_AGENTS, limit=1000)).items
    return visit.render(
        "threads/new.html",
        refusal,
        agents=[one for one in own if one.runtime == "external" and one.status != "retired"],
        longest=threads.MAX_RETENTION_DAYS,
    )


@page("/threads/{thread:str}", "GET", "POST")
async def thread_page(visit: Visit) -> Page:
    thread: Thread = await visit.query(threads.SHOW_THREAD, thread=visit.path("thread"))
    done, refusal = await submit(visit, _ACTIONS, thread=thread.id)
    if done:
        return visit.redirect(f"/threads/{thread.id}#reply")
    if thread.status == "ended":
        return visit.render("threads/ended.html", refusal, thread=thread)
    conversation = await visit.query(
        threads.READ_HISTORY, thread=thread.id, **visit.asked("cursor")
    )
    return visit.render("threads/view.html", refusal, thread=thread, conversation=conversation)
