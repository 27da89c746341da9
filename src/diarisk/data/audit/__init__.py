"""Checks of a cohort for what would make its figures wrong."""
