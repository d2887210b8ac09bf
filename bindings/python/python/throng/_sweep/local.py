"""Runs on processes of this machine.

The pools of the standard library would lose all runs with one dead worker, and run the user's
script again in each.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed

from throng._sweep.files import Contents
from throng._sweep.run import ATTEMPTS, Failure, Outcome, Run

_START = "import sys; sys.path[:] = sys.argv[1:]; from throng._sweep.worker import serve; serve()"


class _Worker:
    """A process that does one run at a time, and is started anew when it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_dismissed = False
        self._starting = threading.Lock()

    def do(self, run: Run, contents: Mapping[str, bytes]) -> Outcome:
        for _ in range(ATTEMPTS):
            with self._starting:
                if self._is_dismissed:
                    return Failure("the sweep has ended")
                if self._process is None:
                    command = [sys.executable, "-c", _START, *map(str, sys.path)]
                    pipe = subprocess.PIPE
                    self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe)
            requests, replies = self._process.stdin, self._process.stdout
            assert requests is not None
            assert replies is not None
            try:
                pickle.dump((run, contents), requests)
                requests.flush()
                outcome: Outcome = pickle.load(replies)
                return outcome
            except (OSError, EOFError, pickle.UnpicklingError):
                code = self.close()
        ending = f"by signal {-code}" if code < 0 else f"with exit code {code}"
        return Failure(f"its worker died {ATTEMPTS} times, the last {ending}")

    def cancel(self) -> None:
        """Ends the worker's run for good. Another thread may be waiting for the run."""
        with self._starting:
            self._is_dismissed = True
            if self._process is not None:
                self._process.kill()

    def close(self) -> int:
        """Ends the process, and returns its exit code."""
        with self._starting:
            process, self._process = self._process, None
        if process is None:
            return 0
        # This closes the pipes, at which the worker exits, and waits for it.
        with contextlib.suppress(OSError), process:
            pass
        return process.wait()


def run_locally(
    runs: Mapping[str, Run], contents: Contents, max_runs: int | None
) -> Generator[tuple[str, Outcome], None, None]:
    """Yields the key and outcome of each run as it ends. At most `max_runs` run at a time."""
    threads = max(run.threads for run in runs.values())
    workers = [_Worker() for _ in range(min(max_runs or max(1, _cores() // threads), len(runs)))]
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def do(key: str) -> tuple[str, Outcome]:
        run, worker = runs[key], idle.get()
        try:
            own = {digest: contents.by_digest[digest] for digest in run.scene.digests}
            return key, worker.do(run, own)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(len(workers), "throng sweep")
    try:
        for future in as_completed([pool.submit(do, key) for key in runs]):
            yield future.result()
    except BaseException:
        for worker in workers:
            worker.cancel()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
