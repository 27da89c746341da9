# Leaves out each site or period in turn. The column is then no predictor.
kind: by_column
column: null
