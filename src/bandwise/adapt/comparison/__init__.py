"""Comparing ways of adapting a model under one protocol, and judging the results."""
