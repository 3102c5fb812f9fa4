"""Refinement, with small networks that are trained here."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely
from helpers import Simulated, error

from scatterfill import simulate
from scatterfill.inversion import hypotheses
from scatterfill.inversion.fitting import Fit
from scatterfill.inversion.problem import Problem, solver_for
from scatterfill.inversion.refiner import Refiner
from scatterfill.inversion.series import Sampler, SeriesFit, disc_power
from scatterfill.learning.model import Model
from scatterfill.learning.run import Run
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.measurement.noise import add_noise
from scatterfill.methods.compact import Compact
from scatterfill.physics import Physics, circle, translation
from scatterfill.shapes import curves
from scatterfill.shapes.families import Family
from scatterfill.shapes.named import NAMED
from scatterfill.study.config import Setup
from scatterfill.study.metrics import best_shift, hausdorff

BLOCK = Setup()
SMALLER = {"k": 3, "directions": 48, "mask": {"name": "corner", "size": 24}}


@cache
def refiner(setup, family="paper"):
    several = family == "broad" or not setup.phased
    method = Compact(
        epochs=12, batch_size=128, width=64, inputs=96, outputs=64, guesses=1 + 3 * several, shape_weight=2
    )
    samples = Simulated(setup.acquisition(), 3000, family=family, tol=1e-3)
    if family == "broad" and not setup.phased:
        samples.curves = curves.moved(samples.curves, -curves.centroid(samples.curves))
        samples.msr = solver_for(samples.acquisition).far_fields(samples.curves, 1e-3)
    weights, losses = method.train(samples, Run())
    model = Model(weights, samples.acquisition, method.model_dump(), {"name": family}, len(samples), losses)
    return Refiner(model, samples.acquisition, setup.directions)


def measured(setup, msr, noise):
    return add_noise(setup.acquisition().observe(msr), noise, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("setup", "clean", "noisy"),
    [
        (BLOCK, 1e-6, 0.006),
        (Setup(bc="hard"), 1e-5, 0.01),
        (Setup(bc="impedance", impedance=0.5), 1e-5, 0.01),
        (Setup(phased=False, **SMALLER), 1e-5, 0.05),
        (Setup(k=3, directions=48, mask={"name": "gaps", "missing": 0.8}), 1e-6, 0.003),
    ],
    ids=["soft", "hard", "impedance", "moduli", "gaps"],
)
def test_held_out_shapes_are_retrieved_to_the_noise(setup, clean, noisy):
    truth = Simulated(setup.acquisition(), 12, "test", tol=1e-10).msr
    for noise, bound in (0, clean), (0.01, noisy):
        assert error(refiner(setup)(measured(setup, truth, noise)).msr, truth).mean() < bound


def test_the_estimates_of_noise_and_error_hold():
    test = Simulated(BLOCK.acquisition(), 100, "test", tol=1e-10)
    found = refiner(BLOCK)(measured(BLOCK, test.msr, 0.02))
    ratios = error(found.msr, test.msr) / found.error_estimate
    assert (ratios < 2).mean() >= 0.95 and np.median(ratios) > 1 / 3
    np.testing.assert_allclose(found.noise, 0.02, rtol=0.06)
    np.testing.assert_allclose(found.misfit, 0.02, rtol=0.02)
    assert 0.5 < (abs(found.msr - test.msr) ** 2 / found.std**2).mean() < 1.1
    lit = found.boundary.imag < 0  # the block's sources and receivers are all below
    assert found.boundary_std[~lit].mean() > 3 * found.boundary_std[lit].mean()


@pytest.mark.parametrize("name", ["kite", "square", "l-shape", "peanut"])
def test_unfamiliar_shapes_are_found_wherever_they_stand(name):
    setup, shape = Setup(**SMALLER), NAMED[name].rotated(3.3, 0.7 - 0.4j)
    truth = simulate(shape, k=3, directions=48).msr
    found = refiner(setup, "broad")(measured(setup, truth, 0.01)[None])
    assert error(found.msr[0], truth) < min(0.1, 3 * found.error_estimate[0])
    assert hausdorff(found.boundary[0], shape.outline()) < 0.25
    assert shapely.is_valid(shapely.Polygon(curves.as_xy(found.boundary[0])))


def test_a_symmetry_gives_the_shadow_side_but_does_not_hide_a_flaw():
    setup, t = Setup(**SMALLER), circle(64)
    for flaw, bound in (0, 0.004), (0.08, 0.1):
        z = (1.3 + 0.3 * np.cos(4 * t + 1)) * np.exp(1j * t) * (1 + flaw * np.exp(8 * (np.sin(t) - 1)))
        truth = simulate(curves.as_xy(z + 0.3), k=3, directions=48).msr
        found = refiner(setup, "broad")(measured(setup, truth, 0.01)[None])
        assert error(found.msr[0], truth) < min(bound, 3 * found.error_estimate[0])


def test_noise_alone_does_not_send_a_member_of_the_family_to_the_search(monkeypatch):
    monkeypatch.delattr(Refiner, "_anywhere")
    setup = Setup(k=3, directions=48, mask={"name": "gaps", "missing": 0.8})
    truth = Simulated(setup.acquisition(), 5, "test", tol=1e-10).msr.repeat(400, 0)
    found = refiner(setup)(measured(setup, truth, 0.01))
    assert error(found.msr, truth).mean() < 0.003
    # No single row has enough entries to show the noise.
    assert found.noise.mean() == pytest.approx(0.01, rel=0.05)
    assert np.median(found.error_estimate / error(found.msr, truth)) < 3


def test_a_false_minimum_of_moduli_is_left_along_its_valley():
    """Moduli hardly tell a small shape from its neighbours that are nearly translations of it."""
    acquisition = Setup(phased=False).acquisition()
    shape, wrong = Family.build("paper").sample(0, "test", 3129, 3130), np.random.default_rng(0).normal(size=(16, 11))
    guesser = refiner(BLOCK).guesser
    problem, space = Problem(acquisition, 2), guesser.family_space(18)
    data = problem.data(acquisition.observe(solver_for(acquisition).far_fields(shape, 1e-10)))
    fits = Fit.start(problem, space[:16], shape + 0.6 * (wrong[:, 1:] * space.scales[0, 1:]) @ space.basis[1:], data)
    misfits = fits.improve(30).misfit
    stuck = fits[[np.where(misfits > 1e-6, misfits, np.inf).argmin()]]
    assert 1e-4 < stuck.misfit[0] < 1e-3
    assert Fit.start(problem, space, stuck.along_valleys()[0], data).improve(30).misfit.min() < 1e-7


def test_moduli_give_the_shape_about_its_centroid():
    setup = Setup(phased=False, **SMALLER)
    truth = simulate(NAMED["ellipse"].rotated(0.5, 1 + 1j), k=3, directions=48).msr
    found = refiner(setup, "broad")(measured(setup, truth, 0.01)[None])
    shift = best_shift(found.msr[0], truth, 3)
    assert abs(shift - (1 + 1j)) < 0.02
    assert (
        error(found.msr[0] * translation(3, shift, circle(48), circle(48)), truth) < 3 * found.error_estimate[0] < 0.3
    )


def test_data_that_no_shape_explains_are_never_called_a_good_fit():
    setup = Setup(**SMALLER)
    truth = simulate(
        *(curves.as_xy(side + 0.4 * np.exp(1j * circle(8))) for side in (-1.6, 1.6)), k=3, directions=48
    ).msr
    entries = measured(setup, 1j * truth, 0.01)[None]  # two obstacles, and a wrong phase
    found = refiner(setup, "broad")(entries)
    assert not found.explained[0] and found.misfit[0] > 0.1
    assert found.error_estimate[0] > error(found.msr[0], 1j * truth) / 3
    assert np.linalg.norm(setup.acquisition().observe(found.msr) - entries) < found.misfit[0] * np.linalg.norm(entries)


@pytest.mark.parametrize("setup", [BLOCK, Setup(phased=False), Setup(mask="gaps", bc="hard")])
@pytest.mark.parametrize("kind", ["curve", "polygon"])
def test_the_gradient_of_the_misfit_matches_finite_differences(setup, kind):
    problem = Problem(setup.acquisition(), 2)
    data = problem.data(setup.acquisition().observe(simulate("ellipse", k=5, bc=setup.bc).msr)[None])
    start = (NAMED["triangle"].vertices if kind == "polygon" else curves.resized(NAMED["kite"].curve, 3))[None]
    space = (
        hypotheses.polygon_space(start)
        if kind == "polygon"
        else hypotheses.curve_space(start, hypotheses.curve_priors(3)[:1])
    )
    fit = Fit.start(problem, space, start, data, 1e-8)
    step = 1e-6 * np.random.default_rng(0).normal(size=fit.theta.shape)
    ahead, behind = (problem.linearise(space, fit.theta + sign * step, data, 1e-8).squares[0] for sign in (1, -1))
    assert (behind - ahead) / 4 == pytest.approx(
        (fit.state.gradient * step).sum(), rel=0.05 if kind == "polygon" else 1e-4
    )


def test_a_far_field_gives_the_field_at_any_antennas():
    rng = np.random.default_rng(0)
    near = Acquisition(
        Physics(4), rng.uniform(0, 6, 5), rng.uniform(0, 6, 7), np.ones((5, 7), bool), True, 6.0, 8.0, 0.5 - 1j
    )
    want = solver_for(near).far_fields(NAMED["kite"].curve[None], 1e-10)
    assert error(Sampler(near, 90).matrices(simulate("kite", k=4).msr), want) < 1e-8
    moved = simulate(
        NAMED["kite"].rotated(0, -near.hub),
        k=4,
        incident=near.incident,
        observation=near.observation,
        source_radius=6,
        receiver_radius=8,
    )
    assert error(want * translation(4, -near.hub, near.incident, near.observation), moved.msr) < 1e-9


def test_the_series_fills_gaps_that_reciprocity_closes():
    truth = simulate("kite", k=2, directions=40).msr
    half = np.triu(np.ones((40, 40), bool))
    acquisition = replace(Setup(k=2, directions=40, mask="gaps").acquisition(), mask=np.roll(half, 20, 1))
    assert error(SeriesFit(acquisition, disc_power(12))(acquisition.observe(truth)[None], 40)[0], truth) < 1e-4
