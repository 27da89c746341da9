# Your own classes that a stored model may hold, such as my_package.learners.MyLearner.
# Copy this file into a workspace's conf/ to add some. Loading a model imports whatever is listed.
types: []
