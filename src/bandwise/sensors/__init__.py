"""Sensors, bands and spectral responses, as immutable values."""

from bandwise.sensors.response import GAUSSIAN, POINT, Response, Shape, Table, parse_response
from bandwise.sensors.sensor import MAX_BANDS, Band, Sensor, numbered_ids, padded_ids

__all__ = [
    "GAUSSIAN",
    "MAX_BANDS",
    "POINT",
    "Band",
    "Response",
    "Sensor",
    "Shape",
    "Table",
    "numbered_ids",
    "padded_ids",
    "parse_response",
]
