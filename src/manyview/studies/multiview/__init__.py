"""The 2025 study of multi-view symbolic regression."""
