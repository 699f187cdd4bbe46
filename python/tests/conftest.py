import os
import subprocess
import sys
from pathlib import Path

import dask
import matplotlib
import psutil
import pytest
import rioxarray
from distributed import Client, LocalCluster

import landca

matplotlib.use("Agg")
SHARED = Path(__file__).parents[3] / "shared"


def program(*arguments, status=0):
    """The output of the `landca` command."""
    done = subprocess.run(
        [sys.executable, "-m", "landca", *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def raster(path, **options):
    return rioxarray.open_rasterio(path, **options).squeeze("band", drop=True).load()


def killer(client):
    """A progress function that kills a busy worker, once, and the list of the processes it killed."""
    processes, killed = client.run(os.getpid), []

    def kill(*_):
        busy = [address for address, tasks in client.processing().items() if tasks]
        if busy and not killed:
            killed.append(processes[busy[0]])
            psutil.Process(killed[0]).kill()

    return kill, killed


def shared(name):
    if not SHARED.is_dir():
        pytest.skip("there is no ../shared, which holds the real cities")
    return SHARED / name


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of the demo city, with the program's own validation by `logistic`."""
    folder = tmp_path_factory.mktemp("demo")
    program("demo", "--model", "logistic", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def opened(demo):
    return landca.Study.open(demo)


@pytest.fixture(scope="session")
def maps(demo, opened):
    return {year: raster(next(demo.glob(f"*{year}.tif"))) for year in (2000, 2010, 2020)}


@pytest.fixture(scope="session")
def legend(opened):
    code = {name: code for code, name in opened.classes.items()}
    return {"classes": opened.classes, "urban": [code["urban"]], "water": [code["water"]]}


@pytest.fixture(scope="session")
def study(maps, legend):
    return landca.Study(maps, **legend)


@pytest.fixture(scope="session")
def validation(study):
    return study.validate(2010, 2020, "logistic")


@pytest.fixture(scope="session")
def cluster():
    # A cluster would otherwise give up on a worker that happens to be restarting 15 seconds after a death.
    dask.config.set(
        {"distributed.deploy.lost-worker-timeout": "1h", "distributed.scheduler.allowed-failures": 1}
    )
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, memory_limit="2GB") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2, timeout=60)
    return cluster
