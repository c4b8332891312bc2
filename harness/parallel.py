"""Where `joblib.Parallel()` runs: on this machine's cores, or on a Dask cluster."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from harness._util.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5.0
WORKER_SECONDS = 60.0


@contextmanager
def workers(scheduler: str | None = None, jobs: int = -1) -> Iterator[None]:
    """Run the block's fits on `jobs` processes (-1: every core), or on `scheduler`'s cluster."""
    if jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be 1 or more, or -1 for every core, not {jobs}.")
    from joblib import parallel_config

    if scheduler is None:
        with parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1):
            yield
        return
    with _connect(scheduler) as client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {scheduler!r} has no workers.") from None
        with parallel_config("dask", n_jobs=-1, client=client):
            yield


def _connect(scheduler: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In a clone of the project, run: pip install ".[dask]"'
        ) from None
    malformed = InputError(f"{scheduler!r} is not a scheduler address (tcp://HOST:PORT).")
    if not re.search(r".:[0-9]{1,5}$", scheduler):  # Dask would guess, or start its own cluster.
        raise malformed
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except OSError:
        raise InputError(f"No Dask scheduler answers at {scheduler!r}.") from None
    except ValueError:
        raise malformed from None
