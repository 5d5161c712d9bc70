"""A cluster of our own: a scheduler in this process, and workers that are replaced when lost."""

import shutil
import tempfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import dask
from distributed import Scheduler, Security, SpecCluster

from tuner.errors import TuneError
from tuner.runners.cluster.launch import BatchJob, LocalProcess, check_site
from tuner.scenario.cluster import Cluster

# Dask always serves status pages, without authentication.
_PAGES_ADDRESS = "127.0.0.1:0"
_SCHEDULER_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.profile.enabled": False,
}


class OwnCluster:
    """Even on loopback it needs keys, or any user of the host could run commands as we do."""

    def __init__(self, cluster: Cluster, local_slots: int, cleanup: ExitStack) -> None:
        self._cluster, self._local_slots = cluster, local_slots
        self._launched: dict[str, LocalProcess | BatchJob] = {}
        self._seen: set[str] = set()
        self._numbers = count(1)
        if cluster.batch:
            check_site(cluster.batch, cluster.node)
        self.folder = self._make_folder()
        cleanup.callback(self._remove_folder)
        self.security = Security.temporary()
        self._flags = self._write_keys(cleanup)
        self._flags += ["--no-dashboard", "--dashboard-address", _PAGES_ADDRESS]
        self.address = cleanup.enter_context(self._start_scheduler()).scheduler_address
        cleanup.callback(self._stop_workers)
        for _ in range(cluster.batch.jobs if cluster.batch else 1):
            self._launch()

    def replace_lost(self, present: Collection[str]) -> None:
        """Takes the names of the workers that the scheduler has now."""
        self._seen.update(present)
        for name in self._launched.keys() - set(present):
            if name in self._seen:
                self._launched.pop(name).stop()
                self._launch()
            elif self._launched[name].has_ended():
                raise TuneError(f"a Dask worker could not start: {self.last_log_line()}")

    def last_log_line(self) -> str:
        """The last line that any worker has logged."""
        logs = [path for path in self.folder.iterdir() if path.suffix != ".pem"]
        for log in sorted(logs, key=lambda path: path.stat().st_mtime, reverse=True):
            if lines := log.read_text(errors="replace").strip().splitlines():
                return lines[-1][:300]
        return ""

    def _make_folder(self) -> Path:
        parent = self._cluster.batch.folder if self._cluster.batch else None
        try:
            if parent:
                parent.mkdir(parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(prefix="tune-cluster-", dir=parent))  # only we may enter
        except OSError as error:
            problem = f"cannot write to {error.filename} ({error.strerror})"
            raise self._cluster.node.error(problem, "Set `folder` to a shared folder.") from None

    def _remove_folder(self) -> None:
        if not (self._cluster.batch and self._launched):  # batch jobs' logs are worth keeping
            shutil.rmtree(self.folder, ignore_errors=True)

    def _write_keys(self, cleanup: ExitStack) -> list[str]:
        flags = ["--protocol", "tls"]
        texts = self.security.get_tls_config_for_role("worker")
        for name in ("ca_file", "cert", "key"):
            path = self.folder / f"{name}.pem"
            path.touch(0o600)
            cleanup.callback(path.unlink, missing_ok=True)
            path.write_text(texts[name])
            flags += [f"--tls-{name.replace('_', '-')}", str(path)]
        return flags

    def _start_scheduler(self) -> SpecCluster:
        batch = self._cluster.batch
        options = {"interface": batch.interface} if batch else {"host": "127.0.0.1"}
        options |= {"protocol": "tls", "dashboard_address": _PAGES_ADDRESS}
        fixed = {"port": 0, "dashboard": False, "security": self.security}
        with dask.config.set(_SCHEDULER_SETTINGS):
            scheduler = {"cls": Scheduler, "options": options | fixed}
            return SpecCluster(scheduler=scheduler, security=self.security)

    def _launch(self) -> None:
        name, batch = f"tune-{next(self._numbers)}", self._cluster.batch
        start = self.address, name, self._flags
        if batch:
            self._launched[name] = BatchJob(*start, batch, self._cluster.node, self.folder)
        else:
            self._launched[name] = LocalProcess(*start, self._local_slots, self.folder)

    def _stop_workers(self) -> None:
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda launched: launched.stop(), self._launched.values()))
