"""The commands, on a real daemon."""

import os
import pty
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import aomatmul
from aomatmul import Control, InvalidError
from support import (
    PATIENCE,
    SENSOR,
    answer,
    assert_close,
    camera,
    in_child,
    noise,
    product,
    small_daemon,
    until,
)

FIRST, OTHER, FRAME = noise(12, *SENSOR), noise(12, *SENSOR, seed=1), noise(*SENSOR)
RESPONSE = noise(12, *SENSOR, seed=2)


def sees(command):
    return FRAME + np.tensordot(command, RESPONSE, 1)


@pytest.fixture
def bench():
    with small_daemon(filter={"gain": 0.5}) as daemon, camera(daemon, sees):
        yield daemon


def test_every_command_and_option_of_ctl_has_a_counterpart():
    usage = aomatmul.run("aomatmul-ctl", "--help")
    commands = dict(re.findall(r"^  ([a-z][a-z-]*)(.*)$", usage, re.M))
    actions = re.findall(r"^  stream (\w+)", usage, re.M)
    del commands["stream"]
    assert len(commands) > 15
    for name, synopsis in commands.items():
        function = aomatmul.doctor if name == "doctor" else getattr(Control, name.replace("-", "_"))
        for option in re.findall(r"--(\w+)", synopsis):
            assert option in function.__annotations__ or hasattr(Control, option), (name, option)
    counterparts = {
        "list": aomatmul.list_streams,
        "info": aomatmul.stream_info,
        "read": aomatmul.Stream.read,
        "write": aomatmul.Stream.write,
        "remove": aomatmul.remove_stream,
    }
    assert actions == list(counterparts)


def test_the_views_of_the_status(daemon, monkeypatch):
    monkeypatch.setenv("AOMATMUL_SOCKET", str(daemon.socket))
    answer(daemon, FRAME)
    assert Control().status()["pid"] == daemon.pid
    assert daemon.status("ho")["matrix"]["columns"] == 48
    assert 'loop="ho"' in daemon.prometheus("ho")


def test_top_runs_until_q(daemon):
    ours, theirs = pty.openpty()
    script = f"import aomatmul; aomatmul.Control({str(daemon.socket)!r}).top('ho')"
    environment = os.environ | {"TERM": "xterm"}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment) as top:
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal:
            shown = b""
            while b"closed" not in shown:
                shown += terminal.read(4096)
            terminal.write(b"q")
            assert top.wait(PATIENCE) == 0


def test_doctor_reads_the_root_that_it_is_given(tmp_path):
    (tmp_path / "proc/sys/kernel").mkdir(parents=True)
    (tmp_path / "sys").mkdir()
    (tmp_path / "proc/sys/kernel/sched_rt_runtime_us").write_text("950000\n")
    assert "sched_rt_runtime_us" in str(aomatmul.doctor(tmp_path))


def test_the_layout_in_memory_makes_no_difference(daemon, disguise):
    reference, offset = noise(*SENSOR, seed=3), noise(3, 4)
    daemon.load_matrix("ho", disguise(OTHER))
    daemon.load_reference("ho", disguise(reference))
    daemon.load("ho", {"offset": disguise(offset)})
    assert_close(answer(daemon, FRAME), product(OTHER, FRAME - reference) + offset.ravel())


def test_a_doubtful_array_changes_nothing(daemon, spoiler):
    spoil, reason = spoiler
    with pytest.raises(InvalidError, match=reason):
        daemon.set("ho", {"alpha": 2, "matrix": spoil(OTHER)})
    assert_close(answer(daemon, FRAME), product(FIRST, FRAME))


def test_a_square_matrix_needs_its_orientation(daemon):
    square, projection = noise(48, 48), noise(12, 48)
    change = {"matrix": np.asfortranarray(square), "projection": projection}
    with pytest.raises(InvalidError, match="orientation"):
        daemon.set("ho", change)
    for way, truth in (("outputs-first", square), ("inputs-first", square.T)):
        daemon.set("ho", change, orientation=way)
        assert_close(answer(daemon, FRAME), product(projection, product(truth, FRAME)))


