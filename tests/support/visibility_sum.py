"""Stokes I visibilities, term by term, from files that are read here and not by libaomatmul.

    visibility_sum.py LAYOUT SKY.fits LATITUDE RA DEC SAMPLES.npy OUT.npy

Angles are in radians. A sample is a row of: two antennas, the sidereal time, the frequency.
Its result is a row of: u, v and w in metres, the real and imaginary parts, the total flux.
Only power laws are known. NumPy alone is needed, so that this runs on any host.
"""

import math
import sys

import numpy as np

BLOCK = 2880
LIGHT_SPEED = 299792458.0
KAPPA = math.pi / math.sqrt(2 * math.log(2))
FORMS = {"D": ">f8", "E": ">f4", "K": ">i8", "J": ">i4", "I": ">i2"}


def read_tables(path):
    with open(path, "rb") as file:
        data = file.read()
    tables, at = [], 0
    while at < len(data):
        cards = {}
        while "END" not in cards:
            card = data[at : at + 80].decode()
            cards[card[:8].strip()] = card[10:].split("/")[0].strip(" '")
            at += 80
        at += -at % BLOCK
        if "TFIELDS" not in cards:
            continue
        fields = []
        for i in range(1, int(cards["TFIELDS"]) + 1):
            form = cards[f"TFORM{i}"]
            kind = FORMS.get(form[-1], "S" + (form[:-1] or "1"))
            fields.append((cards[f"TTYPE{i}"], kind))
        tables.append(np.frombuffer(data, fields, int(cards["NAXIS2"]), at))
        at += tables[-1].nbytes
        at += -at % BLOCK
    return tables


def uvw_of(xyz, hour, dec):
    x, y, z = xyz
    across = x * np.cos(hour) - y * np.sin(hour)
    return (
        x * np.sin(hour) + y * np.cos(hour),
        z * np.cos(dec) - np.sin(dec) * across,
        z * np.sin(dec) + np.cos(dec) * across,
    )


def axes_of(sky, u, v):
    angle = np.radians(sky["PA_DC"])
    return (
        KAPPA * np.radians(sky["MAJOR_DC"]) * (u * np.sin(angle) + v * np.cos(angle)),
        KAPPA * np.radians(sky["MINOR_DC"]) * (u * np.cos(angle) - v * np.sin(angle)),
    )


def hermite_functions(x):
    norms = [1 / math.sqrt(2**n * math.factorial(n)) for n in range(101)]
    return np.polynomial.hermite.hermvander(x, 100) * norms * np.exp(-x * x / 2)[:, None]


def shapelet(component, terms, xyz, lst):
    ra, dec = np.radians(component["RA"]), np.radians(component["DEC"])
    x, y = axes_of(component, *uvw_of(xyz, lst - ra, dec)[:2])
    terms = terms[np.char.strip(terms["NAME"]) == component["NAME"].strip()]
    n1, n2 = terms["N1"].astype(int), terms["N2"].astype(int)
    weights = terms["COEFF"] * np.array([1, 1j, -1, -1j])[(n1 + n2) % 4]
    return (hermite_functions(x)[:, n1] * hermite_functions(-y)[:, n2]) @ weights


def main(layout, sky_path, latitude, ra0, dec0, samples, out):
    latitude, ra0, dec0 = float(latitude), float(ra0), float(dec0)
    sky, *terms = read_tables(sky_path)
    assert np.all(np.char.strip(sky["MOD_TYPE"]) == b"pl")
    first, second, lst, frequency = np.load(samples).T
    places = np.loadtxt(layout)
    east, north, up = (places[first.astype(int)] - places[second.astype(int)]).T
    sine, cosine = np.sin(latitude), np.cos(latitude)
    metres = np.array([up * cosine - north * sine, east, north * cosine + up * sine])
    xyz = metres * frequency / LIGHT_SPEED
    u, v, w = (each[:, None] for each in uvw_of(xyz, lst - ra0, dec0))

    across, dec = np.radians(sky["RA"]) - ra0, np.radians(sky["DEC"])
    turns = u * np.cos(dec) * np.sin(across)
    turns += v * (np.sin(dec) * np.cos(dec0) - np.cos(dec) * np.sin(dec0) * np.cos(across))
    turns += w * (np.sin(dec) * np.sin(dec0) + np.cos(dec) * np.cos(dec0) * np.cos(across) - 1)

    kinds = np.char.strip(sky["COMP_TYPE"])
    envelope = np.ones(turns.shape, complex)
    x, y = axes_of(sky[kinds == b"G"], u, v)
    envelope[:, kinds == b"G"] = np.exp(-(x * x + y * y) / 2)
    for i in np.flatnonzero(kinds == b"S"):
        envelope[:, i] = shapelet(sky[i], terms[0], xyz, lst)

    flux = sky["NORM_COMP_PL"] * (frequency[:, None] / 200e6) ** sky["ALPHA_PL"]
    found = (flux * envelope * np.exp(2j * np.pi * turns)).sum(axis=1)
    columns = [*uvw_of(metres, lst - ra0, dec0), found.real, found.imag, flux.sum(axis=1)]
    np.save(out, np.column_stack(columns))


if __name__ == "__main__":
    main(*sys.argv[1:])
