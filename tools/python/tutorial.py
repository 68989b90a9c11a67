"""Closes a loop on an 8 m telescope that HCIPy simulates, and draws the star before and after.

docs/tutorial.md goes through it step by step.
"""

import argparse
import io
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import hcipy
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

import aomatmul

Array = NDArray[Any]
T = TypeVar("T")

MICRON = 1e-6
DIAMETER = 8.0
FRIED, OUTER_SCALE, WIND = 0.15, 25.0, (9.0, 4.0)  # r0 at 500 nm; metres and seconds
FRAME_TIME = 1e-3
PHOTONS = 2e5  # in a frame
WAVELENGTH = 1.65 * MICRON  # of the sensor, and of the star's image
FIELD = 16  # the radius of the star's image, in lambda / D
REGULARISATIONS = (1.0, 0.1)  # of the first matrix, and of the one that replaces it
SETTLING = 100  # frames between a change and the next exposure
POKE = 0.01  # microns


@dataclass(frozen=True)
class Size:
    pupil: int  # samples across the telescope
    actuators: int  # across the mirror
    sensor: int  # pixels across each of the pyramid's four pupils
    exposure: int  # frames


FULL = Size(pupil=96, actuators=24, sensor=48, exposure=1000)
SMALL = Size(pupil=56, actuators=18, sensor=28, exposure=150)


class Telescope:
    """The optics. They know nothing of aomatmul."""

    def __init__(self, size: Size) -> None:
        self.size = size
        # A margin keeps the pyramid's four pupils apart.
        width = DIAMETER * 1.1
        grid = hcipy.make_pupil_grid(size.pupil, width)
        outline = hcipy.make_obstructed_circular_aperture(DIAMETER, 0.14)
        self.aperture = hcipy.evaluate_supersampled(outline, grid, 4)

        strength = hcipy.Cn_squared_from_fried_parameter(FRIED, 500e-9)
        self.air = hcipy.InfiniteAtmosphericLayer(grid, strength, OUTER_SCALE, WIND, seed=1)

        pitch = DIAMETER / (size.actuators - 1)
        positions = hcipy.make_actuator_positions(size.actuators, pitch)
        self.lit = np.hypot(positions.x, positions.y) < (DIAMETER + 1.5 * pitch) / 2
        self.mirror = hcipy.DeformableMirror(
            hcipy.make_gaussian_influence_functions(grid, size.actuators, pitch, crosstalk=0.3)
        )

        self.sensor = hcipy.PyramidWavefrontSensorOptics(
            grid,
            hcipy.make_pupil_grid(2 * size.pupil, 2 * width),
            separation=width,
            pupil_diameter=width,
            wavelength_0=WAVELENGTH,
        )
        self.random = np.random.default_rng(2)

        focus = hcipy.make_focal_grid(4, FIELD, spatial_resolution=WAVELENGTH / DIAMETER)
        self.imager = hcipy.FraunhoferPropagator(grid, focus)
        self.perfect_peak = self.imager(hcipy.Wavefront(self.aperture, WAVELENGTH)).power.max()
        self.on_sky = False

    def _light(self) -> Any:
        light = hcipy.Wavefront(self.aperture, WAVELENGTH)
        return self.mirror(self.air(light) if self.on_sky else light)

    def advance(self, command: Array) -> None:
        """One frame later, with the mirror's surface at `command` microns."""
        self.mirror.actuators = command.ravel().astype(float) * MICRON
        if self.on_sky:
            self.air.t += FRAME_TIME

    def sensor_frame(self) -> Array:
        """Photons in each pixel. The calibration lamp is bright enough to have no noise."""
        power = self.sensor(self._light()).power
        pixels, binning = 2 * self.size.sensor, self.size.pupil // self.size.sensor
        frame: Array = np.asarray(power).reshape(pixels, binning, pixels, binning).sum(axis=(1, 3))
        frame *= PHOTONS / frame.sum()
        return self.random.poisson(frame) if self.on_sky else frame

    def star(self) -> Array:
        """The image at this instant, in units of a perfect one's peak."""
        power = self.imager(self._light()).power
        return np.asarray(power.shaped / self.perfect_peak)


class Bench:
    """Puts the telescope behind the daemon's streams, one frame at a time."""

    def __init__(self, telescope: Telescope, daemon: aomatmul.PrivateDaemon) -> None:
        self.telescope = telescope
        self.camera, self.mirror = daemon.stream("wfs"), daemon.stream("dm")
        self.sync = daemon.stream("ho_sync")
        self.pending = self.mirror.read()

    def step(self) -> None:
        # As on a real telescope, a command shows in the second frame after the one it answers.
        self.telescope.advance(self.pending)
        self.pending = self.mirror.read()
        self.camera.write(self.telescope.sensor_frame())
        self.sync.take(aomatmul.Semptr.ENDED, timeout=60)

    def during(self, command: Callable[[], T]) -> T:
        """Keeps the frames coming for a command that waits for them."""
        pool = ThreadPoolExecutor(1)
        result = pool.submit(command)
        # Not waited for, so that Ctrl-C goes on to stop the daemon, which ends the command.
        pool.shutdown(wait=False)
        while not result.done():
            self.step()
        return result.result()

    def expose(self) -> Array:
        """A long exposure, once the loop has settled."""
        for _ in range(SETTLING):
            self.step()
        total = np.zeros_like(self.telescope.star())
        for _ in range(self.telescope.size.exposure):
            self.step()
            total += self.telescope.star()
        return total / self.telescope.size.exposure


