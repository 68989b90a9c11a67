"""pyuvdata as the other side of scenario/test_pyuvdata, in the current folder.

    peer.py read NAME...   reads each NAME.uvfits, with any complaint of pyuvdata's as an error
    peer.py write          writes UVFITS of many kinds

Beside each file, NAME.npy and NAME.names get what pyuvdata holds, in aomatmul's conventions.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from astropy import units
from astropy.coordinates import EarthLocation
from astropy.utils import data, iers
from pyuvdata import Telescope, UVData, utils

# The tables that come with astropy cover the dates used here, and no site is a known one.
data.conf.allow_internet = False
iers.conf.auto_download = False
iers.conf.auto_max_age = None
EarthLocation.get_site_names = list

MJD_ZERO = 2400000.5


def samples_of(uv):
    """[row][channel][XX, XY, YX, YY][real, imaginary, weight], with X north-south."""
    east = uv.telescope.get_x_orientation_from_feeds() == "east"
    order = [-6, -8, -7, -5] if east else [-5, -7, -8, -6]
    weights = np.where(uv.flag_array, -1, 1) * uv.nsample_array
    samples = np.zeros((uv.Nblts, uv.Nfreqs, 4, 3))
    places = [order.index(code) for code in uv.polarization_array]
    samples[:, :, places] = np.stack([uv.data_array.real, -uv.data_array.imag, weights], -1)
    return samples


def describe(uv, name):
    """pyuvdata's baseline is the second antenna less the first: uvw and phases change sign."""
    telescope = uv.telescope
    (centre,) = uv.phase_center_catalog.values()
    index = {number: i for i, number in enumerate(telescope.antenna_numbers)}
    rows = [
        [index[number] for number in uv.ant_1_array],
        [index[number] for number in uv.ant_2_array],
        -uv.uvw_array,
        uv.time_array - MJD_ZERO,
        uv.integration_time,
        uv.lst_array,
        samples_of(uv).reshape(uv.Nblts, -1),
    ]
    parts = [
        [telescope.Nants, uv.Nfreqs, uv.Nblts],
        telescope.location_lat_lon_alt,
        [centre["cat_lon"], centre["cat_lat"]],
        uv.freq_array,
        telescope.get_enu_antpos(),
        np.column_stack(rows),
    ]
    np.save(f"{name}.npy", np.concatenate([np.ravel(part) for part in parts]))
    Path(f"{name}.names").write_text("".join(f"{each}\n" for each in telescope.antenna_names))


def read(name):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", module="pyuvdata")
        uv = UVData.from_file(f"{name}.uvfits", strict_uvw_antpos_check=True, fix_autos=False)
    describe(uv, name)
    return uv


def move_centre(uv, name, ra, dec):
    """Phases to another direction, in degrees, from the antennas' positions alone."""
    # Aberration and nutation then enter both centres alike, and cancel.
    uv.set_uvws_from_antenna_positions(update_vis=False)
    describe(uv, "recomputed")
    (centre,) = uv.phase_center_catalog.values()
    frame = {"phase_frame": centre["cat_frame"], "epoch": centre["cat_epoch"]}
    uv.phase(lon=np.radians(ra), lat=np.radians(dec), cat_name="source", **frame)
    describe(uv, name)


def invent(numbers, frequencies, products, kind=np.complex64, x="north", **more):
    random = np.random.default_rng(len(numbers) + len(frequencies))
    site = EarthLocation.from_geodetic(-70.4 * units.deg, -24.6 * units.deg, 2635 * units.m)
    local = random.uniform(-1, 1, (len(numbers), 3)) * [900, 900, 10]
    centre = np.array([part.to_value("m") for part in site.geocentric])
    telescope = Telescope.new(
        name="test",
        instrument="test",
        location=site,
        antenna_positions=utils.ECEF_from_ENU(local, center_loc=site) - centre,
        antenna_numbers=numbers,
        antenna_names=[f"Pad {number}" for number in numbers],
        x_orientation=x,
        feeds=["r", "l"] if products[0] == "rr" else ["x", "y"],
        mount_type="alt-az",
        update_from_known=False,
    )
    source = {"cat_name": "star", "cat_type": "sidereal", "cat_frame": "icrs", "cat_epoch": 2000.0}
    uv = UVData.new(
        freq_array=np.array(frequencies, float),
        polarization_array=utils.polstr2num(products),
        times=MJD_ZERO + 60000.9998 + np.arange(4) * 8 / 86400,
        telescope=telescope,
        phase_center_catalog={0: {**source, "cat_lon": 1.5, "cat_lat": -0.5}},
        do_blt_outer=True,
        antpairs=[(a, b) for a in numbers for b in numbers if a < b],
        integration_time=8.0,
        channel_width=1e5,
        empty=True,
        **more,
    )
    shape = uv.data_array.shape
    uv.data_array = (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(kind)
    uv.nsample_array = random.integers(1, 9, shape) / 4
    uv.flag_array = random.random(shape) < 0.2
    return uv


def write():
    numbers, band = [7, 0, 41, 12], 150e6 + 1e5 * np.arange(3)
    full = ["xx", "yy", "xy", "yx"]
    shuffled = invent(numbers, band, full)
    shuffled.conjugate_bls(np.arange(0, shuffled.Nblts, 3))
    shuffled.reorder_blts(np.random.default_rng(1).permutation(shuffled.Nblts))
    windows = np.repeat([0, 1], 3)
    readable = {
        "plain": invent(numbers, band, full),
        "double": invent(numbers, band, full, np.complex128),
        "east": invent(numbers, band, full, x="east"),
        "two": invent(numbers, band, ["yy", "xx"]),
        "one": invent(numbers, band[:1], ["yy"]),
        "falling": invent(numbers, band[::-1], full),
        "windows": invent(numbers, [*band, *(2e8 - band)], full, flex_spw_id_array=windows),
        "large": invent([3, 300, 4000], band, full),
        "shuffled": shuffled,
    }
    for name, uv in readable.items():
        uv.write_uvfits(f"{name}.uvfits")
        describe(uv, name)

    invent(numbers, band, ["rr", "ll"]).write_uvfits("circular.uvfits")
    invent(numbers, band, ["pI"]).write_uvfits("stokes.uvfits")
    sources = invent(numbers, band, full)
    sources.phase(lon=1, lat=0, cat_name="other", select_mask=np.arange(sources.Nblts) >= 12)
    sources.write_uvfits("sources.uvfits")


def main():
    if sys.argv[1] == "write":
        write()
    for name in sys.argv[2:]:
        uv = read(name)
        if name == "offset":
            move_centre(uv, "centred", 1, -29)


if __name__ == "__main__":
    main()
