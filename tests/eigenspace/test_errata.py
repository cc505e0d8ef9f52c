"""A proof of each entry of docs/errata.md."""

import numpy as np
import pytest
import sympy as sp

from reference.eigenspace.energies import energy
from reference.eigenspace.robust import psi, weight
from reference.eigenspace.solvers import artur_step, legend_step
from reference.forest.splits import offset_uncertainty
from reference.forest.votes import leaf_stamp

x, sigma = sp.symbols("x sigma", positive=True)
TABLE_1 = {"HS": 2 * sp.sqrt(1 + x**2) - 2, "HL": sp.log(1 + x**2), "GM": x**2 / (1 + x**2)}
WEIGHTS = {"HS": 1 / sp.sqrt(1 + x**2), "HL": 1 / (1 + x**2), "GM": 1 / (1 + x**2) ** 2}
# A window, and two vectors that span the eigenspace. Both steps start from c = 0, with σρ = 10.
COUNTEREXAMPLES = {
    "HS": ([-13, 75, 0], [[8, 7, -5], [6, 4, 6]]),
    "HL": ([-47, -8, 0], [[6, -4, -5], [-5, 1, -4]]),
    "GM": ([-50, -4, 1, -7], [[11, -9, 10, 6], [8, -2, -4, 2]]),
}
every_rho = pytest.mark.parametrize("rho", TABLE_1)


def test_equation_3_integrates_to_one_only_with_the_corrected_normaliser():
    dimensions = sp.Symbol("n", positive=True, integer=True)
    mass = (2 * sp.integrate(sp.exp(-(x**2) / (2 * sigma)), (x, 0, sp.oo))) ** dimensions
    assert sp.simplify(mass / (2 * sp.pi * sigma) ** (dimensions / 2)) == 1
    printed = mass / (sp.sqrt(2 * sp.pi) * sigma**dimensions)
    assert sp.simplify(printed.subs({dimensions: 2, sigma: 1})) == sp.sqrt(2 * sp.pi)


@every_rho
def test_the_weight_is_zero_over_zero_at_zero_with_the_limit_one(rho):
    slope = TABLE_1[rho].diff(x)
    assert slope.subs(x, 0) == 0
    assert sp.simplify(slope / (2 * x) - WEIGHTS[rho]) == 0
    assert sp.limit(slope / (2 * x), x, 0) == 1 == weight(np.zeros(1), rho=rho)


@every_rho
def test_psi_is_what_the_weighted_square_leaves_of_rho(rho):
    b, left = WEIGHTS[rho], TABLE_1[rho] - WEIGHTS[rho] * x**2
    for value in (sp.Rational(1, 3), 2, 7):
        assert psi(np.array(float(b.subs(x, value))), rho=rho) == pytest.approx(float(left.subs(x, value)))


@every_rho
def test_the_b_of_equation_10_is_sigma_times_the_b_of_equation_9(rho):
    w = sp.Symbol("w", positive=True)
    # Where (x − b)² + ξ(b) touches ρ(x), their slopes in x agree: 2(x − b) = ρ′(x).
    of_equation_9 = (x - TABLE_1[rho].diff(x) / 2).subs(x, w / sigma)
    of_equation_10 = w * (1 - WEIGHTS[rho].subs(x, w / sigma))
    assert sp.simplify(of_equation_10 / of_equation_9) == sigma


@every_rho
def test_a_legend_step_can_lower_the_energy_further_than_an_artur_step(rho):
    window, spanning = COUNTEREXAMPLES[rho]
    y, A = sp.Matrix(window) / 10, sp.Matrix(spanning).T
    B = sp.diag(*(WEIGHTS[rho].subs(x, value) for value in y)).evalf(50)
    moves = (A * (A.T * B * A).solve(A.T * B * y), A * (A.T * A).solve(A.T * B * y))
    artur, legend = (sum(TABLE_1[rho].subs(x, value) for value in y - move).evalf(50) for move in moves)
    assert legend < artur - 1e-6

    y, U, zeros = np.array(window, float), np.linalg.qr(np.transpose(spanning))[0], np.zeros(2)
    ours = [
        energy(y, step(y, zeros, U, zeros, 10, rho=rho), U, zeros, 10, rho=rho)
        for step in (artur_step, legend_step)
    ]
    assert ours == pytest.approx([float(artur), float(legend)], rel=1e-12)


def test_equation_6_of_hu_is_a_squared_norm():
    d = sp.Matrix([[1, 2], [4, -2], [-2, 6]])
    deviations = [d.row(i) - sp.ones(1, 3) * d / 3 for i in range(3)]
    with pytest.raises(sp.NonSquareMatrixError):
        deviations[0] ** 2
    everything = np.ones((1, 3), bool)
    ours = offset_uncertainty(everything, everything[0], np.array(d, int))
    assert ours.tolist() == [float(sum(deviation.norm() ** 2 for deviation in deviations))] == [50]


def test_a_leaf_votes_c_l_in_all_only_if_each_vote_is_divided_by_the_size_of_d_l():
    stamp = leaf_stamp(0.6, np.array([[1, -2], [1, -2], [0, 1]]), (3, 5))
    assert stamp.sum() == pytest.approx(0.6)
    assert (stamp[0, 4], stamp[1, 1]) == pytest.approx((0.4, 0.2))
