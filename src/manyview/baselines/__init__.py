"""Adapters that stand on manyview's own fitting; see `manyview.engines.contract`."""
