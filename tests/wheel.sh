#!/usr/bin/env bash
# Builds the wheel, installs it without extras away from the checkout, and runs the main job.
# SOURCE may name a git URL to build from, and PYTHON another interpreter.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "${SOURCE:-$checkout}"
venv/bin/pip install --quiet dist/bandwise-*.whl

scene=$(venv/bin/python -c "import bandwise; print(bandwise.sample())")
venv/bin/bandwise convert "$scene" --to sentinel-2a -o out >/dev/null
venv/bin/python -W ignore - <<'PYTHON'
import bandwise as bw
from bandwise.adapt import Harmonizer

result = bw.open("out/scene.tif")
assert "site-packages" in bw.__file__
assert result.valid.sum() == 12 and 0.1 < result.sel(band="B8").mean() < 0.5
assert result.spectral.prepare("clay-sentinel-2").spectral.check("clay-sentinel-2").ok
assert Harmonizer.default(result, "landsat-8").transform(result).valid.sum() == 8
try:
    result.spectral.save("scene.zarr")
except bw.BandwiseError as error:
    assert "'zarr' extra" in str(error)
else:
    raise AssertionError("a missing extra went unnoticed")
print("The wheel works.")
PYTHON
