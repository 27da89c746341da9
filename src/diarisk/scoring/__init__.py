"""A fitted model as data: its parts, the predictor and the stored format. Nothing here imports a trainer."""
