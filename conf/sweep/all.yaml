# Search the spaces of all the model's base learners together.
search: true
