"""Each kind of estimator's revision. Raising one repeats its trials."""

# By the start of the estimator's name; the first match counts. A change to the protocol of a
# trial raises all of them.
REVISIONS = {
    "manyview.regression.lars.": 1,
    "manyview.regression.": 1,
    "manyview.": 2,
    "": 1,
}


def revision(estimator: str) -> int:
    return next(number for start, number in REVISIONS.items() if estimator.startswith(start))
