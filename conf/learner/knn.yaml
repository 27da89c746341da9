_target_: diarisk.models.learners.classic.Neighbours
n_neighbors: 5
scale: standard
space:
  n_neighbors: {low: 3, high: 50, log: true}
