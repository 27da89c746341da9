"""The other learners of the published methods, at scikit-learn's defaults, and a way to add your own."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from diarisk.data.sample import Array, Sample
from diarisk.models.base import Model, to_log_odds
from diarisk.models.encoding import Encoding
from diarisk.models.learners.kernel import rbf_sum

MAX_SVM_ROWS = 30_000


class Scaled(Model):
    scale: str

    def _matrix(self, sample: Sample) -> Array:
        self.encoding_ = Encoding.of(sample, self.scale)
        return self.encoding_(sample.values)


@dataclass(eq=False, repr=False)
class NaiveBayes(Scaled):
    var_smoothing: float = 1e-9
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        from sklearn.naive_bayes import GaussianNB

        bayes = GaussianNB(var_smoothing=self.var_smoothing).fit(self._matrix(sample), sample.y)
        self.means_, self.variances_ = bayes.theta_, np.maximum(bayes.var_, 1e-300)
        self.priors_ = np.log(bayes.class_prior_) - np.log(self.variances_).sum(axis=1) / 2

    def log_odds(self, values: Array) -> Array:
        matrix = self.encoding_(values)
        other, case = (
            self.priors_[k] - (matrix - self.means_[k]) ** 2 @ (0.5 / self.variances_[k]) for k in (0, 1)
        )
        return np.asarray(np.clip(case - other, *to_log_odds(np.array([0.0, 1.0]))))


@dataclass(eq=False, repr=False)
class Neighbours(Scaled):
    """k-NN. It keeps its training rows."""

    holds_rows: ClassVar[bool] = True
    n_neighbors: int = 5
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        if not 1 <= self.n_neighbors <= len(sample):
            raise ValueError(f"n_neighbors must be from 1 to the {len(sample)} training rows.")
        self.rows_, self.y_ = np.ascontiguousarray(self._matrix(sample)), sample.y

    def log_odds(self, values: Array) -> Array:
        return to_log_odds(
            self.y_[nearest(self.encoding_(values), self.rows_, self.n_neighbors)].mean(axis=1)
        )


def nearest(points: Array, rows: Array, count: int) -> Array:
    """The positions of each point's nearest rows.

    Coarse data has many ties. They go to the earlier row, so that a patient's risk does not depend on
    rounding, and through that on who else is scored in the same call.
    """
    lengths = np.einsum("ij,ij->i", rows, rows) + 1e-7 * np.arange(len(rows)) / len(rows)
    step = max(1, 2**18 // len(rows))
    distances = (
        lengths - points[start : start + step] @ (2 * rows.T) for start in range(0, len(points), step)
    )
    return np.vstack([np.argpartition(block, count - 1, axis=1)[:, :count] for block in distances])


@dataclass(eq=False, repr=False)
class Svm(Scaled):
    """An RBF support vector machine. It keeps some training rows, and a recipe turns its margin into a risk.

    `gamma` is a multiple of scikit-learn's "scale".
    """

    gives_risks: ClassVar[bool] = False
    holds_rows: ClassVar[bool] = True
    C: float = 1.0
    gamma: float = 1.0
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        from sklearn.svm import SVC

        if len(sample) > MAX_SVM_ROWS:
            raise ValueError(f"it would take hours on over {MAX_SVM_ROWS:,} rows. Use the kernel learner.")
        matrix = self._matrix(sample)
        gamma = self.gamma / (matrix.shape[1] * (matrix.var() or 1))
        machine = SVC(C=self.C, gamma=gamma).fit(matrix, sample.y)
        self.stretch_ = float(np.sqrt(gamma))
        self.vectors_ = machine.support_vectors_ * self.stretch_
        self.weights_, self.intercept_ = machine.dual_coef_[0], float(machine.intercept_[0])

    def log_odds(self, values: Array) -> Array:
        return rbf_sum(self.encoding_(values) * self.stretch_, self.vectors_, self.weights_) + self.intercept_


@dataclass(eq=False, repr=False)
class NeuralNetwork(Scaled):
    """One hidden layer of rectified units, trained for at most `max_iter` epochs."""

    units: int = 100
    alpha: float = 1e-4
    max_iter: int = 200
    scale: str = "standard"
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.neural_network import MLPClassifier

        network = MLPClassifier(
            (self.units,), alpha=self.alpha, max_iter=self.max_iter, random_state=self.random_state
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(self._matrix(sample), sample.y)
        self.weights_, self.biases_ = network.coefs_, network.intercepts_

    def log_odds(self, values: Array) -> Array:
        hidden = np.maximum(self.encoding_(values) @ self.weights_[0] + self.biases_[0], 0)
        return np.asarray((hidden @ self.weights_[1] + self.biases_[1])[:, 0])


@dataclass(eq=False, repr=False)
class Scikit(Scaled):
    """Any scikit-learn classifier. It is stored as it is, so conf/trust.yaml may have to list it."""

    holds_rows: ClassVar[bool] = True  # for all that we can tell
    estimator: Any = None
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        self.estimator_ = clone(self.estimator).fit(self._matrix(sample), sample.y)

    def log_odds(self, values: Array) -> Array:
        return to_log_odds(self.estimator_.predict_proba(self.encoding_(values))[:, 1])
