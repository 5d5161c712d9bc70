"""The two ways to start a worker: as a process of ours, or as a job of a batch system."""

import asyncio
import shlex
import shutil
import subprocess
import sys
from math import ceil
from pathlib import Path
from typing import Any

import psutil

from tuner.scenario.cluster import Batch
from tuner.scenario.node import Node


class LocalProcess:
    """A worker on this machine, which starts at once."""

    def __init__(self, address: str, name: str, flags: list[str], slots: int, logs: Path) -> None:
        command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", address, *flags]
        command += ["--name", name, "--nthreads", str(slots), "--host", "127.0.0.1"]
        command += ["--no-nanny", "--memory-limit", "0", "--death-timeout", "10"]
        with open(logs / f"{name}.log", "wb") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def stop(self) -> None:
        self._process.kill()  # its supervisors clean up when their pipes close
        self._process.wait()


class BatchJob:
    """A worker in a batch job, which is submitted at once."""

    def __init__(
        self, address: str, name: str, flags: list[str], batch: Batch, node: Node, logs: Path
    ) -> None:
        self._job = _job_class(batch)(
            address,
            name=name,
            job_name="tune",
            cores=batch.cores,
            memory=batch.memory,
            processes=1,
            nanny=False,  # a nanny would change the solvers' environment
            # Dask can hang while it closes; as the job's main process it is then killed.
            python=f"exec {shlex.quote(sys.executable)}",
            interface=batch.interface,
            worker_extra_args=list(map(shlex.quote, flags)),
            log_directory=str(logs),
            **_site_options(batch),
        )
        try:
            asyncio.run(self._job.start())
        except (RuntimeError, ValueError, OSError) as error:
            said = " ".join(str(error).rpartition("stderr:")[2].split())
            remedy = "Check queue, account, cores, memory, walltime and directives."
            raise node.error(f"{batch.system} refused the job: {said}", remedy) from None

    def has_ended(self) -> bool:
        return False  # dask-jobqueue cannot ask the queue

    def stop(self) -> None:
        asyncio.run(self._job.close())


def check_site(batch: Batch, node: Node) -> None:
    """Refuses a host that cannot submit such jobs."""
    command = _job_class(batch).submit_command
    if not shutil.which(command):
        remedy = f"Run tune on a host that can submit {batch.system} jobs, or use --cluster none."
        raise node.error(f"there is no program '{command}' on PATH", remedy)
    if batch.interface and batch.interface not in (names := psutil.net_if_addrs()):
        problem = f"this host has no network interface '{batch.interface}'"
        raise node.error(problem, f"Use one of: {', '.join(names)}.")


def _job_class(batch: Batch) -> Any:
    import dask_jobqueue

    name = "HTCondor" if batch.system == "htcondor" else batch.system.upper()
    return getattr(dask_jobqueue, f"{name}Cluster").job_cls


def _site_options(batch: Batch) -> dict[str, Any]:
    """What the scenario leaves out is taken from Dask's own jobqueue settings."""
    options: dict[str, Any] = {"job_script_prologue": batch.setup, "queue": batch.queue}
    options["project" if batch.system in ("sge", "lsf") else "account"] = batch.account
    options["job_extra_directives"] = batch.directives
    if batch.walltime:
        hours, minutes = divmod(ceil(batch.walltime / 60), 60)
        options["walltime"] = f"{hours:02}:{minutes:02}{'' if batch.system == 'lsf' else ':00'}"
    if batch.system == "htcondor":
        pairs = (line.split("=", 1) for line in batch.directives)
        options["job_extra_directives"] = {name.strip(): text.strip() for name, text in pairs}
        options["disk"] = batch.disk
    return {name: value for name, value in options.items() if value}