@pytest.mark.parametrize(
    ("key", "setting"), [("matrix", "orientation"), ("projection", "projection_orientation")]
)
def test_the_loops_setting_never_turns_a_square_matrix(key, setting):
    modes = 48 if key == "matrix" else 12
    first, second = noise(modes, 48), noise(12, modes)
    arrays = {"matrix": first, "projection": second}
    with small_daemon(**arrays | {setting: "inputs-first"}) as daemon:
        with pytest.raises(InvalidError, match=f"square, so give `{setting}`"):
            daemon.load("ho", {key: arrays[key]})
        daemon.load("ho", {key: arrays[key], setting: "outputs-first"})
        assert_close(answer(daemon, FRAME), product(second, product(first, FRAME)))


@pytest.mark.parametrize(
    "load",
    [
        lambda it: it.load_reference("ho", None),
        lambda it: it.load_matrix("ho", None),
        lambda it: it.load("ho", {"alpha": 2, "clip": {"max": None}}),
    ],
)
def test_loading_nothing_removes_nothing(load):
    with small_daemon(reference=2 * FRAME, clip={"max": 1}) as daemon:
        with pytest.raises(InvalidError, match="nothing to load"):
            load(daemon)
        assert_close(answer(daemon, FRAME), np.minimum(product(FIRST, -FRAME), 1))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"matrix": OTHER.transpose(0, 2, 1)}, "transposed"),
        ({"matrix": OTHER.astype(float) * 1e39}, "cannot hold"),
        ({"reference": FRAME.T}, "transposed"),
        ({"reference": FRAME[1:]}, "does not fit"),
        ({"matrix": Path("cm.fits")}, "load_array"),
        ({"alpha": np.nan}, "finite"),
        ({"alpha": np.ma.masked}, "masked"),
        ({"alpha": 1j}, "complex"),
        ({"alpah": 1}, "alpha"),
        ({"clip": {"min": 0}, "clip.min": 1}, "twice"),
    ],
)
def test_a_refused_change_is_explained(daemon, change, reason):
    with pytest.raises(InvalidError, match=reason):
        daemon.set("ho", change)
    assert daemon.status("ho")["overrides"] == []


def test_absent_daemons_and_loops_are_named(daemon):
    with pytest.raises(aomatmul.NotFoundError, match=r"cannot reach aomatmuld at .*none\.sock"):
        Control().status()
    with pytest.raises(aomatmul.Error, match='"lo"'):
        daemon.zero("lo")


def test_changes_are_made_and_undone(daemon):
    truth = product(FIRST, FRAME)
    daemon.set("ho", {"alpha": np.float32(2), "clip": {"max": np.int64(1)}})
    assert_close(answer(daemon, FRAME), np.minimum(2 * truth, 1))
    daemon.set("ho", {"clip": None})
    assert_close(answer(daemon, FRAME), 2 * truth)
    daemon.rollback("ho")
    assert_close(answer(daemon, FRAME), np.minimum(2 * truth, 1))
    daemon.reset("ho", "alpha")
    assert_close(answer(daemon, FRAME), np.minimum(truth, 1))
    daemon.reset("ho")
    text = daemon.configuration.read_text()
    daemon.configuration.write_text(text.replace("name =", "alpha = 3; name ="))
    daemon.reload()
    assert_close(answer(daemon, FRAME), 3 * truth)


def test_opening_closing_and_zeroing(daemon):
    assert daemon.open_loop("ho")["state"] == "open"
    assert not answer(daemon, FRAME).any()
    daemon.close_loop("ho", frames=np.int32(1))
    for frame in (FRAME, 2 * FRAME):
        assert_close(answer(daemon, frame), product(FIRST, FRAME))
    daemon.zero("ho")
    assert not daemon.stream("dm").read().any()


@pytest.mark.parametrize("method", ["push-pull", "hadamard"])
def test_calibrating(bench, method):
    bench.take_reference("ho", 3, timeout=PATIENCE)
    assert bench.measure_delay("ho", 0.5, frames=4, repeats=2)["delay_frames"] == pytest.approx(1)
    steps = []
    response = bench.measure_response(
        "ho", 0.5, method=method, frames=1, timeout=PATIENCE, progress=lambda *it: steps.append(it)
    )
    assert_close(response.matrix, RESPONSE.astype(float))
    assert (response.method, response.amplitude, response.frames) == (method, 0.5, 1)
    assert steps and all(done <= total for done, total in steps)
    assert np.abs(bench.record("ho", 1, timeout=PATIENCE).frames["modes"]).max() < 1e-4


