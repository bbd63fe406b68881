"""Published fits of rate laws to real measurements."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import manyview


@pytest.mark.slow
def test_gauses_competition(mirror):
    rows = pd.read_csv(mirror / "real/gause_competition.csv").query("Treatment == 'Mixture'")
    rows = rows.rename(columns={"Volume_Species1": "N1", "Volume_Species2": "N2"})
    text = "dN1/dt = N1*(r1 + a11*N1 + a12*N2); dN2/dt = N2*(r2 + a21*N1 + a22*N2)"
    fit = manyview.fit(rows, formula=text)
    published = {"r1": 1.735, "r2": 0.810, "a11": -0.007675, "a12": -0.010787}
    published |= {"a21": -0.001688, "a22": -0.005377}
    assert {name: fit.model.values()[name] for name in published} == pytest.approx(
        published, rel=0.01
    )
    assert fit.estimate.noise_level == pytest.approx(10.1, rel=0.01)


def test_influenza_in_a_school(mirror):
    text = "dS/dt = -b*S*I/763; dI/dt = b*S*I/763 - g*I; in_bed = I; S(-1) = 762; I(-1) = 1"
    fit = manyview.fit(mirror / "real/influenza_1978.csv", formula=text, errors="constant")
    assert fit.model.values() == pytest.approx({"b": 1.669, "g": 0.4435}, rel=1e-3)
    assert [*fit.intervals().stderr] == pytest.approx([0.026, 0.016], rel=0.04)
    assert fit.goodness().rss["(all)"] == pytest.approx(4121.9, rel=1e-4)


@pytest.mark.slow
def test_phenobarbital_has_the_maximum_of_its_exact_likelihood(mirror):
    """nlme maximises a linear approximation, whose answer is less likely."""
    rows = pd.read_csv(mirror / "real/phenobarb.csv")
    text, grid = "dA/dt = -Cl/V*A; conc = A/V", np.linspace(-4.5, 4.5, 61)
    fit = manyview.fit(
        rows, view="Subject", formula=text, dose="dose", uncorrelated=True, errors="constant"
    )
    first, second = (one.ravel() for one in np.meshgrid(grid, grid))
    prior = -(first**2 + second**2) / 2 - logsumexp(-(first**2 + second**2) / 2)
    infants = [
        (one.dropna(subset="conc"), one.dropna(subset="dose")) for _, one in rows.groupby("Subject")
    ]
    infants = [
        (a.conc.to_numpy(), a.time.to_numpy()[:, None] - b.time.to_numpy(), b.dose.to_numpy())
        for a, b in infants
    ]

    def log_likelihood(point):
        Cl, V = np.exp(point[0] + point[2] * first), np.exp(point[1] + point[3] * second)
        total = 0.0
        for conc, since, doses in infants:
            curves = (np.exp(-(Cl / V)[:, None, None] * since.clip(0)) * (since >= 0)) @ doses
            misses = (conc - curves / V[:, None]) / point[4]
            total += logsumexp(
                prior - np.sum(misses**2 / 2 + np.log(point[4] * np.sqrt(2 * np.pi)), axis=1)
            )
        return total

    population = fit.model.population
    ours = np.array([*population.coefficients, *population.spreads.values(), population.noise])
    assert log_likelihood(ours) == pytest.approx(fit.log_likelihood, abs=0.1)
    assert log_likelihood([-5.093, 0.343, *ours[2:]]) < log_likelihood(ours) - 0.3
    best = minimize(lambda two: -log_likelihood([*two, *ours[2:]]), ours[:2], tol=0.1).x
    assert np.all(np.abs(best - ours[:2]) < np.sqrt(np.diag(population.covariance)) / 10)


@pytest.mark.slow
def test_the_dimethenamid_pathway(mirror):
    text = """
        dF/dt = -(k + kfb)*F + kbf*B;  dB/dt = kfb*F - kbf*B;  DMTA = F + B
        dM23/dt = f23*k*F - k23*M23
        dM27/dt = f27*k*F + k31*M31 - k27*M27
        dM31/dt = f31*k*F - k31*M31
        B_0 = 0; M23_0 = 0; M27_0 = 0; M31_0 = 0
    """
    bounds = ["k23=0:inf", "f31=0:1"]
    fit = manyview.fit(
        mirror / "real/dimethenamid.csv", view="soil", formula=text, population=True, bound=bounds
    )
    assert fit.aic < 1832
    typical = fit.population().xs("typical", level="what").value
    published = {"k": 0.0607, "k23": 0.0125, "k27": 0.0165, "k31": 0.0163}
    assert typical[[*published]].to_dict() == pytest.approx(published, rel=0.15)
