"""Runs on a Ray cluster, whose nodes have Throng but none of the sweep's files."""

import contextlib
import itertools
from collections.abc import Generator, Iterator, Mapping
from typing import Any

from throng._errors import Error, InvalidValueError, UnsupportedError
from throng._sweep.files import Contents
from throng._sweep.run import ATTEMPTS, Failure, Outcome, Run, execute

try:
    import ray
except ImportError:
    raise UnsupportedError("a sweep on a cluster needs Ray: pip install ray") from None

# Enough queued runs to fill a large cluster or have it grow, and few enough to wait on cheaply.
_MAX_SUBMITTED = 10_000


def _execute_with(run: Run, *contents: bytes) -> Outcome:
    return execute(run, dict(zip(run.scene.digests, contents, strict=True)))


def run_on_cluster(
    runs: Mapping[str, Run], contents: Contents, max_runs: int | None, address: str
) -> Generator[tuple[str, Outcome], None, None]:
    """Yields the key and outcome of each run as it ends. At most `max_runs` run at a time."""
    with _connection(address):
        task: Any = ray.remote(_execute_with)
        # Through the object store, each file goes to each node once.
        shipped = {digest: ray.put(content) for digest, content in contents.by_digest.items()}
        waiting = iter(runs.items())
        submitted: dict[Any, str] = {}
        try:
            while True:
                room = (max_runs or _MAX_SUBMITTED) - len(submitted)
                for key, run in itertools.islice(waiting, room):
                    sized = task.options(num_cpus=run.threads, max_retries=ATTEMPTS - 1)
                    submitted[sized.remote(run, *map(shipped.get, run.scene.digests))] = key
                if not submitted:
                    return
                [ended], _ = ray.wait(list(submitted))
                yield submitted.pop(ended), _outcome(ended)
        finally:
            for reference in submitted:
                ray.cancel(reference, force=True)


def _outcome(reference: Any) -> Outcome:
    try:
        outcome: Outcome = ray.get(reference)
    except ray.exceptions.WorkerCrashedError:
        return Failure(f"its worker died {ATTEMPTS} times")
    except ray.exceptions.RayError as error:
        # The last line names the cause, such as a node that lacks Throng.
        text = str(error).strip()
        return Failure(f"Ray: {type(error).__name__}: {text.splitlines()[-1]}", text)
    return outcome


@contextlib.contextmanager
def _connection(address: str) -> Iterator[None]:
    """Connects for the sweep, unless the user has done so already."""
    if not isinstance(address, str) or address in ("", "local"):
        raise InvalidValueError(f"cluster is {address!r}, but must be an address or `auto`")
    if ray.is_initialized():
        if address != "auto" and address != ray.get_runtime_context().gcs_address:
            raise InvalidValueError(
                f"Ray is connected already, and not to {address}; "
                'give cluster="auto" to use that connection, or call ray.shutdown() first'
            )
        yield
        return
    try:
        ray.init(address)
    except (ConnectionError, ValueError) as cause:
        raise Error(f"cannot connect to the Ray cluster at {address}: {cause}") from None
    try:
        yield
    finally:
        ray.shutdown()
