"""Base learners. Each turns rows into a part of `diarisk.scoring.parts`."""
