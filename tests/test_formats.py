"""The binary formats, the options that all formats share, and output."""

import io
import pickle
import struct
import subprocess
import sys
import zipfile
from dataclasses import dataclass

import h5py
import numpy as np
import pytest
import scipy.io
import xarray
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st

from scatterfill.errors import ScatterfillError
from scatterfill.formats import check_output, load, save
from scatterfill.measurement.measurement import Measurement

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore:The data type")

MSR = np.arange(1, 13).reshape(3, 4) * (1 + 0.5j)
DEGREES = {"incident": np.array([0.0, 100, 200]), "observation": np.array([10.0, 20, 30, 340])}


def write_npz(path, **arrays):
    np.savez(path, **arrays)


def write_v5(path, **arrays):
    scipy.io.savemat(path, arrays, do_compression=True, oned_as="column")


def write_v73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in arrays.items():
            text = isinstance(value, str)
            array = np.atleast_2d(np.array([*map(ord, value)], "u2") if text else value).T.copy()
            file[name] = array.view([("real", "f8"), ("imag", "f8")]) if np.iscomplexobj(array) else array
            file[name].attrs["MATLAB_class"] = np.bytes_("char" if text else "double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_zarr(path, **arrays):
    group = zarr.open_group(path, mode="w")
    for name, value in arrays.items():
        if isinstance(value, np.ndarray):
            group[name] = value
        else:
            group.attrs[name] = value


WRITERS = {"a.npz": write_npz, "v5.mat": write_v5, "v73.mat": write_v73, "a.zarr": write_zarr}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def write(**arrays):
        WRITERS[request.param](tmp_path / request.param, **arrays)
        return tmp_path / request.param

    return write


def refused(path, cause, **options):
    with pytest.raises(ScatterfillError, match=cause) as error:
        load(path, **options)
    assert str(error.value).startswith(f"{path}: ")
    assert "\n" not in str(error.value)


def test_keys_in_any_case_and_conventions(write):
    path = write(MSR=MSR.T.conj(), K=5.0, BC="Hard", Source_Radius=3.0, **DEGREES)
    measurement = load(path, angles="degrees", transpose=True, conjugate=True)
    assert np.array_equal(measurement.msr, MSR)
    assert np.array_equal(measurement.observation, np.radians(DEGREES["observation"]))
    assert (measurement.k, measurement.bc, measurement.source_radius) == (5, "hard", 3)
    refused(path, "do not match")
    refused(path, "degrees", transpose=True)


def test_options_override_the_file(write):
    path = write(msr=MSR, k=5.0, impedance=0.5)
    assert (load(path).bc, load(path, bc="impedance").impedance) == ("impedance", 0.5)
    assert (load(path, bc="hard").impedance, load(path, k=2).k) == (None, 2)
    assert load(path, frequency=4).k == pytest.approx(83.8338, rel=1e-6)
    assert load(write(msr=MSR, k=5.0, bc="soft"), impedance=1).bc == "impedance"


def test_a_stack_of_frequencies(write):
    path = write(msr=np.stack([MSR, 2 * MSR], axis=2), frequency=np.array([4.0, 8.0]))
    assert np.array_equal(load(path, frequency=8).msr, 2 * MSR)
    assert load(path, frequency=8).k == load(path, k=167.67).k == pytest.approx(167.6676)
    assert load(path, frequency=8, k=0.1677).k == 0.1677
    refused(path, r"several frequencies \(4, 8 GHz\)")
    refused(path, "not in the file.*4, 8 GHz", frequency=5)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"msr": MSR}, "k is missing"),
        ({"data": MSR, "k": 1.0}, "'msr' is missing.*data"),
        ({"msr": MSR, "k": 1.0, "K": 2.0}, "letter case"),
        ({"msr": MSR, "frequency": 4e9}, "GHz"),
        ({"msr": MSR * np.nan, "k": 1.0}, "all entries"),
        ({"msr": np.ones((2, 2049)), "k": 1.0}, "too large"),
    ],
)
def test_bad_content(write, arrays, cause):
    refused(write(**arrays), cause)


@pytest.mark.parametrize("name", ["a.npz", "v5.mat", "v73.mat"])
def test_truncation_anywhere(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, msr=MSR, k=5.0, other=np.arange(99.0), bc="hard")
    content = path.read_bytes()
    for share in (0.02, 0.3, 0.6, 0.8, 0.99):
        path.write_bytes(content[: int(share * len(content))])
        refused(path, "truncated")


