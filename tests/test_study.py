"""Config, plan, noise and metrics."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from workflows import ROOT, TINY, changed

from scatterfill import ScatterfillError, simulate
from scatterfill.learning.model import Model
from scatterfill.measurement.masks import Mask
from scatterfill.measurement.noise import add_noise
from scatterfill.methods.compact import Compact
from scatterfill.physics import circle, translation
from scatterfill.shapes.curves import as_xy, sample
from scatterfill.store.reading import StoredSamples
from scatterfill.study import metrics, resources
from scatterfill.study.config import validate
from scatterfill.study.plan import Plan

SHIPPED = yaml.safe_load((ROOT / "config.yaml").read_text())
ONE = "studies.tiny.experiments.one"


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("sead", 1, "sead: unknown key"),
        ("studies.tiny.train", 1, "studies.tiny.train: unknown key"),
        (f"{ONE}.mask.sise", 3, r"mask.sise: unknown key \(in tiny/one\)"),
        ("k", -1, "k: Input should be greater than 0, not -1"),
        ("family", "blobs", "unknown family 'blobs'"),
        ("mask.size", 17, "size 17 exceeds"),
        ("bc", "impedance", "needs a value"),
        ("study", "huge", "study is 'huge'"),
        (f"{ONE}.methods", {"magic": {}}, "unknown method 'magic'"),
        (f"{ONE}.methods", {"refined": {}, "compact": None}, "refined needs compact"),
        (ONE, {"phased": False, "methods": {"continuation": {}}}, "continuation needs phases"),
        (f"{ONE}.unfamiliar", {"kyte": {"count": 1}}, "unknown shape or family 'kyte'"),
        ("studies.tiny.experiments", {"a; rm -r": {}}, "should match pattern"),
    ],
)
def test_a_fault_in_the_config_is_named(path, value, message):
    with pytest.raises(ScatterfillError, match=message):
        validate(changed(TINY, path, value))


def test_the_nearest_setting_wins():
    config = validate(
        changed(TINY, "studies.tiny.experiments.two", {"k": 3, "mask": "gaps", "methods": {"compact": {"width": 8}}})
    )
    one, two = config.studies["tiny"].experiments.values()
    assert (one.k, two.k, one.mask.name, two.mask.name) == (1.5, 3, "corner", "gaps")
    assert (two.methods["compact"].width, two.methods["compact"].epochs) == (8, 20)


def test_the_paper_study_has_the_papers_sizes_and_shares_its_data():
    plan = Plan(validate(SHIPPED))
    jobs = [plan.jobs[path].spec for path in plan.upstream(plan.targets["paper"]) if "networks/cnn" in path]
    assert len({job.dataset for job in jobs}) == 1
    assert {(job.method.epochs, job.method.batch_size, job.method.learning_rate) for job in jobs} == {(200, 128, 1e-3)}
    assert {job.size for job in jobs if not job.setup.phased} == {5000, 10_000, 20_000, 40_000}
    assert sorted(job.size for job in jobs if job.method.loss == "L1") == [2000, 4000, 8000, 16_000, 16_000, 16_000]
    assert set(plan.targets["example4"]) == set(plan.targets["example4_corner"] + plan.targets["example4_random"])

    small, large = (min(jobs, key=lambda job: sign * job.size) for sign in (1, -1))
    for request in resources.mem_mb, resources.minutes:
        assert request(small, plan.config, 1) < request(large, plan.config, 1) < request(large, plan.config, 2)


def test_masks():
    index = np.arange(90 * 90).reshape(90, 90)
    np.testing.assert_array_equal(
        index[Mask.build({"name": "corner", "size": 30}).entries(90)], index[:30, -30:].ravel()
    )
    random = Mask.build("random").entries(90)
    assert (random.sum(), random[:45, 45:].sum(), random.any(0).sum(), random.any(1).sum()) == (900, 900, 30, 30)


@given(st.floats(1e-6, 1), st.integers(0, 99))
def test_noise_has_exactly_its_level_and_moduli_stay_positive(level, seed):
    rng = np.random.default_rng(seed)
    clean = rng.normal(size=(3, 40)).view(complex)
    np.testing.assert_allclose(
        np.linalg.norm(add_noise(clean, level, rng) - clean, axis=1), level * np.linalg.norm(clean, axis=1)
    )
    assert add_noise(abs(clean), level, rng).min() >= 0


def test_matrix_errors_by_hand():
    truth = np.full((1, 4, 4), 2 + 0j)
    raw, recovered = truth.copy(), truth + 0.2j
    raw[0, 2:, :2] += 1
    scores = {name: value[0] for name, value in metrics.matrix_errors(raw, recovered, truth).items()}
    assert scores == pytest.approx({"e11": 0, "e12": 0, "e21": 0.5, "e22": 0, "error": 0.1, "mse": 0.04, "psnr": 20})


@given(st.complex_numbers(max_magnitude=1.5))
def test_the_best_translation_is_found(shift):
    msr = simulate("kite", k=5, tol=1e-4).msr
    assert abs(metrics.best_shift(msr, msr * translation(5, shift, circle(90), circle(90)), 5) - shift) < 1e-6


def test_format_1_still_opens():
    folder = Path(__file__).parent / "data/format1"
    model = Model.load(folder / "compact.safetensors")
    samples = StoredSamples([folder / "shard.zarr"], 4, model.acquisition)
    for block in samples.blocks():
        np.testing.assert_allclose(
            block.msr[0], simulate(as_xy(sample(block.curves[0], 32)), k=1.5, directions=16), atol=1e-5
        )
        found = Compact().retriever(samples, model, "cpu")(block.entries).msr
        assert np.linalg.norm(found - block.msr) < 0.1 * np.linalg.norm(block.msr)
