"""CSV tables and the Institut Fresnel format."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import hankel1

from scatterfill.errors import ScatterfillError
from scatterfill.formats import load, read_curve, save
from scatterfill.physics import circle, gamma

FRESNEL = Path(__file__).parents[2] / "shared" / "fresnel"
HEADER = "k = 5\nincident_deg,observation_deg,re,im\n"


@pytest.fixture
def file(tmp_path):
    def write(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n-3,0.25",
        "\ufeffX;Y\r\n1,5;2\r\n;\r\n-3;0,25\r\n",
        'Kite 2;;\n\n;"y (mm)";"x (mm)"\n;2;1,5\n;0,25;−3\n',
        'Kite,2024\nx,y\n"1,5",2\n-3,"0,25"\n',
        "# x y\n1.5e+00   2\n# a remark\n -3 .25\n",
        ",x,y,note\n0,1.5,2,tip\n1,-3,0.25\n",
        "sep=;\nacross;up\n1,5;2\n-3;0,25\n",
        "x\ty\nmm\tmm\n1,5\t2\t\n-3\t0,25\t\n",
    ],
)
def test_curves_as_spreadsheets_save_them(file, text):
    assert read_curve(file(text)).tolist() == [[1.5, 2], [-3, 0.25]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,abc\n2,3\n4,5\n", "line 1: 'abc'"),
        ("1.0x,2.0x\n2,3\n4,5\n", "line 1: '1.0x'"),
        ("x,y\nabc,def\n2,3\n4,5\n", "line 2: 'abc'"),
        ("x,y\n#N/A,#N/A\n2,3\n4,5\n", "line 2: x is missing"),
        ("x,y\n1,2\n#DIV/0!,3\n", "line 3"),
        ("x,y\n1,2\n3\n", "line 3 is truncated"),
        ("x,y\n1,5,2,5\n", "line 2 has 4 cells"),
        ("1,2,3\n4,5,6\n", "needs x and y"),
        ("x;y\n1,5;2\n1.234;3\n", "one decimal mark"),
        ('x,y\n"1,234",2\n3,4\n', "decimals or thousands"),
        ("x,y,X\n1,2,3\n", "ambiguous"),
        ('x,y,note\n1,2,"open\n3,4,\n5,6,\n', "line 2.*quote"),
        ("x,y\n", "no rows"),
    ],
)
def test_a_broken_curve_names_its_line(file, text, cause):
    with pytest.raises(ScatterfillError, match=rf"a\.csv: .*{cause}"):
        read_curve(file(text))


def test_other_encodings_are_named(file):
    with pytest.raises(ScatterfillError, match="UTF-8"):
        read_curve(file("x,y\n1,2\n", encoding="utf-16"))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(*[st.floats(-1e30, 1e30)] * 2), min_size=1, max_size=4),
    st.sampled_from([",.", ";,", ";.", "\t,", "\t.", " ."]),
    st.booleans(),
)
def test_curves_keep_every_digit(tmp_path_factory, points, marks, named):
    rows = [("x", "y")] * named + [[f"{value:.17e}".replace(".", marks[1]) for value in point] for point in points]
    path = tmp_path_factory.mktemp("curve") / "a.csv"
    path.write_text("\n".join(map(marks[0].join, rows)))
    assert np.array_equal(read_curve(path), points)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (HEADER + "0,0,1.5,2\n0,90,3,4\n180,0,5,6\n180,90,,\n0,0,1.5,2\n", {}),
        ("Run 7\nk;5,0\nIm;Re;Observation (°);Incident (°)\n2;1,5;0;0\n6;5;0;180\n4;3;90;0\n", {}),
        ("# k: 5\n# angles = degrees\na,b,c,d\n0,0,1.5,2\n0,90,3,4\n180,0,5,6\n", {}),
        ("0,0,1.5,-2\n90,0,3,-4\n0,180,5,-6\n", {"k": 5, "angles": "degrees", "conjugate": True, "transpose": True}),
        ("k,inc,obs,re,im\n,deg,deg,,\n5,0,0,1.5,2\n5,0,90,3,4\n5,180,0,5,6\n6,0,0,9,9\n", {"k": 5}),
        (f"k=5\nIncidentDeg,ObservationRad,Real,Imag\n0,0,1.5,2\n0,{np.pi / 2},3,4\n180,0,5,6\n", {}),
    ],
)
def test_measurement_tables(file, text, options):
    measurement = load(file(text), **options)
    np.testing.assert_array_equal(measurement.msr, [[1.5 + 2j, 3 + 4j], [5 + 6j, np.nan]])
    assert (measurement.k, *measurement.incident, *measurement.observation) == (5, 0, np.pi, 0, np.pi / 2)


def test_moduli_phases_and_settings(file):
    text = "frequency = 4000 MHz\nbc = Hard\nsource radius = 2\nincident (rad)\tobservation\t|u|\n0\t1\t2.5\n"
    measurement = load(file(text, "a.txt"))
    assert (measurement.msr.tolist(), measurement.bc, measurement.source_radius) == ([[2.5]], "hard", 2)
    assert measurement.k == pytest.approx(83.8338, rel=1e-6)
    polar = load(file("inc (deg),obs (deg),amplitude,phase (deg),f (Hz)\n0,0,2,90,4e9\n0,0,3,0,8e9\n"), frequency=4)
    assert (polar.msr.item(), polar.k) == pytest.approx((2j, measurement.k))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "0,0,1,2\n0,5,1,2\n0,0,1,3\n", "duplicates: lines 3 and 5"),
        (HEADER + "0,0,1,2\n360,0,1,3\n", "conflicting duplicates"),
        (HEADER + "0,0,1,2\n0,5,1,\n", "line 4: only one of re and im"),
        (HEADER + "0,0,1,2\n0,5,1", "line 4 is truncated"),
        (HEADER + "0,0,1,inf\n", "line 3: im is infinite"),
        (HEADER + "".join(f"{i / 10},0,1,1\n" for i in range(2049)), "too large"),
        ("k = 4\n" + HEADER + "0,0,1,2\n", "given twice"),
        (HEADER[6:] + "0,0,1,2\n", "k is missing"),
        ("k=5\nincident,observation,modulus\n0,0,1\n", "--angles"),
        ("k=5\ninc deg,obs deg,modulus\n0,0,-1\n", "line 3: moduli cannot be negative"),
        ("k=5\ninc deg,obs deg,magnitude (dB)\n0,0,1\n", "decibels"),
        ("k=5\ninc deg,obs deg,re\n0,0,1\n", "columns must be"),
        ("GHz,inc deg,obs deg,abs\n4,0,0,1\n8,0,0,1\n", r"several frequencies \(4, 8 GHz\)"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_measurement_tables(file, text, cause):
    with pytest.raises(ScatterfillError, match=cause):
        load(file(text))


POINT = 0.01 - 0.02j


def fresnel_rows(sources=(1, 2, 20)):
    """A point scatterer lit by line sources of arbitrary strength, in the files' time convention."""
    rows = []
    for source in sources:
        for receiver in (np.arange(12, 61) + 2 * (source - 1)) % 72 + 1:
            for ghz in (4, 8):
                k = 2 * np.pi * ghz / 0.299792458
                s, r = 0.72 * np.exp(1j * circle(36)[source - 1]), 0.76 * np.exp(1j * circle(72)[receiver - 1])
                incident = (source + 2j) * hankel1(0, k * abs(r - s))
                total = incident + (source + 2j) * hankel1(0, k * abs(POINT - s)) * hankel1(0, k * abs(r - POINT))
                fields = (total.real, -total.imag, incident.real, -incident.imag)
                rows.append(f"{source} {receiver} {ghz} " + " ".join(f"{value:.10E}" for value in fields))
    return rows


