# Your own cohort: give at least data.path and data.target.
path: null
target: null
