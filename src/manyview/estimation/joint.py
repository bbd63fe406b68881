"""A problem with a full covariance matrix, as one of a single view.

Such a matrix may link the rows of different views, so no view's values can be eliminated apart. All
rows become one view, and each own value and each coefficient becomes one of that view's values.
"""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from manyview.core.views import Array, Floats
from manyview.errors import UserError
from manyview.expression.tree import Node
from manyview.model.covariance.whitening import ByMatrix
from manyview.model.law import Law
from manyview.model.parameter import Parameter
from manyview.model.problem import Problem

MOST_UNKNOWNS = 200  # whose profiles take a minute with the largest matrix


class Joint:
    def __init__(self, problem: Problem, holds_coefficients: bool = False) -> None:
        self.apart, design = problem, problem.design
        n_views, n_coefficients = len(problem.views), len(design.moved)
        if problem.n_fitted > MOST_UNKNOWNS:
            raise UserError(
                f"--covariance takes up to {MOST_UNKNOWNS} fitted values, and this law has "
                f"{problem.n_fitted:,}. Share some, or give only the error bars with --sigma."
            )
        # For each cell of a table, the number of its unknown. The coefficients come first.
        self.places = np.zeros((n_views, len(problem.parameters)), int)
        for number, (place, weights) in enumerate(zip(design.moved, design.weights, strict=True)):
            self.places[weights != 0, place] = number
        own = np.arange(n_views * len(design.own)).reshape(n_views, -1)
        self.places[:, design.own] = n_coefficients + own
        self._n_held = n_coefficients * holds_coefficients

    def unknowns(self, table: Floats) -> Floats:
        """As the table of the single view."""
        unknowns = np.zeros((1, self.apart.n_fitted), table.dtype)
        unknowns[0, self.places] = table
        return unknowns

    def table(self, unknowns: Floats) -> Floats:
        """The reverse. Any further axes of the unknowns stay last."""
        return np.asarray(unknowns[0, self.places])

    def problem_at(self, table: Floats) -> Problem:
        """Coefficients that are held keep their values in this table."""
        apart, rows = self.apart, self.apart.rows
        assert apart.matrix is not None and rows.whole.position is not None
        columns = self.unknowns(np.indices(self.places.shape)[1])[0]
        parameters = [
            Parameter(str(number), bounds=apart.parameters[column].bounds)
            for number, column in enumerate(columns)
        ]
        for number, value in enumerate(self.unknowns(table)[0, : self._n_held].tolist()):
            parameters[number] = replace(parameters[number], bounds=(value, value))

        views = rows.by_row(np.arange(len(rows.lengths)))
        whole = replace(rows.whole, X=np.column_stack([rows.whole.X, views]))
        law = cast(Law, _JointLaw(apart.law, self.places, columns))
        positions = rows.whole.position.astype(int)
        deviations = np.sqrt(np.diag(apart.matrix))[positions]
        correlations = apart.matrix[np.ix_(positions, positions)] / deviations / deviations[:, None]
        whitening = ByMatrix(np.linalg.cholesky(correlations))
        return Problem.of(law, parameters, apart.family, [whole]).with_whitening(whitening)


@dataclass
class _JointLaw:
    """As much of a `Law` as fitting from a start needs. Its last input is a row's view."""

    law: Law
    places: Array
    columns: Array  # for each unknown, its place among the law's own names

    def __post_init__(self) -> None:
        self.names = [*map(str, range(len(self.columns)))]
        self.precision, self.row_cost = self.law.precision, self.law.row_cost

    @property
    def tree(self) -> Node:
        return self.law.tree

    @property
    def linear(self) -> Any:
        return self.law.linear[self.columns]

    @property
    def steep(self) -> Any:
        return self.law.steep[self.columns]

    def at_rows(self, X: Floats, values: Floats) -> tuple[Floats, Floats]:
        cells = self.places[X[:, -1].astype(int)].T, np.arange(len(X))
        curve, own = self.law.at_rows(X[:, :-1], values[cells])
        jacobian = np.zeros(values.shape)
        jacobian[cells] = own
        return curve, jacobian

    def values(self, X: Floats, table: Floats) -> Floats:
        """For a table that has a row of values for each row of inputs."""
        own = np.take_along_axis(table, self.places[X[:, 0, -1].astype(int)], axis=1)
        return self.law.values(X[..., :-1], own)
