"""A process's figures for Prometheus, on a port of their own. All the work is done when scraped.

No label names an organisation, a person or anything that they made.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

import psycopg
from prometheus_client import REGISTRY, start_http_server
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from domain.ci.queue import QUEUE
from domain.errors import Unavailable
from projections.parking import list_parked
from projections.projection import CORE
from projections.search.indexer import read_backlogs
from store import duties, news
from store.checkpoints import read_progress
from store.database import Database
from store.folds import Folds
from store.settings import SetupError
from store.stores import Stores
from store.tallies import ANSWERS, APPENDS, LATENCY_BOUNDS

# Well within Prometheus's default of 10 s, so that the rest is reported while PostgreSQL hangs.
DATABASE_SECONDS = 3
_PORT_OFFSETS = {"edge": 0, "projector": 1, "runner": 2}
_LAG = "Events that a consumer has yet to take, over all organisations"

Survey = Callable[[], Awaitable[list[Metric]]]


def serve_edge_metrics(stores: Stores, open_streams: Callable[[], int]) -> None:
    """The Edge also reports on the whole installation, since a dead projector could not."""
    folds = Folds()

    def own() -> Iterator[Metric]:
        yield from _requests()
        yield GaugeMetricFamily("myelin_streams_open", "Event streams being served", open_streams())

    _serve(stores, "edge", lambda: _installation(stores.database, folds), own)


def serve_projector_metrics(stores: Stores) -> None:
    _serve(stores, "projector", lambda: _lags(stores.database, {}))


def serve_runner_metrics(stores: Stores, reactors: Sequence[str]) -> None:
    _serve(stores, "runner", lambda: _lags(stores.database, {name: name for name in reactors}))


def _serve(
    stores: Stores, process: str, survey: Survey, own: Callable[[], Iterable[Metric]] = tuple
) -> None:
    endpoint, loop = stores.settings.metrics_endpoint(), asyncio.get_running_loop()
    assert endpoint

    async def gather() -> list[Metric]:
        local = [*own(), *_appends(), *_pool(stores.database)]
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                await stores.database.rows("SELECT")
                surveyed, is_up = await survey(), True
        except (TimeoutError, Unavailable, psycopg.Error):
            surveyed, is_up = [], False
        answers = GaugeMetricFamily("myelin_database_up", "Whether PostgreSQL answered", is_up)
        return [*local, answers, *surveyed]

    class OnTheLoop(Collector):
        def describe(self) -> list[Metric]:
            """Or registering would collect, and so have the loop wait for itself."""
            return []

        def collect(self) -> list[Metric]:
            return asyncio.run_coroutine_threadsafe(gather(), loop).result()

    REGISTRY.register(OnTheLoop())
    host, port = endpoint[0], endpoint[1] + _PORT_OFFSETS[process]
    try:
        start_http_server(port, host)
    except OSError as error:
        raise SetupError(f"MYELIN_METRICS_ADDRESS: cannot listen on port {port}: {error}") from None


def _requests() -> Iterator[Metric]:
    counts = CounterMetricFamily(
        "myelin_http_requests", "Requests answered", labels=("method", "route", "status")
    )
    latencies = HistogramMetricFamily(
        "myelin_http_request_seconds", "Time until an answer began", labels=("method", "route")
    )
    bounds = [*map(str, LATENCY_BOUNDS), "+Inf"]
    for (method, route), answers in ANSWERS.items():
        labels = [method or "other", route or "other"]
        for status, count in answers.statuses.items():
            counts.add_metric([*labels, str(status)], count)
        buckets = list(zip(bounds, accumulate(answers.buckets), strict=True))
        latencies.add_metric(labels, buckets, answers.seconds)
    yield counts
    yield latencies


def _appends() -> Iterator[Metric]:
    yield CounterMetricFamily("myelin_events_appended", "Events appended", APPENDS.events)
    again = "Batches decided again because another process had appended"
    yield CounterMetricFamily("myelin_append_conflicts", again, APPENDS.conflicts)


def _pool(database: Database) -> Iterator[Metric]:
    usage = database.usage()
    idle = usage["pool_available"]
    states = {"idle": idle, "busy": usage["pool_size"] - idle}
    yield _gauges("myelin_database_connections", "Open connections", "state", states)
    budget = "MYELIN_DATABASE_MAX_CONNECTIONS"
    yield GaugeMetricFamily("myelin_database_max_connections", budget, usage["pool_max"])
    waited = usage.get("requests_wait_ms", 0) / 1000
    yield CounterMetricFamily("myelin_database_wait_seconds", "Waits for a connection", waited)


async def _installation(database: Database, folds: Folds) -> list[Metric]:
    heads = await news.read_heads(database)
    (lags,) = await _lags(database, {"projector": CORE, "relay": duties.RELAY})
    try:
        unindexed = sum(one.head - one.indexed for one in await read_backlogs(database))
    except psycopg.errors.UndefinedTable:
        unindexed = sum(heads.values())
    lags.add_sample(lags.name, {"consumer": "search"}, unindexed)
    queued = 0
    for org, head in heads.items():
        queued += len((await folds.load(database, org, QUEUE, QUEUE.stream(), head)).state)
    offices: dict[str, int] = {
        office: await duties.is_filled(database, office)
        for office in (duties.PROJECTOR, duties.RELAY, duties.TIMERS)
    }
    parked = len(await list_parked(database))
    return [
        lags,
        GaugeMetricFamily("myelin_log_events", "Events in all logs", sum(heads.values())),
        GaugeMetricFamily("myelin_parked_streams", "Streams that failed to project", parked),
        GaugeMetricFamily("myelin_ci_jobs_queued", "Jobs that wait for a runner", queued),
        _gauges("myelin_office_filled", "Whether some process does the work", "office", offices),
    ]


async def _lags(database: Database, consumers: Mapping[str, str]) -> list[Metric]:
    lags = {
        label: sum(each.lag for each in (await read_progress(database, consumer)).values())
        for label, consumer in consumers.items()
    }
    return [_gauges("myelin_lag_events", _LAG, "consumer", lags)]


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
