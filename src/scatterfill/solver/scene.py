"""Polygons and scenes of several obstacles, refined until two meshes agree."""

import numpy as np

from scatterfill.errors import ScatterfillError
from scatterfill.shapes.obstacles import Obstacle, Smooth, require_disjoint
from scatterfill.solver.batch import Solver
from scatterfill.solver.boundary import Boundary
from scatterfill.solver.equation import Equation
from scatterfill.solver.resolution import MAX_NODES

MAX_OBSTACLES = 50


def solve_scene(scene: list[Obstacle], solver: Solver, tol: float) -> np.ndarray:
    if len(scene) == 1 and isinstance(scene[0], Smooth):
        return solver.far_fields(scene[0].curve[None], tol)[0]
    from scatterfill.solver.meshes import meshes

    if not 1 <= len(scene) <= MAX_OBSTACLES:
        raise ScatterfillError(f"a scene holds from 1 to {MAX_OBSTACLES} obstacles, not {len(scene)}")
    require_disjoint(scene)
    families = meshes(scene, solver.physics, tol)
    factor, previous, change = 0.9, None, np.inf
    while factor * sum(family.nodes for family in families) <= MAX_NODES:
        boundary = Boundary.join([family.refined(factor) for family in families])
        msr = solver.direct(Equation(boundary, solver.physics))[2][0]
        if previous is not None:
            before, change = change, float(np.linalg.norm(msr - previous) / np.linalg.norm(msr))
            # The change is the coarser mesh's error; steady convergence makes the finer one's smaller still.
            if change <= tol or (change <= 3 * tol and 10 * change < before < np.inf):
                return msr
        factor, previous = 1.5 * factor, msr
    reached = f"; {change:.0e} was reached" if change < 1 else ""
    raise ScatterfillError(
        f"this scene needs more than {MAX_NODES} nodes for a tolerance of {tol:g}{reached}. "
        "It is too large, or has too many corners or too narrow a gap: loosen the tolerance"
    )
