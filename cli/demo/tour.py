"""Fills a project through the public API, and says what is worth a look."""

from typing import NamedTuple

from cli.demo import agents
from cli.demo.shop import Shop, open_shop
from client.api import ApiError, Client
from domain.errors import Conflict


class Stop(NamedTuple):
    name: str
    remark: str
    address: str | None


def fill(client: Client, prefix: str) -> list[Stop]:
    shop = open_shop(client, prefix)
    skill = agents.learn_skill(client, shop)
    return [
        Stop("Issue", "A bug, with its SLA, its links and an agent's comment", shop.bug.web_url),
        Stop("Code", "Files, history and blame", shop.repo.web_url),
        Stop("Pull request", "The fix, with its CI run", shop.pull.web_url),
        Stop("Page", "A runbook that links to the work", shop.page.web_url),
        Stop("Chat", "A room with live cards", shop.room.web_url),
        Stop("Skill", "A procedure that your agents remember", skill.web_url if skill else None),
        *_with_agents(client, shop),
    ]


def _with_agents(client: Client, shop: Shop) -> list[Stop]:
    try:
        helper = agents.ScriptedHelper(client, shop)
    except ApiError as error:
        if error.code != Conflict.code:
            raise
        return [Stop("Agents", f"Left out. {error}", None)]
    merge, thread = helper.ask_to_merge(), helper.talk_in_private()
    connection, wedge = agents.add_connection(client, shop), agents.install_wedge(client, shop)
    task = agents.ask_for_refund(client, shop, wedge)
    automation = agents.automate_triage(client, shop)
    return [
        Stop("Thread", "Between you and one agent, and shredded in a week", thread.web_url),
        Stop("Connection", "A secret that agents use and never see", connection.web_url),
        Stop("Wedge", "A refunds desk, which plays a script in place of a model", wedge.web_url),
        Stop("Task", "A refund that waits for you, to a shop that does not exist", task.web_url),
        Stop("Automation", "Scripted triage. Approve, and it comments", automation.web_url),
        Stop(
            "Approval", "A scripted agent asks to merge. Approve, and the bug closes", merge.web_url
        ),
    ]
