"""Other people's models as forecasters: a scikit-learn regressor, a function, or a file."""
