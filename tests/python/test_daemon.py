"""The private daemon: its configuration, and that it leaves nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import aomatmul
from aomatmul import ClosedError, PrivateDaemon
from support import (
    SENSOR,
    answer,
    assert_close,
    in_child,
    is_running,
    noise,
    product,
    small_daemon,
    until,
)

LOOP = {"name": "ho", "input": "wfs", "output": "dm", "matrix": np.ones((2, 3)), "wait": "block"}
SCRIPT = """
import os, sys, numpy, aomatmul
loop = {"name": "ho", "input": "wfs", "output": "dm", "matrix": numpy.ones((2, 3))}
daemon = aomatmul.PrivateDaemon(loop, streams={"wfs": [0.0] * 3}, parent=".")
if sys.argv[1] == "fork" and os.fork() == 0:
    sys.stdin.read()
    sys.exit()
print(daemon.pid, flush=True)
sys.stdin.read()
"""


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def test_keys_of_every_kind_reach_the_daemon(disguise):
    matrix, frame = noise(12, *SENSOR, seed=1), noise(*SENSOR)
    np.save("reference.npy", 2 * frame)
    keys = {
        "matrix": np.asanyarray(disguise(matrix)),
        "reference": Path("reference.npy"),
        "alpha": np.float64(-1 / 3),
        "clip": {"min": -(2**40)},
        "clip.max": 1,
        "mode_norm": False,
        "dark": None,
        "devices": ("cpu", "cpu"),
        "weights": [1, 2.0],
    }
    with small_daemon(**keys) as daemon:
        assert_close(answer(daemon, frame), np.minimum(product(matrix, frame) / 3, 1))
        assert [it["rows"] for it in daemon.status("ho")["partitions"]] == [4, 8]


def test_two_are_apart_and_leave_nothing(tmp_path):
    odd = tmp_path / 'a "é\\'
    odd.mkdir()
    with PrivateDaemon(LOOP, parent=odd) as first, small_daemon() as second:
        assert first.status("ho")["state"] == "waiting"
        assert second.status("ho")["state"] == "closed"
        wfs = first.create_stream("wfs", np.zeros(3, "u2"))
        first.create_stream("dm", np.zeros(2, "f4"))
        until(lambda: first.status("ho")["state"] == "closed")
        assert answer(first, [1, 2, 3]).tolist() == [6, 6]
        assert os.listdir(tmp_path) == [odd.name]
    for daemon in (first, second):
        assert not is_running(daemon.pid) and not daemon.directory.exists()
    assert "is ready" in first.log()
    for use in (first.status, wfs.read, lambda: first.stream("wfs"), first.prometheus):
        with pytest.raises(ClosedError):
            use()
    first.close()


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"alpah": 1}, "alpah"),
        ({"matrix": np.full((2, 3), np.nan)}, "NaN"),
        ({"matrix": np.ones((2, 3), complex)}, "complex"),
        ({"matrix": np.ones((2, 4))}, "does not fit"),
        ({"a; b": 1}, "not a key"),
    ],
)
def test_a_failed_start_is_explained_and_leaves_nothing(keys, reason, tmp_path):
    streams = {"wfs": np.zeros(3, "f4"), "dm": np.zeros(2, "f4")}
    with pytest.raises(aomatmul.Error, match=reason):
        PrivateDaemon(LOOP | keys, streams=streams, parent=tmp_path)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("how", "end"),
    [
        ("plain", lambda script: script.stdin.close()),
        ("plain", lambda script: script.kill()),
        ("plain", lambda script: os.killpg(script.pid, signal.SIGKILL)),
        ("plain", lambda script: os.killpg(script.pid, signal.SIGINT)),
        ("fork", lambda script: script.kill()),
    ],
)
def test_nothing_outlives_the_script(how, end, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", SCRIPT, how], **pipes) as script:
        daemon = int(script.stdout.readline())
        keeper = parent_of(daemon)
        assert os.listdir(tmp_path)
        end(script)
        until(lambda: not is_running(keeper))
        assert not is_running(daemon) and not os.listdir(tmp_path)


@pytest.mark.parametrize("victim", [lambda pid: pid, parent_of])
def test_nothing_is_left_when_the_daemon_or_its_keeper_is_killed(victim):
    with small_daemon() as daemon:
        os.kill(victim(daemon.pid), signal.SIGKILL)
        until(lambda: not is_running(daemon.pid))
        with pytest.raises(aomatmul.Error, match="aomatmuld"):
            daemon.status()
    assert not daemon.directory.exists()


def test_one_that_is_dropped_is_stopped():
    pid = small_daemon().pid
    assert not is_running(pid)


def test_a_forked_child_does_not_stop_it(daemon):
    in_child(daemon.close)
    assert daemon.status("ho")["state"] == "closed"
