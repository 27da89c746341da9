kind: holdout
test_share: 0.2
repeats: 1
