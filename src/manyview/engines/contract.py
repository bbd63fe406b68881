"""The contract of a search, under the path that adapters import."""

from manyview.model.contract import *  # noqa: F403
