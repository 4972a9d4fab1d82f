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
    helper = agents.ScriptedHelper(client, shop)
    merge, thread = helper.ask_to_merge(), helper.talk_in_private()
    connection, wedge = agents.add_connection(client, shop), agents.install_wedge(client, shop)
    skill = agents.learn_skill(client, shop)
    return [
        Stop("Issue", "A bug, with its SLA, its links and an agent's comment", shop.bug.web_url),
        Stop("Code", "Files, history and blame", shop.repo.web_url),
        Stop("Pull request", "The fix, with its CI run", shop.pull.web_url),
        Stop("Page", "A runbook that links to the work", shop.page.web_url),
        Stop("Chat", "A room with live cards", shop.room.web_url),
        Stop("Thread", "Between you and one agent, and shredded in a week", thread.web_url),
        Stop("Skill", "A procedure that your agents remember", skill.web_url if skill else None),
        Stop("Connection", "A secret that agents use and never see", connection.web_url),
        Stop("Wedge", "A refunds desk. Starting its task needs a model", wedge.web_url),
        _automation(client, shop),
        Stop(
            "Approval", "A scripted agent asks to merge. Approve, and the bug closes", merge.web_url
        ),
    ]


def _automation(client: Client, shop: Shop) -> Stop:
    try:
        automation = agents.automate_triage(client, shop)
    except ApiError as refusal:
        if refusal.code != Conflict.code:
            raise
        return Stop("Automation", f"Left out. {refusal}", None)
    return Stop("Automation", "Triage, which asks you before it spends", automation.web_url)
