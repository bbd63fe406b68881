"""Operon, through pyoperon.

Its own multi-dataset evaluator shares one coefficient vector between the views, so the
fitness here runs Operon's optimiser once for each view.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from manyview.core.aggregations import AGGREGATIONS
from manyview.engines.contract import Candidate, Outcome, Support, Task, best_first
from manyview.expression.operators import COMMON_OPERATORS, FUNCTIONS
from manyview.expression.tree import Node, Symbol, from_prefix, input_names

if TYPE_CHECKING:
    from manyview.core.views import View

REVISION = 1
SUPPORT = Support(
    package="pyoperon",
    version="0.6.2",
    aggregations=AGGREGATIONS,
    parameter_cap=False,
    constants=False,
    constant_cap=False,
    uncertainties=False,
    seed=True,
    operators=(*COMMON_OPERATORS, "arctan", "arcsin", "arccos", "sinh", "cosh"),
    platforms=("Linux x86_64", "Darwin arm64"),
    progress=True,
    merges_terms=True,
)

_WORST_FITNESS = 3.4e38  # Operon computes in float32
_NO_BUDGET = 2**62
_MAX_DEPTH = 10
_INITIAL_LENGTH = 10


@dataclass(frozen=True)
class Options:
    generations: int = 100
    population_size: int = 100
    pool_size: int = 5  # children in each generation
    optimizer_iterations: int = 3
    # Operon counts a weighted variable as one node, where we count three.
    length_fraction: float = 2 / 3
    # Inputs get no weight, and numbers beyond the cap on parameters are shared and left unfitted.
    obey_caps: bool = False
    # Each view gets a slope and an offset around the formula, as in Operon's own regressor.
    linear_scaling: bool = False


def support_with(options: Options) -> Support:
    return replace(SUPPORT, parameter_cap=options.obey_caps)


def start() -> None:
    import pyoperon  # noqa: F401


def search(task: Task, options: Options) -> Outcome:
    import numpy as np
    import pyoperon as op

    from manyview.stats.scores import AGGREGATE

    started = time.monotonic()
    primitives = sum(
        int(getattr(op.NodeType, name.replace("arc", "a").capitalize()))
        for name in {*task.settings.operators, "constant", "variable"}
    )
    fitters = [_ViewFitter(view, primitives, options) for view in task.views]
    aggregate = AGGREGATE[str(task.settings.aggregation)]
    evaluated, lowest = 0, _WORST_FITNESS

    def fit(random: Any, genotype: Any) -> tuple[Any, float, Sequence[Sequence[float]]]:
        tree = _capped(genotype, task.settings.max_params) if options.obey_caps else genotype
        losses, coefficients = zip(*(fitter.fit(random, tree) for fitter in fitters), strict=True)
        return tree, float(aggregate(np.array(losses))), coefficients

    def fitness(random: Any, individual: Any) -> list[float]:
        nonlocal evaluated, lowest
        evaluated += 1
        tree, loss, coefficients = fit(random, individual.Genotype)
        if loss < lowest:
            lowest = loss
            best = _candidate(fitters[0], tree, loss, coefficients)
            task.report(Outcome([best], evaluated, timed_out=True))
        return [loss if loss < _WORST_FITNESS else _WORST_FITNESS]

    random = op.RandomGenerator(task.settings.seed)
    evaluator = op.UserDefinedEvaluator(fitters[0].problem, fitness)
    evaluator.Budget = _NO_BUDGET
    population = _evolve(task, options, fitters[0], evaluator, random)
    timed_out = time.monotonic() - started >= math.ceil(task.settings.time_limit)

    candidates = [
        _candidate(fitters[0], *fit(random, tree)) for tree in _front(population, options)
    ]
    return Outcome(best_first(candidates), evaluated, timed_out)


def _candidate(
    fitter: "_ViewFitter", tree: Any, loss: float, coefficients: Sequence[Sequence[float]]
) -> Candidate:
    by_leaf = {f"c{leaf}": values for leaf, values in enumerate(zip(*coefficients, strict=True))}
    expression, constants = _translate(tree, fitter.inputs)
    if fitter.scales:
        slope, offset = map(Symbol, list(by_leaf)[-2:])
        expression = from_prefix(["add", "mul", slope, expression, offset])
    return Candidate(expression, constants, by_leaf, loss)


def _capped(genotype: Any, max_params: int) -> Any:
    import pyoperon as op

    nodes, n_numbers = genotype.Nodes, 0
    for node in nodes:
        if node.IsVariable:
            node.Value, node.Optimize = 1.0, False
        elif node.IsLeaf:
            n_numbers += 1
            node.Optimize = n_numbers <= max_params
    return op.Tree(nodes).UpdateNodes()


class _ViewFitter:
    """Holds every object that it makes, since Operon's objects don't own what they are given."""

    def __init__(self, view: "View", primitives: int, options: Options) -> None:
        import numpy as np
        import pyoperon as op

        self.y = view.y
        self.scales = options.linear_scaling
        self.table = np.asfortranarray(np.column_stack([view.X, view.y]), dtype=np.float32)
        self.dataset = op.Dataset(self.table)
        *inputs, target = sorted(self.dataset.Variables, key=lambda variable: variable.Index)
        hashes = [variable.Hash for variable in inputs]
        self.inputs = dict(zip(hashes, input_names(len(inputs)), strict=True))
        self.rows = op.Range(0, len(view))
        self.problem = op.Problem(self.dataset)
        self.problem.TrainingRange = self.problem.TestRange = self.rows
        self.problem.Target = target
        self.problem.InputHashes = hashes
        self.problem.ConfigurePrimitiveSet(primitives)
        self.dispatch = op.DispatchTable()
        self.method = op.LMOptimizer(self.dispatch, self.problem, options.optimizer_iterations, 0)
        self.optimizer = op.CoefficientOptimizer(self.method)

    def fit(self, random: Any, tree: Any) -> tuple[float, Sequence[float]]:
        """The mean squared error, and the coefficients that give it."""
        loss, coefficients = self._optimised(random, tree)
        return self._scaled(tree, coefficients) if self.scales else (loss, coefficients)

    def _scaled(self, tree: Any, coefficients: Sequence[float]) -> tuple[float, Sequence[float]]:
        import numpy as np
        import pyoperon as op

        fitted = op.Tree(tree.Nodes).UpdateNodes()
        fitted.SetCoefficients(np.array(coefficients, np.float32))
        values = op.Evaluate(self.dispatch, fitted, self.dataset, self.rows)
        slope, offset = op.FitLeastSquares(values, self.y.astype(values.dtype))
        residuals = slope * values.astype(float) + offset - self.y
        return float((residuals**2).mean()), [*coefficients, slope, offset]

    def _optimised(self, random: Any, tree: Any) -> tuple[float, Sequence[float]]:
        if not 0 < tree.CoefficientsCount <= len(self.y):
            return self._unfitted(tree)  # the optimiser would do nothing and report a cost of 0
        # The tree that it returns is updated only if the error halved; the summary always is.
        _, summary = self.optimizer(random, tree)
        return summary.FinalCost / len(self.y), summary.FinalParameters

    def _unfitted(self, tree: Any) -> tuple[float, Sequence[float]]:
        import pyoperon as op

        residuals = op.Evaluate(self.dispatch, tree, self.dataset, self.rows) - self.y
        return float((residuals**2).mean()), tree.GetCoefficients()


def _evolve(
    task: Task, options: Options, fitter: _ViewFitter, evaluator: Any, random: Any
) -> list[tuple[float, Any]]:
    """Run Operon with the defaults of its own regressor; returns each fitness and tree."""
    import pyoperon as op

    fraction = 1 if options.obey_caps else options.length_fraction
    length = max(3, int(task.settings.max_size * fraction + 1e-9))
    primitives, inputs = fitter.problem.PrimitiveSet, list(fitter.inputs)
    creator = op.BalancedTreeCreator(primitives, inputs, 0.0)
    trees = op.UniformLengthTreeInitializer(creator)
    trees.ParameterizeDistribution(
        primitives.FunctionArityLimits()[0] + 1, min(_INITIAL_LENGTH, length)
    )
    trees.MinDepth, trees.MaxDepth = 1, 1000
    coefficients = op.NormalCoefficientInitializer()
    one_point, multi_point = op.NormalOnePointMutation(), op.NormalMultiPointMutation()
    for normal in (coefficients, one_point, multi_point):
        normal.ParameterizeDistribution(0, 1)
    discrete = op.DiscretePointMutation()
    for constant in op.Math.Constants:
        discrete.Add(constant, 1.0)
    mutations = [
        one_point,
        multi_point,
        discrete,
        op.ChangeVariableMutation(inputs),
        op.ChangeFunctionMutation(primitives),
        op.InsertSubtreeMutation(creator, coefficients, _MAX_DEPTH, length),
        op.ReplaceSubtreeMutation(creator, coefficients, _MAX_DEPTH, length),
        op.RemoveSubtreeMutation(primitives),
    ]
    mutation = op.MultiMutation()
    for kind in mutations:
        mutation.Add(kind, 1.0)
    crossover = op.SubtreeCrossover(0.9, _MAX_DEPTH, length)
    comparison = op.SingleObjectiveComparison(0)
    selector = op.TournamentSelector(comparison)
    selector.TournamentSize = 5
    generator = op.BasicOffspringGenerator(
        evaluator, crossover, mutation, selector, selector, fitter.optimizer
    )
    reinserter = op.KeepBestReinserter(comparison)
    config = op.GeneticAlgorithmConfig(
        generations=options.generations,
        max_evaluations=_NO_BUDGET,
        local_iterations=0,
        population_size=options.population_size,
        pool_size=options.pool_size,
        p_crossover=1.0,
        p_mutation=0.25,
        p_local=0.0,  # the fitness does the fitting
        p_lamarck=0.0,
        epsilon=1e-5,
        seed=task.settings.seed,
        max_time=math.ceil(task.settings.time_limit),
    )
    algorithm = op.GeneticProgrammingAlgorithm(
        config, fitter.problem, trees, coefficients, generator, reinserter
    )
    algorithm.Run(random, None, 1)
    return [
        (individual.GetFitness(0), op.Tree(individual.Genotype.Nodes).UpdateNodes())
        for individual in algorithm.Individuals
        if not individual.Genotype.Empty
    ]


def _front(population: list[tuple[float, Any]], options: Options) -> list[Any]:
    length = attrgetter("Length" if options.obey_caps else "AdjustedLength")
    front, lowest = [], _WORST_FITNESS / 2
    for fitness, tree in sorted(population, key=lambda pair: (length(pair[1]), pair[0])):
        if fitness < lowest:
            front.append(tree)
            lowest = fitness
    return front


def _translate(tree: Any, inputs: dict[int, str]) -> tuple[Node, dict[str, float]]:
    """The expression and its unfitted numbers.

    Operon's postfix has the first operand on top, so read backwards it is prefix.
    """
    tokens: list[Node | str] = []
    constants: dict[str, float] = {}
    leaf = tree.CoefficientsCount
    for node in reversed(tree.Nodes):
        if not node.IsLeaf:
            name = node.Type.name.lower()
            tokens.append(FUNCTIONS.get(name, name))
            continue
        variable = [Symbol(inputs[node.HashValue])] if node.IsVariable else []
        if node.Optimize:
            leaf -= 1
            tokens += [*["mul"] * len(variable), Symbol(f"c{leaf}"), *variable]
        elif variable:
            tokens += variable
        else:
            constants[name := f"k{len(constants)}"] = node.Value
            tokens.append(Symbol(name))
    return from_prefix(tokens), constants
