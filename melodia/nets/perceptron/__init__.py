"""The three scikit-learn nets: feed-forward, ecological and ecological-predictive."""
