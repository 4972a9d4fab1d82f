import shutil
from functools import partial

from commands.core import Core
from commands.git.copies import keep_discarding
from deploy.processes.running import run_process
from deploy.workspaces import host_workspaces
from domain.discovery import declared_in, modules_in
from runners.audit import run_witness
from runners.egress import Guard
from runners.hosted.toolbox import ExtraTool, Toolbox
from runners.hosted.worker import work_on_runs
from runners.merges import watch_merges
from runners.outside.courier import run_courier
from runners.reactors import Reactor, run_reactors
from runners.relay import run_relay
from runners.remotes.watcher import watch_remotes
from runners.sweeper import run_sweeper
from runners.tasks.commands import TaskSandboxes
from runners.timers import run_timers
from store.duties import Duty, keep_all_running
from store.settings import Settings
from store.stores import open_stores


async def serve(settings: Settings) -> None:
    assert settings.nats_url
    async with open_stores(settings, "runner-git", "runner") as stores:
        # Imports that were under way when the last runner died.
        shutil.rmtree(stores.repositories.root / "quarantine", ignore_errors=True)
        core, guard = Core(stores), Guard(settings.egress_allow)
        # An approved call is carried out here if its Edge has died.
        workspaces = host_workspaces(core)
        reactors = declared_in(modules_in("runners"), Reactor)
        extras = declared_in(modules_in("runners"), ExtraTool)
        toolbox = Toolbox([*extras, *TaskSandboxes(workspaces.sandboxes).tools()])
        duties: dict[str, Duty] = {
            "bell": partial(stores.bell.listen, stores.database),
            "timers": partial(run_timers, core),
            "reactors": partial(run_reactors, core, reactors),
            "relay": partial(run_relay, stores.database, settings.nats_url),
            "remotes": partial(watch_remotes, core, guard),
            "merges": partial(watch_merges, core),
            "hosted": partial(work_on_runs, core, toolbox),
            "courier": partial(run_courier, core, guard),
            "witness": partial(run_witness, stores),
            "copies": partial(keep_discarding, core),
            "sweeper": partial(run_sweeper, stores),
        }
        if settings.metrics_address:
            from deploy.metrics import serve_runner_metrics

            enabled = [reactor.consumer for reactor in reactors if reactor.is_enabled(settings)]
            serve_runner_metrics(stores, enabled)
        try:
            await keep_all_running(duties)
        finally:
            await workspaces.close()


if __name__ == "__main__":
    run_process(serve)
