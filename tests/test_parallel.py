"""Local workers and a real Dask cluster on loopback give the results of a plain run."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from helpers import city_of, demand, trips
from threadpoolctl import threadpool_limits

import railnb
from railnb.parallel import in_threads

CITY = city_of(demand(series=60))


def results():
    rides = railnb.load(trips(pd.date_range("2024-03-04", periods=10), 40))
    return (
        railnb.backtest(CITY, "arma-rbf", "2024-03-20", horizon=2).to_frame(),
        railnb.backtest(CITY, "pooled", "2024-03-23", train_from="2024-03-18").to_frame(),
        railnb.destinations(rides, "patterns", "2024-03-10").to_frame(),
    )


@pytest.fixture(scope="module")
def plain():
    return results()


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(a, b)


def test_local_workers(plain):
    with railnb.workers(jobs=2):
        assert_same(results(), plain)


@dataclass
class Cluster:
    address: str
    workers: list


@pytest.fixture
def cluster(tmp_path):
    def start(role, *arguments):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{role}",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += [
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            tmp_path / "s.json",
            *arguments,
        ]
        return subprocess.Popen(
            command,
            stderr=subprocess.DEVNULL,
            cwd=tmp_path,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
        )

    processes = [start("scheduler", "--port", "0")]
    processes += [
        start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
        for _ in range(2)
    ]
    try:
        with Client(scheduler_file=tmp_path / "s.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield (
                Cluster(json.loads((tmp_path / "s.json").read_text())["address"], processes[1:]),
                client,
            )
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_even_when_a_worker_is_killed_midway(cluster, plain):
    (cluster, client), killed = cluster, threading.Event()

    def kill_once_both_are_working():
        for _ in range(3000):
            if all(client.processing().values()):
                cluster.workers[0].kill()
                return killed.set()
            time.sleep(0.01)
        return None

    with railnb.workers(scheduler=cluster.address):
        assert_same(results(), plain)
        assert np.all(
            [
                n > 0
                for n in client.run(lambda dask_worker: dask_worker.state.executed_count).values()
            ]
        )
        (killer := threading.Thread(target=kill_once_both_are_working)).start()
        assert_same(results(), plain)
        killer.join()
    assert killed.is_set()


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr("railnb.parallel.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with (
            pytest.raises(railnb.InputError, match="No Dask scheduler answered"),
            railnb.workers(scheduler=address),
        ):
            pass


def test_threads_follow_the_number_of_jobs():
    both_there = threading.Barrier(2, timeout=10)
    with railnb.workers(jobs=2):
        assert sorted(in_threads(both_there.wait, [(), ()])) == [0, 1]
    with railnb.workers(jobs=1):
        assert in_threads(threading.get_ident, [(), ()]) == [threading.get_ident()] * 2


def test_outside_workers_threads_follow_numpys_limit():
    both_there = threading.Barrier(2, timeout=10)
    with threadpool_limits(2):
        assert sorted(in_threads(both_there.wait, [(), ()])) == [0, 1]
    with threadpool_limits(1):
        assert in_threads(threading.get_ident, [(), ()]) == [threading.get_ident()] * 2
