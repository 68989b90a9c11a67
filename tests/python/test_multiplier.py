"""The in-process product, against NumPy in float64."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import aomatmul
from aomatmul import ClosedError, InvalidError, Multiplier
from support import assert_close, in_child, noise, product, until

A, X = noise(37, 53), noise(53)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"isa": "portable"},
        {"engine": "blas", "layout": "columns"},
        {"devices": ["cpu"] * 3, "split": "columns", "weights": [1, 2, 3]},
        {"devices": ["cpu"] * 2, "split": "rows", "wait": "spin"},
    ],
)
def test_the_product_is_numpys(options):
    with Multiplier(A, **options) as multiply:
        assert multiply(X).dtype == np.float32
        assert_close(multiply(X), product(A, X))
        assert multiply.storage_error == 0


def test_neon_is_for_arm_alone():
    if platform.machine() == "aarch64":
        assert_close(Multiplier(A, isa="neon")(X), product(A, X))
    else:
        with pytest.raises(aomatmul.Error, match="this processor has no neon"):
            Multiplier(A, isa="neon")


def test_two_on_one_gpu():
    if aomatmul.gpu_count() == 0:
        pytest.skip("there is no GPU")
    with Multiplier(A, devices="cuda:0") as first, Multiplier(-A, devices="cuda:0") as second:
        assert_close(first(X), product(A, X))
        assert_close(second(X), product(-A, X))


def test_float16_reports_its_error():
    multiply = Multiplier(A, precision="f16")
    assert 1e-5 < multiply.storage_error < 1e-3
    assert_close(multiply(X), product(A, X), 2e-3)


def test_a_square_matrix_is_never_turned(disguise):
    square, x = noise(16, 16), noise(16)
    assert_close(Multiplier(disguise(square))(disguise(x)), product(square, x))
    turned = Multiplier(disguise(square), orientation="inputs-first")
    assert_close(turned(x), product(square.T, x))


def test_cubes_have_a_grid_on_one_side(disguise):
    cube, frame = noise(5, 6, 8), noise(6, 8)
    multiply = Multiplier(disguise(cube))
    assert (multiply.input_shape, multiply.output_shape) == ((6, 8), (5,))
    assert_close(multiply(disguise(frame)), product(cube, frame))
    with pytest.raises(InvalidError, match="transposed"):
        multiply(frame.T)
    multiply.load(cube, orientation="inputs-first")
    assert_close(multiply(noise(5)), np.tensordot(noise(5).astype(float), cube, 1))


def test_doubtful_arrays_are_refused_and_change_nothing(spoiler):
    (spoil, reason), multiply = spoiler, Multiplier(A)
    for attempt in (lambda: multiply(spoil(X)), lambda: multiply.load(spoil(A))):
        with pytest.raises(InvalidError, match=reason):
            attempt()
    assert_close(multiply(X), product(A, X))


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda: Multiplier(A)(X[1:]), "shape"),
        (lambda: Multiplier(A)(X * np.float64(1e39)), "cannot hold"),
        (lambda: Multiplier(A * 1e30)(X * 1e30), "overflowed"),
        (lambda: Multiplier(X), "axes"),
        (lambda: Multiplier(A, orientation="auto"), "outputs-first or inputs-first"),
        (lambda: Multiplier(A, engine="fast"), "simd, blas"),
        (lambda: Multiplier(A, devices=[]), "at least one"),
        (lambda: Multiplier(A, devices="abacus"), "abacus"),
        (lambda: Multiplier(A, weights=[1, 2]), "one weight"),
    ],
)
def test_mistakes_are_explained(attempt, reason):
    with pytest.raises(aomatmul.Error, match=reason):
        attempt()


def test_the_matrix_is_copied_and_numpy_keeps_its_subnormals():
    matrix = A.copy()
    multiply = Multiplier(matrix)
    matrix[:] = 0
    assert_close(multiply(X), product(A, X))
    assert (np.float32(1e-37) / np.float32(1000)).view(np.uint32) != 0


def test_threads_multiply_through_swaps_and_a_close():
    multiply, other, done = Multiplier(A, devices=["cpu", "cpu"]), noise(20, 53), [0, 0, 0]

    def work(index):
        x = noise(53, seed=index)
        with pytest.raises(ClosedError):
            while True:
                y = multiply(x)
                assert_close(y, product(A if len(y) == len(A) else other, x))
                done[index] += 1

    with ThreadPoolExecutor(3) as pool, multiply:
        workers = [pool.submit(work, index) for index in range(3)]
        for _ in range(50):
            multiply.load(other)
            multiply.load(A)
        until(lambda: min(done) > 50)
    for worker in workers:
        worker.result()


def test_closing_ends_its_threads():
    before = set(os.listdir("/proc/self/task"))
    with Multiplier(A, devices=["cpu"] * 3):
        started = set(os.listdir("/proc/self/task")) - before
        assert len(started) == 2
    until(lambda: not started & set(os.listdir("/proc/self/task")))


def test_a_forked_child_must_make_its_own():
    multiply = Multiplier(A, devices=["cpu", "cpu"])

    def child():
        with pytest.raises(ClosedError, match="forked"):
            multiply(X)
        multiply.close()
        assert_close(Multiplier(A, devices=["cpu", "cpu"])(X), product(A, X))

    in_child(child)
    assert_close(multiply(X), product(A, X))
