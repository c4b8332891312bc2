import os
import socket
import sys

import pytest
from joblib import Parallel, delayed

from analysis.methods import ML_METHODS, get_method
from harness import parallel
from harness._util.errors import InputError
from harness.parallel import workers
from tests.ml.simulated import QUICK, simulated_history


def all_five():
    history = simulated_history()
    forecasts = [get_method(name)(history, 2, **QUICK.get(name, {})) for name in ML_METHODS]
    return [(each.path.tolist(), each.flags, each.details) for each in forecasts]


def runs_in_other_processes():
    return os.getpid() not in Parallel()(delayed(os.getpid)() for _ in range(4))


def local_cluster(count):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


def refusal(scheduler=None, jobs=-1):
    with pytest.raises(InputError) as caught, workers(scheduler, jobs):
        pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.fixture(scope="module")
def serial():
    with workers(jobs=1):
        assert not runs_in_other_processes()
        return all_five()


def test_two_processes_give_the_serial_results(serial):
    with workers(jobs=2):
        assert runs_in_other_processes()
        assert all_five() == serial


def test_a_dask_cluster_gives_the_serial_results(serial):
    with local_cluster(2) as cluster, workers(cluster.scheduler_address):
        assert runs_in_other_processes()
        earlier_tasks = cluster.scheduler.n_tasks
        assert all_five() == serial
        assert cluster.scheduler.n_tasks > earlier_tasks
        # A backtest spreads vintages over the workers, and each fit then asks for workers too.
        assert Parallel()(delayed(all_five)() for _ in range(2)) == [serial, serial]


def test_a_cluster_without_workers(monkeypatch):
    monkeypatch.setattr(parallel, "WORKER_SECONDS", 0.2)
    with local_cluster(0) as cluster:
        assert "has no workers" in refusal(cluster.scheduler_address)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "No Dask scheduler answers" in refusal(f"127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.parametrize("address", ["nonsense://127.0.0.1:9", "127.0.0.1:port", "", "127.0.0.1"])
def test_a_malformed_address(address):
    pytest.importorskip("distributed")
    assert "not a scheduler address" in refusal(address)


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[dask]"' in refusal("tcp://127.0.0.1:9")


@pytest.mark.parametrize("jobs", [0, -2])
def test_an_impossible_number_of_jobs(jobs):
    assert "number of jobs" in refusal(jobs=jobs)
