"""Smooth, noisy spectra for the benchmarks that fit something."""

import numpy as np
import xarray as xr

import bandwise as bw

EVERY_NM = bw.Sensor.points(np.arange(350, 2501), unit="nm")


def mixtures(sensor: bw.Sensor, count: int) -> xr.DataArray:
    """Random mixtures of 30 broad peaks, as float32 (spectrum, band)."""
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((sensor.centres_nm - rng.uniform(400, 2500, (30, 1))) / 150) ** 2))
    values = rng.random((count, 30), np.float32) @ (peaks / 10).astype(np.float32)
    values += 0.1 + 0.005 * rng.random(values.shape, np.float32)
    return xr.DataArray(values, dims=("spectrum", "band")).spectral.attach(sensor)
