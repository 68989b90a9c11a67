"""Streams: what goes in and comes out."""

import errno
import os

import numpy as np
import pytest
from astropy.io import fits

import aomatmul
from aomatmul import InvalidError, Stream
from support import noise


@pytest.fixture
def dm():
    with Stream.create("dm", (6, 8), keywords=3) as stream:
        yield stream


@pytest.mark.parametrize("dtype", [k + n for k in "uif" for n in "1248" if k + n != "f1"])
def test_every_type_keeps_its_extremes(dtype):
    limits = np.finfo(dtype) if dtype[0] == "f" else np.iinfo(dtype)
    frame = np.array([[limits.min, limits.max, 0], [1, 2, 3]], dtype)
    assert Stream.create("s", (2, 3), dtype).write(frame) == 1
    copy = Stream("s").read()
    assert copy.dtype == dtype and np.array_equal(copy, frame)


def test_the_axes_are_in_astropys_order():
    image = noise(6, 8)
    fits.writeto("in.fits", image)
    aomatmul.run("aomatmul-ctl", "stream", "write", "s", "in.fits")
    assert np.array_equal(Stream("s").read(), image)
    Stream("s").write(fits.getdata("in.fits")[::-1])
    aomatmul.run("aomatmul-ctl", "stream", "read", "s", "out.fits")
    assert np.array_equal(fits.getdata("out.fits"), image[::-1])
    assert fits.getheader("out.fits")["NAXIS1"] == 8


@pytest.mark.parametrize("shape", [(6, 8), (5, 5), (2, 3, 4)])
def test_the_layout_in_memory_makes_no_difference(disguise, shape):
    stream = Stream.create("s", shape)
    stream.write(disguise(noise(*shape)))
    assert np.array_equal(stream.read(), noise(*shape))


def test_a_doubtful_array_leaves_the_stream_untouched(dm, spoiler):
    spoil, reason = spoiler
    with pytest.raises(InvalidError, match=reason):
        dm.write(spoil(noise(6, 8)))
    assert dm.count == 0 and not dm.read().any()


@pytest.mark.parametrize("shape", [(8, 6), (4, 12), (2, 3, 8), (8,), (47,), (6, 9), ()])
def test_another_shape_is_refused(dm, shape):
    with pytest.raises(InvalidError, match=r"must be \(6, 8\)"):
        dm.write(np.ones(shape))
    assert dm.count == 0


@pytest.mark.parametrize("shape", [(48,), (48, 1), (1, 6, 8)])
def test_a_flat_array_and_axes_of_length_one_are_taken(dm, shape):
    dm.write(noise(6, 8).reshape(shape))
    assert np.array_equal(dm.read(), noise(6, 8))


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("u2", 0.5), ("u2", -1), ("u2", 65536), ("i4", np.nan), ("i8", 2**63), ("f4", 1e39),
     ("f2", 1e5)],
)  # fmt: skip
def test_a_lossy_cast_is_refused_with_its_position(dtype, value):
    stream = Stream.create("s", 2, dtype)
    with pytest.raises(InvalidError, match=r"cannot hold .* at \[1\]"):
        stream.write([0, value], allow_nonfinite=True)
    assert stream.count == 0


def test_exact_casts_rounding_and_wanted_nan_are_taken(dm):
    counts = Stream.create("s", 2, np.uint16)
    counts.write([65535.0, True])
    assert counts.read().tolist() == [65535, 1]
    dm.write(np.full((6, 8), 0.1))
    assert (dm.read() == np.float32(0.1)).all()
    dm.write(np.full((6, 8), np.nan), allow_nonfinite=True)
    assert np.isnan(dm.read()).all()


def test_a_ring_gives_its_newest_slice():
    ring = Stream.create("r", (2, 3), ring=4)
    for number in range(1, 7):
        ring.write(noise(2, 3, seed=number))
        pixels, count = Stream("r").read_frame()
        assert count == number and np.array_equal(pixels, noise(2, 3, seed=number))
        assert np.array_equal(ring.view(), pixels)
    assert (ring.ring, ring.shape) == (4, (2, 3))


def test_keywords(dm):
    wanted = {"N": -(2**63), "GAIN": 0.25, "BAND": "sixteen letters."}
    for name, value in wanted.items():
        dm.set_keyword(name, value, "a comment")
    for name, value in (("N", 2**63), ("BAND", "x" * 17), ("x" * 17, 1), ("N", 1j)):
        with pytest.raises(InvalidError):
            dm.set_keyword(name, value)
    with pytest.raises(aomatmul.Error, match="no room"):
        dm.set_keyword("MORE", 1)
    assert Stream("dm").keywords() == wanted


@pytest.mark.parametrize(
    "wrong",
    [{"shape": (2, -1)}, {"shape": 2**64 + 1}, {"shape": (1, 2, 3, 4)}, {"dtype": complex},
     {"keywords": 2**32}, {"name": "a\0b"}, {"ring": -1}],
)  # fmt: skip
def test_what_ctypes_would_cut_short_is_refused(wrong, tmp_path):
    with pytest.raises(InvalidError):
        Stream.create(**{"name": "s", "shape": 4} | wrong)
    assert not os.listdir(tmp_path)


def test_listing_describing_replacing_and_removing(dm):
    with pytest.raises(aomatmul.Error) as caught:
        Stream.create("dm", 3)
    assert caught.value.code == errno.EEXIST
    assert [it["name"] for it in aomatmul.list_streams()] == ["dm"]
    assert aomatmul.stream_info("dm")["shape"] == [6, 8]
    assert Stream.create("dm", 3, replace=True).read().size == 3
    aomatmul.remove_stream("dm")
    with pytest.raises(aomatmul.NotFoundError, match='stream "dm"'):
        Stream("dm")
    with pytest.raises(aomatmul.Error, match='stream "dm"'):
        aomatmul.stream_info("dm")


def test_a_mistyped_folder_leads_to_no_other(monkeypatch, tmp_path):
    monkeypatch.setenv("MILK_SHM_DIR", str(tmp_path / "slip"))
    with pytest.raises(aomatmul.NotFoundError, match="MILK_SHM_DIR"):
        Stream(tmp_path.name)
