"""The baseline of predict.c: a vectorised sum over point sources, in the faster of two forms.

    predict.py UVW.npy SOURCES.npy OUT.npy

UVW is in wavelengths; a source is l, m, n - 1 and its flux. Prints the seconds and the version.
"""

import sys
import time

import numpy as np


def by_exponential(phases, flux):
    return np.exp(1j * phases) @ flux


def by_sine_and_cosine(phases, flux):
    return np.cos(phases) @ flux + 1j * (np.sin(phases) @ flux)


def main(uvw_path, sources_path, out):
    uvw, sources = np.load(uvw_path), np.load(sources_path)
    directions, flux = 2 * np.pi * sources[:, :3].T.copy(), sources[:, 3].copy()
    rows = max(1, 2**15 // len(flux))  # whose phases stay in the cache
    times = []
    for form in (by_exponential, by_sine_and_cosine):
        began = time.perf_counter()
        sums = [form(uvw[i : i + rows] @ directions, flux) for i in range(0, len(uvw), rows)]
        times.append(time.perf_counter() - began)
    np.save(out, np.concatenate(sums).view(float))
    print(min(times), np.__version__, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