def test_square_modes_are_never_turned(bench):
    modes = noise(12, 12)
    for way, given in (("modes-first", modes), ("actuators-first", modes.T)):
        response = bench.measure_response("ho", 0.5, modes=given, orientation=way, frames=1)
        assert_close(response.matrix, np.tensordot(modes.astype(float), RESPONSE, 1))


def test_a_recording_has_what_the_loop_did(bench):
    bench.set("ho", {"matrix": aomatmul.invert(RESPONSE).matrix, "filter.gain": 0.001})
    bench.close_loop("ho")
    recording = bench.record("ho", 400, timeout=PATIENCE)  # more than a pipe holds
    frames = recording.frames
    assert len(frames) == 400 and recording.ended is None
    assert (frames["outcome"] == aomatmul.Outcome.PUBLISHED).all()
    assert (frames["generation"] == 2).all() and (np.diff(frames["events"][:, 0]) > 0).all()
    assert np.array_equal(np.diff(frames["frame"]), 1 + frames["lost"][1:])
    inverse = np.linalg.pinv(RESPONSE.reshape(12, 48).astype(float))
    assert_close(frames["modes"], frames["sensor"].reshape(400, 48) @ inverse, 1e-4)
    assert_close(frames["command"], frames["state"].reshape(400, 3, 4))


@pytest.mark.parametrize("kind", [KeyboardInterrupt, aomatmul.Error])
def test_a_recording_that_is_cut_short_keeps_its_frames(daemon, kind):
    enough = threading.Event()

    def film():
        with daemon.stream("wfs") as wfs:
            while not enough.wait(0.001):
                wfs.write(FRAME)
        os.kill(*blow)

    blow = (daemon.pid, signal.SIGKILL) if kind is aomatmul.Error else (os.getpid(), signal.SIGINT)
    with pytest.raises(kind) as failure:
        threading.Thread(target=film).start()
        daemon.record(
            "ho", 10**6, timeout=PATIENCE, progress=lambda done, _: done >= 50 and enough.set()
        )
    recording = failure.value.recording
    published = recording.frames[recording.frames["outcome"] == aomatmul.Outcome.PUBLISHED]
    assert len(recording.frames) >= 50 and recording.ended
    assert_close(published["command"][-1].ravel(), product(FIRST, FRAME))


def test_a_dead_camera_is_a_timeout(daemon):
    descriptors = len(os.listdir("/proc/self/fd"))
    for command in (daemon.take_reference, daemon.record):
        with pytest.raises(aomatmul.Timeout, match="frame"):
            command("ho", 5, timeout=0.05)
    assert len(os.listdir("/proc/self/fd")) <= descriptors


def test_ctrl_c_ends_a_measurement_and_puts_the_mirror_back(bench):
    dm = bench.stream("dm")

    def interrupt_once_poked():
        while not dm.wait(PATIENCE).pixels.any():
            pass
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt_once_poked).start()
        bench.measure_response("ho", 0.5, frames=10**9)
    until(lambda: not dm.read().any())
    assert bench.close_loop("ho")["state"] == "closed"


def test_ctrl_c_ends_a_command_to_a_frozen_daemon(daemon, monkeypatch):
    monkeypatch.setattr(aomatmul._errand, "GRACE", 0.1)
    os.kill(daemon.pid, signal.SIGSTOP)
    until(lambda: ") T " in Path(f"/proc/{daemon.pid}/stat").read_text())
    with pytest.raises(KeyboardInterrupt, match="may still carry out `close-loop`"):
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        daemon.close_loop("ho")
    os.kill(daemon.pid, signal.SIGCONT)
    assert daemon.status("ho")["state"] == "closed"


def test_threads_and_forks_share_a_control(daemon):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: daemon.load_matrix("ho", OTHER * n), range(1, 21)))
    in_child(lambda: daemon.load_matrix("ho", -OTHER))
    assert daemon.status("ho")["matrix"]["generation"] == 22
    assert_close(answer(daemon, FRAME), product(-OTHER, FRAME))
