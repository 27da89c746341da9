"""Hydra finds its sweepers only in this namespace."""