@pytest.mark.parametrize(
    ("name", "header", "bc"),
    [
        ("a.txt", "", "soft"),
        ("a.exp", "# Fresnel, TEM.\r\n# Polarization : TM\r\n", "soft"),
        ("a.txt", "# TE\n", "hard"),
    ],
)
def test_fresnel_calibration(file, name, header, bc):
    m = load(file(header + "\n".join(fresnel_rows()), name), frequency=8)
    assert (m.msr.shape, m.acquisition.mask.sum(), m.bc) == ((36, 72), 3 * 49, bc)
    sources, receivers = -0.72 * np.exp(1j * m.incident), 0.76 * np.exp(1j * m.observation)
    lit = 0.25j * hankel1(0, m.k * abs(POINT - sources)) / (gamma(m.k) * np.exp(0.72j * m.k) / np.sqrt(0.72))
    expected = np.outer(lit, hankel1(0, m.k * abs(receivers - POINT)) * np.sqrt(0.76) * np.exp(-0.76j * m.k))
    np.testing.assert_allclose(m.msr[m.acquisition.mask], expected[m.acquisition.mask], rtol=1e-8)


def test_broken_fresnel_files(file):
    rows = fresnel_rows()
    whole = "\n".join(rows)
    for text, frequency, cause in [
        (whole, None, r"several frequencies \(4, 8 GHz\)"),
        ("\n".join(rows[::2]), 8, "not in the file"),
        (whole[:-30], 4, "line 294 is truncated"),
        (whole[:-1], 4, "line 294 is truncated"),
        ("\n".join(rows[:-7]), 4, "truncated"),
        ("\n".join(rows[:10]), 4, "source 1 cannot be calibrated"),
        (whole + "\n37 1 4 1 1 1 1", 4, "line 295: the source"),
        (whole + "\n20 51 4 1 1 1 1", 4, "conflicting duplicates"),
    ]:
        with pytest.raises(ScatterfillError, match=cause):
            load(file(text, "a.exp"), frequency=frequency)


@pytest.mark.skipif(not FRESNEL.exists(), reason="the Institut Fresnel's files are not part of the repository")
def test_the_measured_files(tmp_path):
    measured = load(FRESNEL / "rectTM_cent.exp", frequency=4)
    save(tmp_path / "a.npz", measured)
    for path in (FRESNEL / "rectTM_cent_headerless.txt", tmp_path / "a.npz"):
        np.testing.assert_equal(vars(load(path, frequency=4)), vars(measured))
    assert (measured.acquisition.mask.sum(1) == 49).all()
    assert (measured.bc, load(FRESNEL / "rectTE_8f.exp", frequency=4).bc) == ("soft", "hard")
