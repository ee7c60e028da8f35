"""Stores: the raw numbers of a file, read by window. See ``bandwise.cube.store.Store``."""
