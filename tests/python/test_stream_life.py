"""Streams: waiting, closing, views, threads and forks."""

import copy
import gc
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import aomatmul
from aomatmul import ClosedError, Stream, Timeout
from support import PATIENCE, in_child, noise, python, until

USES = [
    lambda s: s.read(),
    lambda s: s.write(np.ones(s.shape)),
    lambda s: s.wait(PATIENCE),
    lambda s: s.view(),
    lambda s: s.count,
    lambda s: s.post(1),
    lambda s: s.take(1, PATIENCE),
    lambda s: s.drain(1),
    lambda s: s.keywords(),
    lambda s: s.set_keyword("A", 1),
]


@pytest.fixture
def dm():
    with Stream.create("dm", (64, 64)) as stream:
        yield stream


def readers():
    return [it["reader"] for it in aomatmul.stream_info("dm")["semaphores"] if it["reader"]]


def test_waiting_gives_each_new_frame_once(dm):
    dm.write(noise(64, 64, seed=1))
    reader = Stream("dm")
    with pytest.raises(TimeoutError, match="no frame after number 1"):
        reader.wait(0.01)
    dm.write(noise(64, 64))
    pixels, count = reader.wait(0)
    assert count == 2 and np.array_equal(pixels, noise(64, 64))
    with pytest.raises(Timeout):
        reader.wait(0)
    assert reader.wait(0, after=1).cnt0 == 2
    with pytest.raises(ValueError, match="timeout"):
        reader.wait(float("nan"))


def test_a_frame_wakes_every_waiting_thread(dm):
    with ThreadPoolExecutor(3) as pool:
        waits = [pool.submit(dm.wait, PATIENCE, after=0) for _ in range(3)]
        until(readers)
        dm.write(noise(64, 64))
        assert [it.result().cnt0 for it in waits] == [1, 1, 1]


def test_a_reader_without_a_semaphore_polls():
    first, second = Stream.create("dm", 1, semaphores=1), Stream("dm")
    for stream in (first, second):
        with pytest.raises(Timeout):
            stream.wait(0.01)
    threading.Timer(0.1, first.write, [[7]]).start()
    assert second.wait(PATIENCE).pixels.item() == 7


def test_closing_ends_a_wait_and_gives_back_the_semaphore(dm):
    def wait():
        with pytest.raises(ClosedError):
            dm.wait()

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(wait)
        until(lambda: readers() == [os.getpid()])
        dm.close()
        waiting.result()
    assert not readers()


@pytest.mark.parametrize("wait", [lambda s: s.wait(), lambda s: s.take(1)])
def test_ctrl_c_ends_a_wait_and_leaves_the_stream_usable(dm, wait):
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        wait(dm)
    dm.write(noise(64, 64))
    assert dm.wait(PATIENCE).cnt0 == 1


def test_tracebacks_that_are_kept_do_not_keep_the_semaphore(dm):
    with pytest.raises(KeyboardInterrupt) as interrupted:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        dm.wait()
    with pytest.raises(Timeout) as timed_out:
        dm.wait(0.01)
    with pytest.raises(aomatmul.Error) as refused:
        dm.set_keyword("A", 1)
    assert readers() == [os.getpid()]
    dm.close()
    assert not readers() and interrupted.tb and timed_out.tb and refused.tb


def test_semaphores(dm):
    for _ in range(3):
        dm.post(2)
    dm.take(2, 0)
    assert dm.drain(2) == 2
    with pytest.raises(Timeout):
        dm.take(2, 0.01)
    for index in (-1, 10, 2**32 + 2):
        with pytest.raises(ValueError, match="from 0 to 9"):
            dm.post(index)


@pytest.mark.parametrize("use", USES)
def test_a_closed_stream_is_an_error(dm, use):
    dm.close()
    with pytest.raises(ClosedError, match='stream "dm" is closed'):
        use(dm)


@pytest.mark.parametrize("use", USES)
def test_a_replaced_stream_is_an_error(dm, use):
    successor = Stream.create("dm", 2, replace=True)
    with pytest.raises(aomatmul.Error, match='stream "dm" was replaced'):
        use(dm)
    assert successor.count == 0


def test_a_view_is_live_and_outlives_its_stream(dm, tmp_path):
    def is_mapped():
        return str(tmp_path) in Path("/proc/self/maps").read_text()

    row = dm.view()[3]
    dm.write(noise(64, 64))
    dm.close()
    aomatmul.remove_stream("dm")
    gc.collect()
    assert is_mapped() and np.array_equal(row, noise(64, 64)[3])
    with pytest.raises(ValueError, match="read-only"):
        row[0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        row.base.flags.writeable = True
    del row
    assert not is_mapped()


def test_a_stream_takes_its_own_view_transposed(dm):
    dm.write(noise(64, 64))
    dm.write(dm.view().T)
    assert np.array_equal(dm.read(), noise(64, 64).T)


def test_truncation_is_no_crash():
    said = python("""
import os, aomatmul
dm = aomatmul.Stream.create("dm", (64, 64))
view = dm.view()
os.truncate("dm.im.shm", 0)
print(view.sum())
try:
    dm.write(view)
except aomatmul.Error as error:
    print(error)
""")
    assert said.startswith("0.0\n") and "truncated" in said


def test_threads_that_share_a_stream_see_whole_frames(dm):
    def write(value):
        counts = []
        for _ in range(200):
            counts.append(dm.write(np.full(dm.shape, value)))
            time.sleep(0)
        return counts

    def read():
        return [np.ptp(dm.read(PATIENCE)) for _ in range(200)]

    with ThreadPoolExecutor(4) as pool:
        writes, reads = [pool.submit(write, n) for n in (1, 2)], [pool.submit(read) for _ in "ab"]
        assert sorted(writes[0].result() + writes[1].result()) == list(range(1, 401))
        assert not any(reads[0].result() + reads[1].result())


def test_a_forked_child_must_open_its_own(dm):
    with pytest.raises(Timeout):
        dm.wait(0.01)

    def child():
        for use in USES:
            with pytest.raises(ClosedError, match="forked"):
                use(dm)
        dm.close()
        Stream("dm").write(noise(64, 64))

    in_child(child)
    assert readers() == [os.getpid()]
    assert np.array_equal(dm.wait(0).pixels, noise(64, 64))


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.deepcopy])
def test_a_pointer_is_never_duplicated(dm, duplicate):
    with pytest.raises(TypeError, match="cannot be copied"):
        duplicate(dm)
