_target_: diarisk.models.genetic.GeneticSelector
searches: 1200
genes: 5
population: 20
generations: 200
goal: 1.0
splits: 20
most_eliminations: 2000
