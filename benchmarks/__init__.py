"""`make bench`: each figure beside its peer, in one run, on one thread unless it says otherwise."""
