"""Ridge logistic regression along a path of penalties, for several sets of training questions at once."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from crowdworth.study.scores import log_loss

_NEWTON_STEPS, _HALVINGS = 50, 20


def principal_axes(centred: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the rows. Turning to them changes no ridge fit, and makes each quick."""
    wide = centred.shape[1] > len(centred)
    spread, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = spread > 1e-12 * max(spread[-1], 1)
    return centred.T @ axes[:, kept] / np.sqrt(spread[kept]) if wide else axes[:, kept]


def ridge_path(
    design: np.ndarray, outcomes: np.ndarray, penalties: np.ndarray, trained: np.ndarray
) -> Iterator[np.ndarray]:
    """For each λ, the minimisers of total log loss + λ‖w‖²/2: a row for each mask of questions in `trained`.

    The last column is the intercept's.
    """
    coefficients, margins = np.zeros((len(trained), design.shape[1])), np.zeros(trained.shape)
    # Single precision is enough for a step's direction, since the gradient is exact.
    rough = design.astype(np.float32)
    for penalty in penalties:
        # The trace of a penalty keeps the intercept finite when a fold holds one outcome.
        ridge = np.append(np.full(design.shape[1] - 1, penalty), 1e-6)
        for _ in range(_NEWTON_STEPS):
            p = expit(margins)
            gradient = (trained * (p - outcomes)) @ design + ridge * coefficients
            step = _newton_step(rough, (trained * p * (1 - p)).astype(np.float32), ridge, gradient)
            shift, before = step @ design.T, np.sum(trained * log_loss(margins, outcomes))
            for length in 0.5 ** np.arange(_HALVINGS):
                moved, shifted = coefficients - length * step, margins - length * shift
                saved = before - np.sum(trained * log_loss(shifted, outcomes))
                if saved >= np.sum(ridge * (moved**2 - coefficients**2)) / 2:
                    break
            coefficients, margins = moved, shifted
            if np.vdot(gradient, step) < 1e-3:
                break
        yield coefficients


def _newton_step(
    design: np.ndarray, variances: np.ndarray, ridge: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """By conjugate gradients, which never form the Hessian. On principal axes it is nearly diagonal."""
    scale = (variances @ design**2 + ridge) ** -0.5

    def curvature(flat: np.ndarray) -> np.ndarray:
        step = scale * flat.reshape(scale.shape)
        return (scale * ((variances * (step.astype(np.float32) @ design.T)) @ design + ridge * step)).ravel()

    hessian = LinearOperator((scale.size, scale.size), curvature, dtype=float)
    return scale * cg(hessian, (scale * gradient).ravel(), rtol=0.03)[0].reshape(scale.shape)
