"""Ridge logistic regression that finds its own penalties, with no loop of cross-validation."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import expit

from diarisk.data.sample import Array

_ROUNDS = 30
_BLOCK = 8192


def ridge_logistic(
    matrix: Array, y: Array, weight: Array, penalty: Array, families: Array | None = None
) -> tuple[Array, float]:
    """The coefficients and the intercept, by Newton's method.

    `penalty` is each coefficient's prior precision. Given `families`, it is only where to start: the
    coefficients of a family share one precision, moved to the one that makes the data likeliest
    (MacKay's evidence update), with the start as a weak prior. `weight` is what each row counts for.
    """
    design = np.ones((len(y), matrix.shape[1] + 1), dtype=np.float32 if len(y) > 2000 else float)
    design[:, 1:] = matrix
    precision = np.append(1e-6, penalty)
    beta = np.zeros(design.shape[1])
    beta[0] = np.log((weight @ y / weight.mean() + 0.5) / (weight @ (1 - y) / weight.mean() + 0.5))
    eta = np.full(len(y), beta[0])

    def loss(eta: Array, beta: Array) -> float:
        return float(weight @ (np.logaddexp(0, eta) - y * eta) + precision @ beta**2 / 2)

    for _ in range(_ROUNDS):
        risk = expit(eta)
        hessian = _gram(design, weight * risk * (1 - risk))
        pull = hessian @ beta + (weight * (y - risk)).astype(design.dtype) @ design
        factor = cho_factor(hessian + np.diag(precision), lower=True, check_finite=False)
        step = cho_solve(factor, pull, check_finite=False) - beta
        change = design @ step.astype(design.dtype)
        before, size = loss(eta, beta), 1.0
        while size > 1e-3 and loss(eta + size * change, beta + size * step) > before + 1e-4:
            size /= 2
        beta, eta = beta + size * step, eta + size * change
        if np.sqrt(np.mean(risk * (1 - risk) * change**2)) < (1e-7 if families is None else 1e-3):
            break
        if families is not None:
            variance = np.sum(np.tril(lapack.dtrtri(factor[0], lower=True)[0]) ** 2, axis=0)
            used = np.bincount(families, (1 - precision * variance)[1:])[families]
            size_of = np.bincount(families, beta[1:] ** 2)[families]
            precision[1:] = (used + 0.5) / (size_of + 0.5 / penalty)
    return beta[1:], float(beta[0])


def _gram(design: Array, weights: Array) -> Array:
    roots = np.sqrt(weights).astype(design.dtype)[:, None]
    gram = np.zeros((design.shape[1],) * 2)
    for start in range(0, len(design), _BLOCK):
        block = design[start : start + _BLOCK] * roots[start : start + _BLOCK]
        gram += block.T @ block
    # Keeps the matrix positive definite, whatever single precision has rounded.
    return np.asarray(gram + np.diag(np.diag(gram) * 10 * np.finfo(design.dtype).eps))
