"""Validation, metrics, intervals and comparisons."""
