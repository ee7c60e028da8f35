"""Predicting the bands that a sensor did not measure, from a library or a site's spectrum."""
