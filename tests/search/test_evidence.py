"""The prior on formulas, and the evidence for a law."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from manyview.core.views import View
from manyview.model.families.normal import Known
from manyview.model.parser import parse
from manyview.search.weigh import evidence
from manyview.search.weigh.bench import Bench
from manyview.search.weigh.candidates import lettered
from manyview.search.weigh.prior import learnt_prior
from manyview.search.weigh.shapes import Outline


@pytest.mark.parametrize(
    "spellings",
    [
        ["A*X/(B + X)", "X/(A + B*X)", "A/(1 + B/X)", "1/(A + B/X)"],
        ["A*exp(-X/B)", "exp(A - B*X)", "A/exp(B*X)"],
        ["A*log(X/B)", "A + B*log(X)"],
        ["A/(1 + exp(-B*(X - C)))", "A/(B + exp(C*X))"],
        ["A*X**B", "exp(A + B*log(X))", "(X/A)**B"],
    ],
)
def test_spellings_of_one_family_have_one_shape(spellings):
    shapes = {Outline(parse(one)).shape(is_signed=False) for one in spellings}
    assert len(shapes) == 1 and Outline(parse("A*X/(B + X**2)")).shape(False) not in shapes


def test_the_prior_prefers_laws_then_their_parts_and_then_strange_formulas():
    formulas = (
        "A*X/(B + X)",
        "A*exp(-X/B)/sqrt(1 + (X/C)**2)",
        "square(square(A/X - B)/X + exp(C/X**3))",
    )
    known, composed, strange = (learnt_prior().nats(parse(one), 1) for one in formulas)
    assert known + 3 < composed < strange - 5


def weighed(formula, slopes, sigma=0.3):
    x, random = np.linspace(0.2, 1.8, 9), np.random.default_rng(0)
    views = [
        View(str(at), x[:, None], random.normal(slope * x, sigma), np.full(9, sigma))
        for at, slope in enumerate(slopes)
    ]
    bench, law = Bench(views, Known(), False, False, False), lettered(parse(formula), {})
    bench.place(law)
    bench.explore(law)
    law.is_shared = np.zeros(len(law.names), bool)
    for caps in (None, (3, 3)):
        evidence.weigh(bench, [law], 1.0, caps)
    return law, bench, views


@pytest.mark.slow
@pytest.mark.parametrize("slopes", [[2] * 6, [1.2, 1.7, 2, 2.2, 2.9, 3.5]])
def test_the_evidence_is_the_integral_over_a_population(slopes):
    law, bench, views = weighed("A*X", slopes)
    logs = np.linspace(-1, 2.5, 1401)
    step, middle = logs[1] - logs[0], np.log(np.mean(slopes))
    rows = np.array(
        [
            stats.norm.logpdf(one.y, np.exp(logs)[:, None] * one.X[:, 0], 0.3).sum(axis=1)
            for one in views
        ]
    )
    centres = stats.norm.logpdf(logs, middle, evidence.WIDTH) + np.log(step)
    spreads = np.geomspace(0.01, 5, 40)
    of_spread = stats.halfnorm.logpdf(evidence.SPREAD / spreads) + np.log(
        evidence.SPREAD / spreads * np.log(spreads[1] / spreads[0])
    )
    odds = np.exp(rows - rows.max(axis=1, keepdims=True))
    apart = [
        logsumexp(
            centres
            + np.log(odds @ stats.norm.pdf(logs[:, None], logs, spread) * step + 1e-300).sum(axis=0)
        )
        for spread in spreads
    ]
    exact = np.logaddexp(
        np.log(evidence.SHARING) + logsumexp(centres + rows.sum(axis=0)),
        np.log(1 - evidence.SHARING) + logsumexp(of_spread + apart) + rows.max(axis=1).sum(),
    )
    ours = law.evidence + bench.log_weights - bench.n_rows / 2 * np.log(2 * np.pi)
    assert ours == pytest.approx(exact, abs=1.0)
    assert law.is_shared[0] == (len({*slopes}) == 1)


def test_a_needless_value_lowers_the_evidence():
    plain, padded = (weighed(one, [1, 2, 3, 4])[0].evidence for one in ("A*X", "A*X**B"))
    assert plain > padded + 1