def start_daemon(size: Size) -> aomatmul.PrivateDaemon:
    frame = np.zeros((2 * size.sensor, 2 * size.sensor), np.float32)
    command = np.zeros((size.actuators, size.actuators), np.float32)
    loop = {
        "name": "ho",
        "input": "wfs",
        "output": "dm",
        "matrix": np.zeros((command.size, *frame.shape), np.float32),  # until it is measured
        "normalize": True,
        "filter": {"gain": 0.5, "mult": 0.99},
        "clip": {"min": -5.0, "max": 5.0},
        # A simulation is slower than the sky, and needs the cores itself.
        "max_gap": 600,
        "wait": "block",
        "devices": ["cpu"],
    }
    return aomatmul.PrivateDaemon(loop, streams={"wfs": frame, "dm": command})


def calibrate(daemon: aomatmul.PrivateDaemon, bench: Bench) -> Array:
    bench.during(lambda: daemon.take_reference("ho", frames=2, timeout=60))
    delay = bench.during(lambda: daemon.measure_delay("ho", POKE, frames=4, repeats=2, timeout=60))
    print(f"The loop's delay is {delay['delay_frames']:.1f} frames.")
    settle = round(delay["delay_frames"]) - 1
    response = bench.during(
        lambda: daemon.measure_response("ho", POKE, frames=1, settle=settle, timeout=60)
    )
    print(f"The response has the shape {response.matrix.shape}.")
    return response.matrix


def reconstructor(folder: Path, response: Array, lit: Array, regularisation: float) -> Array:
    """Moves only the actuators that are lit, and never all together: no sensor sees piston."""
    measured, mask, result = (folder / f"{name}.fits" for name in ("response", "lit", "cm"))
    aomatmul.save_array(measured, response)
    aomatmul.save_array(mask, lit)
    aomatmul.run(
        *("aomatmul-recon", "invert", measured, "-o", result),
        *("--lambda", regularisation, "--mirror-mask", mask, "--filter", mask),
    )
    return aomatmul.load_array(result)


def observe(size: Size) -> tuple[dict[str, Array], dict[str, Any]]:
    """An exposure for each state of the loop, and the loop's last status."""
    telescope = Telescope(size)
    exposures: dict[str, Array] = {}

    def expose(title: str) -> None:
        exposures[title] = bench.expose()
        print(f"{title}: Strehl ratio {exposures[title].max():.3f}")

    with start_daemon(size) as daemon:
        bench = Bench(telescope, daemon)
        response = calibrate(daemon, bench)
        first, second = (
            reconstructor(daemon.directory, response, telescope.lit, it) for it in REGULARISATIONS
        )

        telescope.on_sky = True
        expose("Open loop")
        daemon.load_matrix("ho", first)
        daemon.close_loop("ho")
        expose("First matrix")
        daemon.load_matrix("ho", second)  # while the loop stays closed
        expose("Second matrix")
        return exposures, daemon.status("ho")


def draw(exposures: dict[str, Array], size: Size, path: Path) -> None:
    edge = np.degrees(FIELD * WAVELENGTH / DIAMETER) * 3600
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    panels = figure.subplots(1, len(exposures), sharey=True, squeeze=False)[0]
    for panel, (title, image) in zip(panels, exposures.items(), strict=True):
        extent = (-edge, edge, -edge, edge)
        shown = panel.imshow(image, "inferno", LogNorm(1e-4, 1), origin="lower", extent=extent)
        panel.set(title=f"{title}: Strehl {image.max():.2f}", xlabel="arcseconds")
    figure.colorbar(shown, ax=panels, shrink=0.8, label="of a perfect image's peak")
    figure.suptitle(
        f"A simulated {DIAMETER:g} m telescope at {WAVELENGTH / MICRON:g} µm, "
        f"in exposures of {size.exposure * FRAME_TIME:g} s"
    )
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=90)
    # A palette makes the file a third as large.
    picture = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    picture.save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a coarser and shorter simulation")
    parser.add_argument("-o", "--output", type=Path, default=Path("star.png"), help="the picture")
    parser.add_argument("--json", type=Path, help="also save the Strehl ratios and the status")
    options = parser.parse_args()
    size = SMALL if options.small else FULL

    exposures, status = observe(size)
    print(f"The daemon has measured {status['frames']} frames, and missed {status['missed']}.")
    draw(exposures, size, options.output)
    print(f"The picture is {options.output}.")
    if options.json:
        strehl = {title: image.max() for title, image in exposures.items()}
        options.json.write_text(json.dumps({"strehl": strehl, "status": status}))


if __name__ == "__main__":
    main()
