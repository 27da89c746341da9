"""The other learners of the published methods, at scikit-learn's defaults, and a way to add your own."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from diarisk.data.sample import Sample
from diarisk.models.base import LEAST_RISK, Model
from diarisk.models.encoding import encoding_of
from diarisk.scoring.parts.classic import Classifier, GaussianClasses, HiddenLayer, NearestRows
from diarisk.scoring.parts.kernel import SupportVectors

MAX_SVM_ROWS = 30_000
TIE_MARGIN = 1e-7  # in squared distance


@dataclass(eq=False, repr=False)
class NaiveBayes(Model):
    takes_weights = True
    var_smoothing: float = 1e-9
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        from sklearn.naive_bayes import GaussianNB

        encoding = encoding_of(sample, self.scale)
        bayes = GaussianNB(var_smoothing=self.var_smoothing).fit(
            encoding(sample.values), sample.y, sample.uneven_weight
        )
        variances = np.maximum(bayes.var_, 1e-300)
        log_priors = np.log(bayes.class_prior_) - np.log(variances).sum(axis=1) / 2
        self.part_ = GaussianClasses(encoding, bayes.theta_, variances, log_priors, LEAST_RISK)


@dataclass(eq=False, repr=False)
class Neighbours(Model):
    """k-NN. It keeps its training rows."""

    holds_rows: ClassVar[bool] = True
    n_neighbors: int = 5
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        if not 1 <= self.n_neighbors <= len(sample):
            raise ValueError(f"n_neighbors must be from 1 to the {len(sample)} training rows.")
        encoding = encoding_of(sample, self.scale)
        rows = np.ascontiguousarray(encoding(sample.values))
        self.part_ = NearestRows(encoding, rows, sample.y, self.n_neighbors, TIE_MARGIN, LEAST_RISK)


@dataclass(eq=False, repr=False)
class Svm(Model):
    """An RBF support vector machine. It keeps some training rows, and a recipe turns its margin into a risk.

    `gamma` is a multiple of scikit-learn's "scale".
    """

    gives_risks: ClassVar[bool] = False
    holds_rows: ClassVar[bool] = True
    takes_weights = True
    C: float = 1.0
    gamma: float = 1.0
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        from sklearn.svm import SVC

        if len(sample) > MAX_SVM_ROWS:
            raise ValueError(f"it would take hours on over {MAX_SVM_ROWS:,} rows. Use the kernel learner.")
        encoding = encoding_of(sample, self.scale)
        matrix, width = encoding(sample.values), len(encoding.source)
        gamma = self.gamma / (width * (matrix.var() or 1))
        machine = SVC(C=self.C, gamma=gamma).fit(matrix, sample.y, sample.uneven_weight)
        self.part_ = SupportVectors(
            encoding,
            outputs=np.arange(width),
            stretch=np.full(width, np.sqrt(gamma)),
            landmarks=machine.support_vectors_ * np.sqrt(gamma),
            weights=machine.dual_coef_[0],
            intercept=float(machine.intercept_[0]),
        )


@dataclass(eq=False, repr=False)
class NeuralNetwork(Model):
    """One hidden layer of rectified units, trained for at most `max_iter` epochs."""

    takes_weights = True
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
        encoding = encoding_of(sample, self.scale)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(encoding(sample.values), sample.y, sample.uneven_weight)
        self.part_ = HiddenLayer(encoding, tuple(network.coefs_), tuple(network.intercepts_))


@dataclass(eq=False, repr=False)
class Scikit(Model):
    """Any scikit-learn classifier. It is stored as it is, so conf/trust.yaml may have to list it."""

    holds_rows: ClassVar[bool] = True  # for all that we can tell
    estimator: Any = None
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        encoding = encoding_of(sample, self.scale)
        estimator = clone(self.estimator).fit(encoding(sample.values), sample.y)
        self.part_ = Classifier(encoding, estimator, LEAST_RISK)
