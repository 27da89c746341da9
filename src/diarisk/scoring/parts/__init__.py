"""What fitting yields: frozen dataclasses of arrays and constants, each with the arithmetic that reads them.

A part's kind and the names of its fields are the stored format. Every number that could be chosen otherwise
is a field, so that no change to a trainer can move a stored model's risks.
"""
