"""Proposes laws: by a search, from the library, or to fill a template."""
