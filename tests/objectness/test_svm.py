import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from eigenvote.svm import fit_linear, logistic, squared_hinge


@pytest.mark.parametrize("noise", [0.0, 2.0], ids=["separable", "overlapping"])
@pytest.mark.parametrize("cost", [0.01, 10.0])
@pytest.mark.parametrize(
    ("loss", "oracle"),
    [(squared_hinge, LinearSVC(dual=False)), (logistic, LogisticRegression())],
    ids=["svm", "logistic"],
)
def test_fit_agrees_with_scikit_learn(loss, oracle, cost, noise):
    rng = np.random.default_rng(0)
    features = rng.normal(1, [1, 2, 3, 0.5], (300, 4))
    positive = features @ [1, -1, 0.5, 0] + rng.normal(0, noise, 300) > 2
    # As a feature, the bias is penalised like any other weight.
    oracle.set_params(fit_intercept=False, tol=1e-10, max_iter=10_000)
    oracle.fit(np.column_stack([features, np.ones(300)]), positive, np.full(300, cost))
    weights, bias = fit_linear(features, positive, cost, loss)
    np.testing.assert_allclose([*weights, bias], oracle.coef_[0], atol=1e-3)


def test_one_class_and_no_examples_give_finite_fits():
    assert fit_linear(np.zeros((50, 1)), np.zeros(50, bool), 100).bias == pytest.approx(-1, abs=1e-3)
    assert fit_linear(np.zeros((0, 1)), np.zeros(0, bool), 100).bias == 0
