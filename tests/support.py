"""Helpers that several test modules share."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from hypothesis import strategies as st
from scipy.special import log_softmax, logsumexp
from sklearn.linear_model import LinearRegression

from manyview.core.views import View
from manyview.expression.evaluate import evaluate
from manyview.expression.operators import KINKED, TABLE
from manyview.expression.tree import Call, Number, Symbol
from manyview.model.parser import parse
from manyview.studies.loading import load_studies

REPO = Path(__file__).parents[1]
FAKE_ENGINE = str(REPO / "tests/engines/fakes/scripted.py")
EXAMPLES = REPO / "data/raw/examples"
CASES = REPO / "tests/cases"
RELEASED = REPO / "tests/release/stored"


def trees(names=("X", "A", "B", "K1"), numbers=(-2, -0.5, 0, 1, 2, 3, 1e-7, 2.5e20), leaves=10):
    def grow(children):
        return st.sampled_from(sorted(TABLE.keys() - KINKED)).flatmap(
            lambda name: st.tuples(*[children] * TABLE[name].arity).map(
                lambda args: Call(name, args)
            )
        )

    leaf = st.sampled_from([*map(Symbol, names), *(Number(float(one)) for one in numbers)])
    return st.recursive(leaf, grow, max_leaves=leaves)


def exponential_views(sigma=False):
    """Of different lengths and with very different a and b, so only per-view fitting works."""
    views = []
    for name, a, b, rows in [("up", 0.5, 0.9, 25), ("down", 6.0, -1.2, 14), ("low", -3.0, 0.3, 40)]:
        x = np.linspace(0.1, 2.5, rows)
        views.append(View(name, x[:, None], a * np.exp(b * x), 0.05 + x / 10 if sigma else None))
    return views


def simulated(formula, x, truths, noise=0.0, seed=0):
    """X, y and views for the regressor, with a view for each mapping of true values."""
    curves = [evaluate(parse(formula), {"x": x, "pi": np.pi, **truth}) for truth in truths]
    y = np.random.default_rng(seed).normal(np.concatenate(curves), noise)
    X = pd.DataFrame({"x": np.tile(x, len(truths))})
    return X, y, np.repeat(range(len(truths)), len(x))


def decays(n_views=40, n_rows=4, spreads=(0.3, 0.2), noise=None, seed=0):
    """N*exp(-k*t), where N and k are log-normal about 100 and 0.3. Views take turns in `arm`."""
    random, view = np.random.default_rng(seed), np.repeat(range(n_views), n_rows)
    t = random.uniform(0, 10, len(view))
    N, k = ([100, 0.3] * np.exp(random.normal(0, spreads, (n_views, 2))))[view].T
    curve = N * np.exp(-k * t)
    y = noise(random, curve) if noise else random.normal(curve, 2)
    arm = np.array(["a", "b"])[view % 2]
    return pd.DataFrame({"view": [f"s{one}" for one in view], "arm": arm, "t": t, "y": y})


def summed_on_a_grid(data, view, log_densities, count=121):
    """A marginal log-likelihood. `log_densities(rows, u, v)` is by row and pair of normal draws."""
    u, v = np.reshape(np.meshgrid(*[np.linspace(-5, 5, count)] * 2), (2, -1))
    prior = log_softmax(-(u**2 + v**2) / 2)
    columns = ({name: rows[[name]].to_numpy() for name in rows} for _, rows in data.groupby(view))
    return sum(logsumexp(prior + log_densities(rows, u, v).sum(axis=0)) for rows in columns)


def figures_of(result, what, column="value"):
    """Of a population, by name."""
    return result.population().xs(what, level="what")[column]


def load_study(**overlay):
    return load_studies(overlay).multiview


def load_regression(**overlay):
    return load_studies(overlay).regression


def fake_engine(behaviour="fit", **options):
    return {
        "adapter": FAKE_ENGINE,
        "env": str(REPO / "envs/data.yaml"),
        "options": {"behaviour": behaviour, **options},
    }


class PrintedLine(LinearRegression):
    """A symbolic regressor in scikit-learn's style, which prints as gplearn does."""

    def __str__(self):
        return f"add(mul({self.coef_[0]:.3f}, X0), {self.intercept_:.3f})"


