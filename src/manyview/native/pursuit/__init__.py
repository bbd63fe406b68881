"""Builds a law of several inputs term by term, each chosen by what the last ones left unexplained.

Breeding is slow to assemble many inputs. Here every term holds all of them at once, with powers
that are fitted and then rounded.
"""
