"""A scikit-learn classifier, as the native module calls it."""

from collections.abc import Callable
from typing import Any

from .errors import SettingError


class Classifier:
    """Fits a copy of an estimator for each run."""

    def __init__(self, estimator: Any, name: str | None) -> None:
        self.estimator = estimator
        self.name = name or type(estimator).__name__
        self.description = repr(estimator)
        if isinstance(estimator, type) or not hasattr(estimator, "predict_proba"):
            raise SettingError(f"`model` is {estimator!r}, but must be a classifier that has `predict_proba`")

    def fit(
        self, inputs: Any, labels: Any, weights: Any, label_count: int, seed: int
    ) -> Callable[[Any], Any]:
        """Fit to the samples, and return a function from inputs to probabilities `[cells, labels]`."""
        import numpy as np
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        estimator = clone(self.estimator, safe=False)
        if hasattr(estimator, "get_params"):
            unset = (key for key, value in estimator.get_params().items() if value is None)
            estimator.set_params(**{key: seed % 2**32 for key in unset if key.endswith("random_state")})
        if has_fit_parameter(estimator, "sample_weight"):
            estimator.fit(inputs, labels, sample_weight=weights)
        else:
            shares = weights.astype(float) / weights.sum(dtype=float)
            drawn = np.random.default_rng(seed).choice(len(labels), len(labels), p=shares)
            inputs, labels = inputs[drawn], labels[drawn]
            estimator.fit(inputs, labels)
        seen = np.unique(labels)

        def probabilities(inputs: Any) -> Any:
            table = np.zeros((len(inputs), label_count), np.float32)
            table[:, seen] = estimator.predict_proba(inputs)
            return table

        return probabilities
