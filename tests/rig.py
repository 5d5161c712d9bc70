"""A real Dask scheduler and workers, each a process of its own, on loopback."""

import asyncio
import logging
import multiprocessing
import os

from distributed import Scheduler, Worker

# Forking from a server that has imported Dask saves a second for each process.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["distributed", "tuner.runners.cluster.on_worker"])
_LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


class Rig:
    def __init__(self, **options):
        self._processes = []
        self._options = options
        self.scheduler, self.address = self._start(Scheduler, {"port": 0}, "/", {})

    def worker(self, slots=1, folder="/", **environment):
        """Its solvers see the environment, and the worker's process id as $WORKER."""
        options = {"scheduler_ip": self.address, "nthreads": slots, "memory_limit": 0}
        return self._start(Worker, options, folder, environment)[0]

    def close(self):
        for process in self._processes:
            process.kill()
            process.join()

    def _start(self, server, options, folder, environment):
        ours, theirs = _CONTEXT.Pipe()
        arguments = server, options | self._options, folder, environment, theirs
        process = _CONTEXT.Process(target=_serve, args=arguments, daemon=True)
        process.start()
        theirs.close()
        self._processes.append(process)
        return process, ours.recv()


def _serve(server, options, folder, environment, pipe):
    async def serve():
        async with server(**options, **_LOOPBACK) as running:
            pipe.send(running.address)
            await running.finished()

    logging.disable()
    os.chdir(folder)
    os.environ.update(environment, WORKER=str(os.getpid()))
    asyncio.run(serve())
