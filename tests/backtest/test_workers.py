import joblib
import pytest

from harness._util.errors import HarnessError, InputError
from harness.fitting import schedule
from tests.backtest.simulated import run
from tests.backtest.test_resume import assert_same

METHODS = ["arma", "similarity", "kernel", "analogue"]


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


@pytest.fixture(params=["processes", "cluster"])
def elsewhere(request, monkeypatch):
    if request.param == "cluster":
        return {"scheduler": request.getfixturevalue("cluster").scheduler_address}
    monkeypatch.setattr(schedule, "WORTH_WORKERS_SECONDS", 0)
    return {"jobs": 2}


def test_workers_give_the_same_tables(data, elsewhere, tmp_path, monkeypatch):
    alone = run(data, METHODS, jobs=1)
    fitted_here, real = [], schedule.fit_all
    monkeypatch.setattr(schedule, "fit_all", lambda task: fitted_here.append(task) or real(task))
    assert_same(run(data, METHODS, out=tmp_path, **elsewhere), alone)
    assert len(fitted_here) == (0 if "scheduler" in elsewhere else 2)
    assert run(data, METHODS, out=tmp_path, **elsewhere).reused == 28


def test_a_damaged_file_stops_the_workers_with_its_name(own_data, elsewhere):
    (own_data / "fred-md" / "2000-11.csv").write_text("<html>", encoding="utf-8")
    with pytest.raises(InputError, match=r"2000-11\.csv"):
        run(own_data, last="2000-12", **elsewhere)


def test_workers_with_other_code_are_refused(data, elsewhere, monkeypatch):
    monkeypatch.setattr(schedule, "source_hash", lambda name: "another version")
    with pytest.raises(HarnessError, match="other code"):
        run(data, **elsewhere)


def test_a_small_job_starts_no_workers(data, monkeypatch):
    monkeypatch.delattr(joblib.Parallel, "__call__")
    assert run(data, jobs=2).scores["n"].tolist() == [7, 7]
