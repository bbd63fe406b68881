"""Keeps the command `python -m manyview.study.conda`."""
