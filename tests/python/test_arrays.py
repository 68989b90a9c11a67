"""Files, and how long an array that the library has been lent lives."""

import weakref

import numpy as np
import pytest
from astropy.io import fits

import aomatmul
from aomatmul import _abi, arrays
from support import noise


def test_a_saved_array_is_what_astropy_and_numpy_read(disguise):
    cube = noise(3, 4, 5)
    for name, read in (("a.fits", fits.getdata), ("a.npy", np.load)):
        aomatmul.save_array(name, disguise(cube))
        assert np.array_equal(read(name), cube)


def test_a_loaded_array_is_what_astropy_wrote():
    image = np.arange(65000, 65012, dtype=np.uint16).reshape(3, 4)
    fits.writeto("a.fits", image)
    loaded = aomatmul.load_array("a.fits")
    assert loaded.dtype == np.uint16 and loaded.flags.writeable
    assert np.array_equal(loaded, image)


def test_failures_carry_the_message_of_c():
    with pytest.raises(aomatmul.NotFoundError, match=r"absent\.fits"):
        aomatmul.load_array("absent.fits")
    with pytest.raises(aomatmul.InvalidError, match="NUL"):
        aomatmul.save_array("a.fits\0b", [1])
    with pytest.raises(aomatmul.InvalidError, match="axes"):
        aomatmul.save_array("a.npy", np.zeros((1,) * 9))


def test_a_lent_array_lives_just_as_long_as_the_structures_that_point_to_it():
    array = noise(5)
    alive = weakref.ref(array)
    mirror = _abi.aom_invert_mirror(response=_abi.aom_operand(arrays.lend(array, "")))
    problem = _abi.aom_invert_problem(mirrors=(_abi.aom_invert_mirror * 1)(mirror))
    del array, mirror
    assert alive() is not None
    del problem
    assert alive() is None
