"""From measured responses to a control matrix; see docs/reconstructors.md."""

import threading
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _abi, arrays
from ._errand import Errand
from ._handle import Resource, per_process
from ._library import call, choice, integer, library, text
from .arrays import Array
from .control import MODES_ORIENTATION, ModesOrientation
from .errors import InvalidError

# A response is a matrix whose inputs are the actuators.
_RESPONSE_ORIENTATION = {
    "actuators-first": _abi.ORIENTATION["inputs-first"],
    "slopes-first": _abi.ORIENTATION["outputs-first"],
}

# A job sets OpenBLAS's number of threads for the whole process.
_turn = per_process(threading.Lock)


@dataclass(frozen=True)
class Mirror:
    """One mirror's response, and the options of `aomatmul-recon invert` that go with it.

    A cube is (actuators, ny, nx). A response of two axes needs its `orientation`.
    """

    response: ArrayLike
    _: KW_ONLY
    orientation: Literal["actuators-first", "slopes-first"] | None = None
    lambda_: float = 0.0
    prior: ArrayLike | None = None
    mask: ArrayLike | None = None
    basis: ArrayLike | None = None
    basis_orientation: ModesOrientation = "auto"
    poked: Literal["auto", "actuators", "modes"] = "auto"
    avoid: ArrayLike | None = None


@dataclass(frozen=True)
class Inversion:
    """`matrix` is float32 and outputs first, with all mirrors' `actuators` end to end. With `pair`
    it equals `projection` times `modal`. The other figures are those of aomatmul/invert.h."""

    matrix: Array
    modal: Array | None
    projection: Array | None
    singular_values: Array
    dead: tuple[int, ...]
    actuators: tuple[int, ...]
    slopes_used: int
    actuators_moved: int
    unknowns: int
    rank: int
    kept: int
    condition: float
    regularised_condition: float
    noise_propagation: float
    iterations: int
    residual: float


def _operand(name: str, value: ArrayLike | None, orientation: int = 0) -> _abi.aom_operand:
    if value is None:
        return _abi.aom_operand()
    return _abi.aom_operand(arrays.lend(arrays.plain(value, name), name), orientation, text(name))


def _share(name: str, value: float | None) -> float:
    if value is not None and not value > 0:
        raise InvalidError(f"{name} must be above 0, not {value}")
    return value or 0


def _describe(given: Mirror | ArrayLike, suffix: str) -> _abi.aom_invert_mirror:
    name = "response" + suffix
    if isinstance(given, list | tuple):
        raise InvalidError(
            f"{name}: a list could be several mirrors or one; give each mirror as an argument of "
            "its own, or the list in a Mirror"
        )
    mirror = given if isinstance(given, Mirror) else Mirror(given)
    response = arrays.plain(mirror.response, name)
    # The library would take the shorter axis for the actuators'.
    if mirror.orientation is None and response.ndim < 3:
        raise InvalidError(
            f"{name}: the shape {response.shape} does not tell which axis is the actuators'; give "
            'Mirror(response, orientation="actuators-first") or "slopes-first"'
        )
    way = choice("orientation", mirror.orientation or "actuators-first", _RESPONSE_ORIENTATION)
    basis_way = choice("basis_orientation", mirror.basis_orientation, MODES_ORIENTATION)
    return _abi.aom_invert_mirror(
        response=_operand(name, response, way),
        mask=_operand("mask" + suffix, mirror.mask),
        basis=_operand("basis" + suffix, mirror.basis, basis_way),
        poked=choice("poked", mirror.poked, _abi.POKED),
        avoid=_operand("avoid" + suffix, mirror.avoid),
        lambda_=mirror.lambda_,
        prior=_operand("prior" + suffix, mirror.prior),
    )


def _copy(result: _abi.aom_inversion, mirrors: int) -> Inversion:
    figures: dict[str, Any] = {it.name: getattr(result, it.name) for it in fields(Inversion)}
    for name, value in figures.items():
        if isinstance(value, _abi.aom_array):
            figures[name] = arrays.copy_of(value) if value.data else None
    figures["dead"] = tuple(result.dead[: result.dead_count])
    figures["actuators"] = tuple(result.actuators[:mirrors])
    return Inversion(**figures)


def invert(
    *mirrors: Mirror | ArrayLike,
    method: Literal["cholesky", "svd", "cg"] | None = None,
    modes: int | None = None,
    threshold: float | None = None,
    sensor_mask: ArrayLike | None = None,
    noise: ArrayLike | None = None,
    filter: ArrayLike | None = None,
    dead: float | None = None,
    start: ArrayLike | None = None,
    tolerance: float | None = None,
    iterations: int | None = None,
    pair: bool = False,
    devices: str = "cpu",
    threads: int | None = None,
    memory: int | None = None,
    progress: Callable[[str, int, int], object] | None = None,
) -> Inversion:
    """Solves for the control matrix of one mirror or several, each a Mirror or a bare response.

    The options are those of `aomatmul-recon invert`, except that `memory` is in bytes.
    `progress(stage, done, total)` is called on the caller's thread. Ctrl-C, or an exception from
    `progress`, ends the work after its present step.
    """
    implied = {"svd"} if modes is not None or threshold is not None else set()
    if start is not None or tolerance is not None or iterations is not None:
        implied.add("cg")
    methods = implied | {method} if method else implied
    if len(methods) > 1:
        raise InvalidError(
            f"the options ask for more than one method: {', '.join(sorted(methods))}"
        )
    described = [_describe(it, f" {n}" if mirrors[1:] else "") for n, it in enumerate(mirrors, 1)]
    problem = _abi.aom_invert_problem(
        mirrors=(_abi.aom_invert_mirror * len(described))(*described),
        mirror_count=len(described),
        sensor_mask=_operand("sensor_mask", sensor_mask),
        noise=_operand("noise", noise),
        filter=_operand("filter", filter),
        start=_operand("start", start),
    )
    # To the library 0 means the default, so it is refused here.
    options = _abi.aom_invert_options(
        method=choice("method", methods.pop() if methods else "cholesky", _abi.INVERT),
        modes=0 if modes is None else integer("modes", modes, 1),
        threshold=_share("threshold", threshold),
        dead=_share("dead", dead),
        tolerance=_share("tolerance", tolerance),
        most_iterations=0 if iterations is None else integer("iterations", iterations, 1),
        pair=pair,
    )
    errand = Errand(progress)
    where = _abi.aom_compute_options(
        devices=text(devices),
        threads=0 if threads is None else integer("threads", threads, 1),
        memory=0 if memory is None else integer("memory", memory, 1, 2**63 - 1),
        progress=_abi.ComputeProgress(
            lambda _, stage, it: errand.report(stage.decode(), it.done, it.total)
        ),
    )

    def solve() -> Inversion:
        result = _abi.aom_inversion()
        with _turn():
            compute = Resource("aom_compute_create", where, destructor="aom_compute_destroy")
            call("aom_invert", compute, problem, options, result)
        try:
            return _copy(result, len(described))
        finally:
            library().aom_inversion_free(result)

    return errand.run(solve)