def test_files_that_are_not_measurements(tmp_path):
    refused(tmp_path / "absent.npz", "no such file")
    refused(tmp_path, "not a Zarr store")
    for name, content, cause in [
        ("a.mat", b"", "empty"),
        ("a.png", b"1", "format"),
        ("a.npz", pickle.dumps(1), "pickle"),
    ]:
        (tmp_path / name).write_bytes(content)
        refused(tmp_path / name, cause)
    np.savez(tmp_path / "a.npz", msr=MSR.astype(object), k=1)
    refused(tmp_path / "a.npz", "pickled objects")
    scipy.io.savemat(tmp_path / "a.mat", {"msr": {"field": 1}, "k": 1})
    refused(tmp_path / "a.mat", "MATLAB struct")


def test_a_matlab_string_is_not_passed_over(tmp_path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    path, inner = tmp_path / "a.mat", io.BytesIO()
    scipy.io.savemat(path, {"msr": MSR, "k": 1})
    scipy.io.savemat(inner, {"a": np.zeros(6, "u4")})
    names = b"".join(element(1, name) for name in (b"bc", b"MCOS", b"string"))
    opaque = element(14, element(6, struct.pack("<II", 17, 0)) + names + inner.getvalue()[128:])
    path.write_bytes(path.read_bytes() + opaque)
    refused(path, "MATLAB object")


def test_declared_sizes_are_refused_unread(tmp_path):
    shape = (1000, 1000, 1000)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("msr.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<c16", "fortran_order": False, "shape": shape})
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("msr", shape, "f8", chunks=True)
    zarr.create_array(tmp_path / "a.zarr", shape=shape, dtype="c16")
    for name in ("a.npz", "a.mat", "a.zarr"):
        refused(tmp_path / name, "too large")


@pytest.mark.parametrize("version", [2, 3])
def test_xarray_axis_names_and_units(tmp_path, version):
    coordinates = {name: (name, angles, {"units": "degrees"}) for name, angles in DEGREES.items()}
    dataset = xarray.Dataset({"msr": (("observation", "incident"), MSR.T), "k": 5.0, "bc": "hard"}, coordinates)
    dataset.to_zarr(tmp_path / "a", zarr_format=version)
    measurement = load(tmp_path / "a")
    assert np.array_equal(measurement.msr, MSR)
    assert np.array_equal(measurement.incident, np.radians(DEGREES["incident"]))
    assert (measurement.k, measurement.bc) == (5, "hard")


def test_a_lost_zarr_chunk_does_not_read_as_zeros(tmp_path):
    zarr.create_array(tmp_path / "a", data=MSR, chunks=(1, 4), attributes={"k": 5})
    assert np.array_equal(load(tmp_path / "a").msr, MSR)
    (tmp_path / "a/c/1/0").unlink()
    refused(tmp_path / "a", "truncated")


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.integers(1, 5), st.integers(1, 5), st.booleans(), st.sampled_from([".npz", ".mat", ".NPZ"]), st.integers(0))
def test_a_round_trip_loses_no_bit(tmp_path_factory, rows, columns, phased, suffix, seed):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("trip") / f"a{suffix}"
    msr = rng.random((rows, 2 * columns)).view(complex) if phased else rng.random((rows, columns))
    msr.flat[1::3] = np.nan
    k, *rest = rng.random(5)
    original = Measurement(msr, k, rng.random(rows), rng.random(columns), "impedance", *rest)
    save(path, original)
    for name, value in vars(load(path)).items():
        assert np.shape(value) == np.shape(getattr(original, name))
        assert np.asarray(value).tobytes() == np.asarray(getattr(original, name)).tobytes()


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_a_result_loads_as_a_measurement(tmp_path, name):
    @dataclass(eq=False, kw_only=True)
    class Result(Measurement):
        boundary: np.ndarray
        error_estimate: float
        refined: bool = True

    save(tmp_path / name, Result(MSR, 5, noise=0.01, boundary=np.zeros((4000, 2)), error_estimate=0.2))
    assert load(tmp_path / name).noise == 0.2
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_outputs_never_touch_inputs(tmp_path):
    source, store = tmp_path / "a.npz", tmp_path / "a.zarr"
    source.touch()
    store.mkdir()
    (tmp_path / "soft.npz").symlink_to(source)
    (tmp_path / "hard.npz").hardlink_to(source)
    for name in ("a.npz", "soft.npz", "hard.npz", "a.zarr/../a.npz", "a.zarr/new/b.npz"):
        with pytest.raises(ScatterfillError, match="overwrite the input"):
            check_output(tmp_path / name, [source, store], [".npz"])
    with pytest.raises(ScatterfillError, match=r"must end in \.npz or \.png"):
        check_output(tmp_path / "b.txt", [source], [".npz", ".png"])
    with pytest.raises(ScatterfillError, match="not a folder"):
        save(source / "b.npz", Measurement(MSR, 1))
    check_output(tmp_path / "new/b.npz", [source, store], [".npz"])


def test_heavy_libraries_wait_for_their_format():
    code = "import sys, scatterfill.formats; print(*{'h5py', 'zarr', 'pandas', 'scipy.io'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
