"""Files, the schema, the cohort and its audit."""
