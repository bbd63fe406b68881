"""Populations of real measurements, against R's nlme and published fits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import log_softmax, logsumexp

from manyview import fit
from support import EXAMPLES, figures_of, summed_on_a_grid

AS_IN_R = {"population": True, "errors": "constant"}


def assert_near(values, references):
    """Within a fifth of each reference's standard error."""
    for value, (reference, error) in zip(values, references, strict=True):
        assert value == pytest.approx(reference, abs=error / 5)


def test_orange_trees():
    law = {"formula": "top/(1 + exp((mid - age)/width))", "shared": ["mid", "width"]}
    result = fit(EXAMPLES / "orange.csv", distribution={"top": "normal"}, **law, **AS_IN_R)
    typical = figures_of(result, "typical")[["top", "mid", "width"]]
    assert_near(typical, [(191.05, 16.15), (722.6, 35.2), (344.2, 27.1)])
    assert figures_of(result, "spread")["top"] == pytest.approx(31.48, rel=0.02)
    assert result.log_likelihood == pytest.approx(-131.585, abs=0.5)


def test_theophylline_is_more_exact_than_in_nlme(mirror):
    data = pd.read_csv(mirror / "real/theoph_doses.csv")
    law = "Dose*ke*ka/(Cl*(ka - ke))*(exp(-ke*Time) - exp(-ka*Time))"
    columns = {"view": "Subject", "x": ["Time", "Dose"], "y": "conc"}
    result = fit(data, formula=law, shared=["ke"], **columns, **AS_IN_R)
    logs = np.log(figures_of(result, "typical")[["ke", "ka", "Cl"]])
    assert_near(logs, [(-2.4547, 0.0525), (0.4657, 0.1986), (-3.2272, 0.06)])

    def exact(log_ke, log_ka, log_Cl, of_ka, of_Cl, noise):
        def log_densities(rows, u, v):
            ke, ka, Cl = np.exp(log_ke), np.exp(log_ka + of_ka * u), np.exp(log_Cl + of_Cl * v)
            shape = np.exp(-ke * rows["Time"]) - np.exp(-ka * rows["Time"])
            return stats.norm.logpdf(
                rows["conc"], rows["Dose"] * ke * ka / Cl / (ka - ke) * shape, noise
            )

        return summed_on_a_grid(data, "Subject", log_densities)

    ours = exact(*logs, *figures_of(result, "spread")[["ka", "Cl"]], result.model.population.noise)
    theirs = exact(-2.4547, 0.4657, -3.2272, 0.644, 0.167, 0.7093)
    assert result.log_likelihood == pytest.approx(ours, abs=0.02)
    assert theirs < ours < -177.02 - 0.5  # what nlme prints is an approximation's


def test_carbon_dioxide_uptake_by_type(mirror):
    result = fit(
        mirror / "real/co2_uptake.csv",
        view="Plant",
        x="conc",
        y="uptake",
        formula="Asym*(1 - exp(-k*(conc - c0)))",
        shared=["k", "c0"],
        group="Type",
        reference="Quebec",
        distribution={"Asym": "normal"},
        **AS_IN_R,
    )
    values = figures_of(result, "typical")["Asym"].max(), figures_of(result, "difference")["Asym"]
    assert_near(values, [(40.20, 2.19), (-15.40, 3.07)])
    assert figures_of(result, "spread")["Asym"] == pytest.approx(5.12, abs=0.02)
    assert result.log_likelihood == pytest.approx(-199.21, abs=0.5)


def test_vinclozolin_is_more_exact_than_in_nlme(mirror):
    data, normal = pd.read_csv(mirror / "real/vinclozolin.csv"), dict.fromkeys("deb", "normal")
    law = "d/(1 + (conc/e)**b)"
    result = fit(data, view="exper", formula=law, distribution=normal, correlated=True, **AS_IN_R)
    typical, population = figures_of(result, "typical")[[*"deb"]], result.model.population
    assert_near(typical[[*"db"]], [(1987, 322), (0.538, 0.071)])
    assert result.log_likelihood == pytest.approx(-340.75, abs=0.5)

    axes = [np.linspace(-4, 4, count) for count in (121, 121, 13)]
    u = np.reshape(np.meshgrid(*axes), (3, -1))

    def exact(centre, root, noise):
        """The law is undefined for an e below 0, which so has no chance."""
        values = np.array(centre)[:, None] + root @ u
        is_defined = np.all(values > 0, axis=0)
        (d, e, b), total = values[:, is_defined], 0
        prior = log_softmax(-np.sum(u**2, axis=0) / 2)[is_defined]
        for _, rows in data.groupby("exper"):
            curves = d / (1 + (rows[["conc"]].to_numpy() / e) ** b)
            total += logsumexp(
                prior + stats.norm.logpdf(rows[["effect"]], curves, noise).sum(axis=0)
            )
        return total

    spreads = np.array([758.878, 0.069702, 0.15226])  # of nlme 3.1, which gives the published fit
    correlations = [[1, -0.53701, -0.89260], [-0.53701, 1, 0.85934], [-0.89260, 0.85934, 1]]
    theirs = exact(
        [1987.31, 0.101356, 0.538152], spreads[:, None] * np.linalg.cholesky(correlations), 100.09
    )
    ours = exact(typical, np.array(population.root), population.noise)
    assert result.log_likelihood == pytest.approx(ours, abs=0.1)
    assert ours > theirs


def test_viral_loads_below_a_limit(mirror):
    data = pd.read_csv(mirror / "real/uti_viral_load.csv")
    months = pd.get_dummies(data.Fup, prefix="month", drop_first=True, dtype=float)
    y = np.where(data.RNAcens == 1, "<", "") + np.log10(data.RNA).astype(str)
    law = " + ".join(["level", *(f"K{at}*{name}" for at, name in enumerate(months, 1))])
    rows = months.assign(view=data.Patid, y=y)
    result = fit(rows, formula=law, distribution={"level": "normal"}, **AS_IN_R)
    variances = np.square([figures_of(result, "spread")["level"], result.model.population.noise])
    assert variances == pytest.approx([0.765, 0.341], abs=0.005)
    assert result.log_likelihood == pytest.approx(-412.04, abs=0.02)


@pytest.mark.slow
def test_chicks_on_four_diets(mirror):
    columns = {"view": "Chick", "x": "Time", "y": "weight"}
    result = fit(mirror / "real/chick_weight.csv", law="logistic", group="Diet", **columns)
    data = pd.read_csv(mirror / "real/chick_weight.csv").query("Time == 20")
    medians = data.groupby("Diet").weight.median()
    typical = result.predict(pd.DataFrame({"Diet": medians.index, "Time": 20}))
    assert typical == pytest.approx(medians, rel=0.2)
    assert len(result.values()) == 50