class Project:
    """A working folder whose study runs without conda, by default on a scripted engine."""

    run_file = "results/t/runs/line/puromycin/size15_params2/seed0.json"

    def __init__(self, folder, root=REPO, **config):
        self.folder, self.root = folder, root
        self.config = {
            "name": "t",
            "datasets": ["puromycin"],
            "engines": ["line"],
            "configs": ["size15_params2"],
            "seeds": [0],
            "engine_definitions": {"line": fake_engine()},
        } | config

    def arguments(self, *arguments):
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        return [*arguments, "--cores=2", "--configfile", "study.yaml"]

    def command(self, *arguments):
        snakefile = f"--snakefile={self.root / 'Snakefile'}"
        return [sys.executable, "-m", "snakemake", snakefile, *self.arguments(*arguments)]

    def run(self, *arguments, succeeds=True):
        ended = subprocess.run(
            self.command(*arguments), cwd=self.folder, capture_output=True, text=True
        )
        output = ended.stdout + ended.stderr
        assert (ended.returncode == 0) == succeeds, output
        return output

    def start(self, *arguments):
        """Through `manyview run`, and so with conda."""
        self.arguments()
        command = [
            sys.executable,
            "-m",
            "manyview",
            "run",
            *arguments,
            "--configfile",
            "study.yaml",
        ]
        return subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def manyview(self, *arguments, succeeds=True):
        """What a command prints."""
        self.arguments()
        command = [sys.executable, "-m", "manyview", *arguments, "--configfile", "study.yaml"]
        ended = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert (ended.returncode == 0) == succeeds, ended.stdout + ended.stderr
        return ended.stdout + ended.stderr

    def runs(self):
        """The content of each run file, by its path."""
        files = sorted(self.folder.glob("results/*/*runs/*/*/*/seed*.json"))
        return {str(file.relative_to(self.folder)): json.loads(file.read_bytes()) for file in files}

    def scores(self):
        """The metrics, without what a clock or the memory decides."""
        metrics = pd.read_csv(self.folder / "results/t/metrics.csv")
        return metrics.drop(columns=["seconds", "cpu_seconds", "peak_memory_mb"])

    def elsewhere(self, name, **config):
        """The same study in an empty folder beside this one."""
        (folder := self.folder.with_name(name)).mkdir()
        return Project(folder, self.root, **(self.config | config))

    def traces(self):
        """What the scripted engine noted of each search, in order."""
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("trace*.json"))]

    def planned(self, *arguments):
        """How many jobs of each rule a dry run plans."""
        stats = self.run(*arguments, "--dry-run").partition("Job stats:")[2].partition("total")[0]
        return {line.split()[0]: int(line.split()[1]) for line in stats.strip().splitlines()[2:]}


def copy_of_clone(root):
    """What the workflow needs, for a test that edits it."""
    for part in ("src", "workflow", "envs", "profiles", "data/raw/examples", "data/recipes"):
        shutil.copytree(REPO / part, root / part, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("Snakefile", *REPO.glob("*.yaml"), *REPO.glob("data/raw/*.csv")):
        shutil.copy(REPO / file, root / (REPO / file).relative_to(REPO))
    return root


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _censored(random, curve):
    y = random.normal(curve, 3)
    return {"y": np.where(y < 15, "<15", y.astype(str))}


# For each family: the columns of rows that are drawn about a curve, and the options that name it.
FAMILIES = {
    "constant": (lambda random, curve: {"y": random.normal(curve, 3)}, {"errors": "constant"}),
    "relative": (
        lambda random, curve: {"y": random.normal(curve, 0.1 * curve)},
        {"errors": "relative"},
    ),
    "log": (lambda random, curve: {"y": random.lognormal(np.log(curve), 0.15)}, {"errors": "log"}),
    "counts": (lambda random, curve: {"y": random.poisson(curve)}, {"errors": "counts"}),
    "sigma": (
        lambda random, curve: {"y": random.normal(curve, curve**0.3), "s": curve**0.3},
        {"sigma": "s"},
    ),
    "binomial": (
        lambda random, curve: {"y": random.binomial(80, curve / 200), "n": 80},
        {"trials": "n"},
    ),
    "censored": (_censored, {"errors": "constant"}),
    "robust": (
        lambda random, curve: {"y": curve + 2 * random.standard_t(3, len(curve))},
        {"errors": "constant", "robust": True},
    ),
}


def decays_under(family, random, amplitudes=(80, 100, 120, 140), rates=0.25, n_rows=10):
    """A*exp(-k*t) with one of `FAMILIES`, and the options for a fit. Chances have A / 200."""
    draw, options = FAMILIES[family]
    view = np.repeat(range(len(amplitudes)), n_rows)
    t = np.tile(np.linspace(0, 9, n_rows), len(amplitudes))
    rates = np.broadcast_to(rates, len(amplitudes))
    curve = np.take(amplitudes, view) * np.exp(-rates[view] * t)
    data = pd.DataFrame({"view": view, "t": t, **draw(random, curve)})
    return data, {"x": "t", "y": "y", "view": "view", "formula": "A*exp(-k*t)", **options}
