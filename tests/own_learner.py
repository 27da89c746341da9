"""A class that is not on the package's allow-list."""

from sklearn.naive_bayes import GaussianNB


class Own(GaussianNB):
    pass
