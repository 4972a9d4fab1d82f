"""Runs the jobs while faults strike, and then checks what became of them."""

import json
import random
import shutil
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from tests.faults.building import LEASE_SECONDS, Building
from tests.faults.caller import PATIENCE_SECONDS, Violation, persist, require
from tests.faults.disk import Disk
from tests.faults.faults import PARTS, Faults
from tests.faults.jobs import AGENT_SCRIPT, JOBS
from tests.faults.wire import Wire
from tests.support.git import WorkTree
from tests.support.people import Organisation
from tests.support.server import Server, eventually


class Harness:
    def __init__(self, directory, seed, planted=None, with_ci=False):
        self._directory = directory
        self._random = random.Random(seed)
        self._planted = planted
        self._with_ci = with_ci
        self._stopping = threading.Event()
        self.violations = []
        self.acts = Counter()
        # By kind of fault: the seconds from its end until every job had written again.
        self.recoveries = defaultdict(list)
        self.struck = Counter()

    def run(self, count, longest, kinds=None, overlap=0.0):
        disk = Disk(self._directory / "data")
        try:
            with Server(disk.directory, **self._settings()) as server, Wire(server.port) as wire:
                org = Organisation(server, project=False)
                work = (*JOBS, Building) if self._with_ci else JOBS
                jobs = [job(org, wire, self._directory) for job in work]
                parts = (*PARTS, "ci") if self._with_ci else PARTS
                faults = Faults(server, wire, disk, self._random, longest, parts).kinds
                with self._at_work(jobs):
                    for kind in self._schedule(kinds or list(faults), count):
                        self._strike(kind, faults[kind], jobs, self._random.random() < overlap)
                if not self.violations:
                    self._verify(server, org, jobs)
        finally:
            shutil.copytree(disk.directory / "logs", self._directory / "logs")
            disk.unmount()

    def _settings(self):
        script = self._directory / "script.json"
        script.write_text(json.dumps(AGENT_SCRIPT))
        settings = {"MYELIN_MODEL_PROVIDER": "scripted", "MYELIN_MODEL": str(script)}
        if self._with_ci:
            settings["MYELIN_RUNNER_JOBS"] = "2"
            settings["MYELIN_RUNNER_LEASE_SECONDS"] = str(LEASE_SECONDS)
        if self._planted:
            plants = Path(__file__).with_name("planted")
            settings |= {"PYTHONPATH": str(plants), "PLANTED_BUG": self._planted}
        return settings

    def _schedule(self, kinds, count):
        """Round after round of every kind, each in a new order."""
        schedule = []
        while len(schedule) < count:
            schedule += self._random.sample(kinds, len(kinds))
        return schedule[:count]

    def _strike(self, kind, fault, jobs, overlaps_next):
        if self.violations:
            return
        self.struck[kind] += 1
        print(f"{self.struck.total()}: {kind}", file=sys.stderr)
        fault()
        if not overlaps_next:
            ended = time.monotonic()
            self._await_progress(jobs)
            self.recoveries[kind].append(time.monotonic() - ended)
        time.sleep(self._random.uniform(0, 0.2))

    def _await_progress(self, jobs):
        jobs = [job for job in jobs if job.shows_recovery]
        before = [len(job.acknowledged) for job in jobs]

        def all_have_written():
            return all(len(job.acknowledged) > was for job, was in zip(jobs, before, strict=True))

        eventually(lambda: self.violations or all_have_written(), seconds=2 * PATIENCE_SECONDS)

    @contextmanager
    def _at_work(self, jobs):
        threads = [
            threading.Thread(target=self._repeat, args=(job, act), daemon=True)
            for job in jobs
            for act in (job.write, job.read)
        ]
        for thread in threads:
            thread.start()
        try:
            self._await_progress(jobs)
            yield
            self._await_progress(jobs)
        finally:
            self._stopping.set()
        for thread in threads:
            thread.join()

    def _repeat(self, job, act):
        with self._noting_violations():
            while not self._stopping.wait(job.pause_seconds):
                act()
                self.acts[act.__name__] += 1

    @contextmanager
    def _noting_violations(self):
        try:
            yield
        except Violation as violation:
            self.violations.append(str(violation))
        except Exception as error:
            self.violations.append(f"unexpected: {error!r}")
            raise

    def _verify(self, server, org, jobs):
        eventually(server.is_whole, seconds=PATIENCE_SECONDS)
        with self._noting_violations():
            _verify_cached_repositories(server)
        # What is cloned now must come from lasting storage.
        shutil.rmtree(server.data / "cache")
        for job in jobs:
            with self._noting_violations():
                job.verify()
        with self._noting_violations():
            _verify_log(org.admin)


def _verify_cached_repositories(server):
    repositories = [head.parent for head in (server.data / "cache").rglob("HEAD")]
    assert repositories
    for repository in repositories:
        checked = WorkTree(repository).attempt("--git-dir=.", "fsck", "--full", "--no-dangling")
        require(checked.returncode == 0, f"corrupt: the server's {repository}: {checked.errors}")


def _verify_log(admin):
    verified = admin.myelin("audit", "verify")
    require(verified.returncode == 0, f"corrupt: the log: {verified.stdout}{verified.stderr}")
    admin.post("/audit/replay")

    def finished():
        replay = admin.get("/audit/replay")
        return None if replay["status"] == "running" else replay

    replay = persist(finished, "the replay ran")
    require(replay["status"] == "equal", f"corrupt: replay differs: {replay['findings']}")
