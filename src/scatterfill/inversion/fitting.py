"""Levenberg–Marquardt on a batch of shapes, towards the most probable shape under each one's prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scatterfill.inversion.problem import Data, Linearisation, Problem
from scatterfill.inversion.spaces import Space

COARSEST, FINEST = 3e-3, 3e-8  # solver tolerances; the data of the studies are solved to 1e-10
SETTLED = 0.2  # a step that promises less gain in χ² is not worth a solve


@dataclass
class Fit:
    problem: Problem
    space: Space
    data: Data
    theta: np.ndarray
    state: Linearisation
    damping: np.ndarray

    @classmethod
    def start(cls, problem: Problem, space: Space, shapes: np.ndarray, data: Data, tol: float = COARSEST) -> Self:
        """`shapes` holds equally many starts for each measurement, one after the other."""
        theta, data = space.coordinates(shapes), data[np.arange(len(data.rows)).repeat(len(shapes) // len(data.rows))]
        state = problem.linearise(space, theta, data, tol)
        return cls(problem, space, data, theta, state, np.full(len(theta), 0.02))

    def __len__(self) -> int:
        return len(self.theta)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        parts = self.space, self.data, self.theta, self.state, self.damping
        return type(self)(self.problem, *(part[rows] for part in parts))  # type: ignore[arg-type]

    def __setitem__(self, rows: np.ndarray, other: Self) -> None:
        """Take over fits of the same data in the same space."""
        self.theta[rows], self.state[rows], self.damping[rows] = other.theta, other.state, other.damping

    @property
    def shapes(self) -> np.ndarray:
        return self.space.shapes(self.theta)

    @property
    def outline(self) -> np.ndarray:
        """Of the first shape."""
        return self.space.outlines(self.shapes[:1])[0]

    @property
    def misfit(self) -> np.ndarray:
        return np.sqrt(self.state.squares / self.data.power)

    @property
    def unexplained(self) -> np.ndarray:
        """The part of the misfit that is not noise."""
        return np.sqrt(self.problem.excess(self.state) / self.data.power)

    @property
    def variance(self) -> np.ndarray:
        floor = (FINEST / 30) ** 2 * self.data.power / 100
        return np.nan_to_num(self.problem.variance(self.state), posinf=1) + floor

    def along_valleys(self) -> np.ndarray:
        """Shapes [fit, start, mode] along the directions that the data fix least, where other minima lie."""
        weakest = np.linalg.eigh(self.state.hessian)[1].mT[:, :3] * self.space.scales[:, None]
        steps = np.concatenate([step * weakest for step in (-2.5, -1.5, -0.8, 0.8, 1.5, 2.5)], 1)
        return self.shapes[:, None] + steps @ self.space.basis

    def cost(self, variance: float | np.ndarray) -> np.ndarray:
        """Minus twice the logarithm of the posterior density."""
        return self.state.squares / variance + (self.theta**2).sum(-1)

    def surprise(self, variance: float) -> np.ndarray:
        """Minus twice the log evidence, by Laplace's method: the cost, and a price for each freedom used."""
        volume = np.log1p(np.linalg.eigvalsh(self.state.hessian).clip(0, None) / variance).sum(-1)
        return self.cost(variance) + volume + self.space.handicap

    def improve(self, steps: int, finest: float = FINEST) -> Self:
        active, eye = np.isfinite(self.state.squares), np.eye(self.theta.shape[1])
        for _ in range(steps):
            rows = np.flatnonzero(active)
            if not len(rows):
                break
            now = self[rows]
            variance, state = now.variance, now.state
            pull = state.gradient - variance[:, None] * now.theta
            stiffness = variance + now.damping * (self.problem.excess(state) + variance)
            step = np.linalg.solve(state.hessian + stiffness[:, None, None] * eye, pull[..., None])[..., 0]
            active[rows] = moving = ((pull * step).sum(-1) > SETTLED * variance) & (now.misfit > finest / 3)
            if not moving.any():
                break
            rows, now, step, variance = rows[moving], now[moving], step[moving], variance[moving]
            tol = float(np.clip(now.misfit.min() / 100, finest, COARSEST))
            trial = now.problem.linearise(now.space, now.theta + step, now.data, tol)
            better = trial.squares / variance + ((now.theta + step) ** 2).sum(-1) < now.cost(variance)
            self.theta[rows[better]] += step[better]
            self.state[rows[better]] = trial[better]
            self.damping[rows] = np.where(better, now.damping / 4, np.maximum(now.damping * 8, 0.3))
        return self
