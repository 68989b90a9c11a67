"""Inversion, against NumPy in float64."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import aomatmul
from aomatmul import InvalidError, Mirror, invert
from support import assert_close, in_child, noise

CUBE = noise(12, 6, 8)
R = CUBE.reshape(12, 48).T.astype(np.float64)


def flat(inversion):
    return inversion.matrix.reshape(len(inversion.matrix), -1)


@pytest.mark.parametrize("method", [None, "cholesky", "svd", "cg"])
def test_each_method_gives_the_pseudo_inverse(method):
    result = invert(CUBE, method=method)
    assert result.matrix.shape == CUBE.shape and result.modal is None
    assert_close(flat(result), np.linalg.pinv(R))
    assert_close(result.singular_values, np.linalg.svd(R, compute_uv=False))
    assert (result.rank, result.actuators, result.dead) == (12, (12,), ())
    assert result.condition == pytest.approx(np.linalg.cond(R))
    assert (result.iterations > 0) == (method == "cg")


@pytest.mark.parametrize("method", ["cholesky", "svd", "cg"])
def test_a_gpu_gives_it_too(method):
    if aomatmul.gpu_count() == 0:
        pytest.skip("there is no GPU")
    assert_close(flat(invert(CUBE, method=method, devices="cuda:0")), np.linalg.pinv(R))


def test_a_square_response_is_never_turned(disguise):
    square = noise(9, 9)
    truth = np.linalg.inv(square.astype(float))
    assert_close(invert(Mirror(disguise(square), orientation="slopes-first")).matrix, truth)
    assert_close(invert(Mirror(disguise(square), orientation="actuators-first")).matrix, truth.T)


def test_truncation_and_the_modal_pair():
    u, s, vt = np.linalg.svd(R, full_matrices=False)
    truth = (vt[:5].T / s[:5]) @ u[:, :5].T
    result = invert(CUBE, modes=5, pair=True)
    assert_close(flat(result), truth)
    assert_close(result.projection @ result.modal.reshape(5, 48), truth)
    assert invert(CUBE, threshold=(s[4] + s[5]) / 2 / s[0]).kept == 5


def test_noise_prior_and_lambda():
    variances = 1 + noise(6, 8).astype(float) ** 2
    weighted = R.T / variances.ravel()
    normal = weighted @ R
    ridge = 0.3 + 0.01 * np.linalg.eigvalsh(normal)[-1]
    result = invert(Mirror(CUBE, lambda_=0.01, prior=0.3), noise=variances)
    assert_close(flat(result), np.linalg.solve(normal + ridge * np.eye(12), weighted))


def test_masks_and_dead_actuators():
    seen, moved, cube = noise(6, 8) > -1, np.arange(12) != 3, CUBE.copy()
    cube[7] = 0
    result = invert(Mirror(cube, mask=moved), sensor_mask=seen)
    kept = (cube * seen).reshape(12, 48).T.astype(float) * moved
    assert_close(flat(result), np.linalg.pinv(kept))
    assert result.dead == (7,) and result.slopes_used == seen.sum()


def test_a_square_basis_is_never_turned():
    basis = noise(12, 12).astype(float)
    for way, given in (("actuators-first", basis), ("modes-first", basis.T)):
        mirror = Mirror(CUBE, basis=given, basis_orientation=way, poked="modes")
        assert_close(flat(invert(mirror)), basis @ np.linalg.pinv(R))


def test_two_mirrors_and_modes_to_leave_out():
    both = invert(CUBE[:5], Mirror(CUBE[5:]))
    assert both.actuators == (5, 7)
    assert_close(flat(both), np.linalg.pinv(R))
    for result in (invert(CUBE, filter=np.ones(12)), invert(Mirror(CUBE, avoid=np.ones(12)))):
        assert result.rank == 11 and np.abs(flat(result).sum(axis=0)).max() < 1e-6


def test_a_start_saves_iterations():
    cold = invert(CUBE, tolerance=1e-5)
    assert invert(CUBE, tolerance=1e-5, start=invert(CUBE).matrix).iterations < cold.iterations


def test_doubtful_arrays_are_refused(spoiler):
    spoil, reason = spoiler
    with pytest.raises(InvalidError, match=reason):
        invert(Mirror(spoil(CUBE)))


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda: invert(R), "which axis"),
        (lambda: invert(), "1 to 16"),
        (lambda: invert(*[CUBE] * 17), "1 to 16"),
        (lambda: invert(CUBE, CUBE), "singular"),
        (lambda: invert(CUBE, sensor_mask=np.ones((8, 6))), "transposed"),
        (lambda: invert(CUBE, method="cg", modes=3), "more than one method"),
        (lambda: invert(CUBE, modes=-1), "modes"),
        (lambda: invert(CUBE, modes=0), "modes"),
        (lambda: invert(CUBE, dead=0), "dead must be above 0"),
        (lambda: invert(CUBE, threshold=0), "threshold must be above 0"),
        (lambda: invert(CUBE, tolerance=0), "tolerance must be above 0"),
        (lambda: invert([R.T[:6], R.T[6:]]), "several mirrors or one"),
        (lambda: invert(CUBE, memory=1), "memory"),
        (lambda: invert(CUBE, devices="abacus"), "abacus"),
    ],
)
def test_mistakes_are_explained(attempt, reason):
    with pytest.raises(aomatmul.Error, match=reason):
        attempt()


def test_progress_comes_on_the_callers_thread_and_can_interrupt():
    def interrupt(stage, done, total):
        assert threading.current_thread() is threading.main_thread() and stage and done <= total
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        invert(noise(300, 30, 30), progress=interrupt)
    assert_close(flat(invert(CUBE)), np.linalg.pinv(R))


def test_threads_and_forks():
    def check(scale=1):
        assert_close(flat(invert(CUBE * scale)), np.linalg.pinv(R * scale))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(1, 9)))
    in_child(check)
