"""What each page takes its reader to have: files, a bench with a camera, a running loop."""

import threading
from contextlib import contextmanager

import numpy as np
from astropy.io import fits
from astropy.table import Table

import aomatmul

SENSOR, MIRROR = (11, 22), (12, 12)
PIXELS, ACTUATORS = 242, 144
RESPONSE = np.random.default_rng(1).normal(size=(ACTUATORS, PIXELS)).astype("f4") / 16

LAYOUT = "UT1 -9.9 -20.3 0\nUT2 14.9 30.5 0\nUT3 44.9 66.2 0\nUT4 103.3 44.0 0\n"
LOOP = """socket = "/run/aomatmul/control.sock";
loops = ({ name = "ho"; input = "aol0_imWFS2"; output = "aol0_dmC"; matrix = "%s"; %s });
"""
RUNNING = f"echo '{LOOP % ('cm.fits', '')}' >ho.conf\naomatmuld -c ho.conf &\nawait_daemon\n"

# Shell commands before a page's own, and after them.
BEFORE = {
    "bench.md": RUNNING,
    "calibration.md": f"echo '{LOOP % ('cm.npy', 'filter = { gain = 0.3; };')}' >ho.conf\n",
    "changes.md": RUNNING + "aomatmul-ctl stream write aol0_wfsref ref.fits\n",
    "reconstructors.md": RUNNING,
    "solving.md": "aomatmul-fringe simulate layout.txt sky.fits --latitude -24.6 --frequency 2e8 "
    "--channels 16 --channel-width 4e4 --times 4 --time-step 8 -o data.uvfits\n",
    "telemetry.md": RUNNING,
    "tracking.md": "cp conf/fringe.conf .\n",
}
AFTER = {
    "README.md": "aomatmul-ctl status | grep 'generation 2'\n",
    "calibration.md": 'python3 -c "import stages; stages.check_calibration()"\n',
    "changes.md": "aomatmul-ctl status | grep 'stream:aol0_wfsref'\n",
    "solving.md": "test -s gains.fits -a -s corrected.uvfits\n",
    "streams.md": "test -s copy.npy\n",
    "tracking.md": "aomatmul-ctl status | grep -E ' [1-9][0-9]* published'\n",
    "turbulence.md": "test -s cm.fits -a -s response.fits\n",
}


def check_calibration():
    product = fits.getdata("inverse.fits").reshape(ACTUATORS, PIXELS) @ RESPONSE.T
    assert np.abs(product - np.eye(ACTUATORS)).max() < 1e-3


def make_files(folder):
    random = np.random.default_rng(2)
    matrix = np.linalg.pinv(RESPONSE).T
    arrays = {
        "response": RESPONSE.reshape(ACTUATORS, *SENSOR),
        "woofer": RESPONSE[:20].reshape(-1, *SENSOR),
        "tweeter": RESPONSE[20:].reshape(-1, *SENSOR),
        "low": random.normal(size=(3, ACTUATORS - 20)),
        "cm": matrix,
        "cm2": matrix / 2,
        "ref": np.ones(SENSOR),
        "frame": random.normal(size=SENSOR),
    }
    for name, array in arrays.items():
        fits.writeto(folder / f"{name}.fits", array.astype("f4"))
    (folder / "layout.txt").write_text(LAYOUT)
    stars = {"RA": [50.67, 50.670002], "DEC": [-37.2, -37.2], "NORM_COMP_PL": [1.0, 0.3]}
    Table(stars | {"ALPHA_PL": [0.0, 0.0]}).write(folder / "binary.fits")
    Table(stars | {"ALPHA_PL": [-0.8, -0.8]}).write(folder / "sky.fits")


@contextmanager
def bench(folder):
    """A camera that sees the mirror through RESPONSE."""
    stop = threading.Event()
    with (
        aomatmul.Stream.create("aol0_imWFS2", SENSOR, directory=folder) as camera,
        aomatmul.Stream.create("aol0_dmC", MIRROR, directory=folder) as mirror,
    ):

        def expose():
            while not stop.wait(0.002):
                camera.write(1 + (mirror.read(timeout=60).ravel() @ RESPONSE).reshape(SENSOR))

        thread = threading.Thread(target=expose)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
