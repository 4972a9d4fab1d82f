from functools import partial

from deploy.processes.running import run_process
from projections.catalogue import PROJECTIONS
from projections.projection import CORE
from projections.projector import run_projector
from projections.search.indexer import run_indexer
from store import broker
from store.duties import Duty, keep_all_running
from store.follower import Follower
from store.settings import Settings
from store.stores import open_stores


async def serve(settings: Settings) -> None:
    follower = Follower(CORE)
    async with open_stores(settings, process="projector") as stores:
        if settings.metrics_address:
            from deploy.metrics import serve_projector_metrics

            serve_projector_metrics(stores)
        duties: dict[str, Duty] = {
            "projector": partial(run_projector, stores.database, follower, PROJECTIONS.values()),
            "search": partial(run_indexer, stores.database, stores.keyring),
        }
        if settings.nats_url:
            duties["feed"] = partial(broker.subscribe, settings.nats_url, follower.deliver)
        await keep_all_running(duties)


if __name__ == "__main__":
    run_process(serve)
