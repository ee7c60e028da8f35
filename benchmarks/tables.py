"""Text tables of spectra beside pandas, and the cost of making and comparing sensors.

python -m benchmarks.tables
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import bandwise as bw
from benchmarks.timing import best_of

NM = np.arange(350, 2501)
SIX_DIGITS = {"float_format": "%.6f"}
COMMAS = {"sep": ";", "decimal": ","}


def library(count, nm=NM):
    """Smooth spectra with noise, one to a row."""
    random = np.random.default_rng(count)
    periods, phases = random.uniform(100, 400, (count, 1)), random.uniform(0, 6, (count, 1))
    values = 0.3 + 0.2 * np.sin(nm / periods + phases) + random.normal(0, 0.002, (count, nm.size))
    names = pd.Index([f"plot {number}" for number in range(count)], name="name")
    return pd.DataFrame(values, names, pd.Index(nm, name="wavelength"))


def compare(job, ours, theirs, rounds=3):
    best = best_of({"ours": ours, "theirs": theirs}, rounds)
    ours, theirs = best["ours"], best["theirs"]
    print(f"| {job} | {ours * 1e3:.0f} | {theirs * 1e3:.0f} | {ours / theirs:.2f} |", flush=True)


def time_reading(folder, count):
    path, frame = folder / "table.csv", library(count)

    def read(job, reader=pd.read_csv):
        compare(job, partial(bw.open, path), partial(reader, path))

    frame.T.to_csv(path, **SIX_DIGITS)
    read(f"read {count} spectra, down")
    frame.to_csv(path, **SIX_DIGITS)
    read(f"read {count}, across")
    frame.T.to_csv(path)
    read(f"read {count}, down, 17 digits")
    frame.T.mask(frame.T > 0.48).to_csv(path, **COMMAS, **SIX_DIGITS)
    read(f"read {count}, down, decimal commas and gaps", partial(pd.read_csv, **COMMAS))
    library(count * 100, NM[::170]).to_csv(path, **SIX_DIGITS)
    read(f"read {count * 100} spectra of 13 bands")
    frame[: count // 10].stack().rename("value").to_csv(path, **SIX_DIGITS)
    read(
        f"read {count // 10}, tidy",
        lambda path: pd.read_csv(path).pivot(index="name", columns="wavelength"),
    )


def time_workbook(folder, count):
    path = folder / "table.xlsx"
    library(count).T.to_excel(path)
    compare(f"read {count}, xlsx", partial(bw.open, path), partial(pd.read_excel, path), 2)


def time_field_files(folder, count):
    folder = folder / f"day of {count}"
    folder.mkdir()
    header = (
        f"Instrument: PSR\nMeasurement: REFLECTANCE\nChannels: {NM.size}\nData:\nWvl\tReflect. %\n"
    )
    for name, row in library(count).iterrows():
        rows = (f"{nm:6.1f}\t{100 * value:8.4f}\n" for nm, value in row.items())
        (folder / f"{name}.sed").write_text(header + "".join(rows))

    def by_hand():
        read = partial(pd.read_csv, sep="\t", skiprows=4, index_col=0)
        return pd.concat(map(read, sorted(folder.iterdir())), axis=1)

    compare(f"read a folder of {count} .sed files", partial(bw.open, folder), by_hand)


def time_writing(folder, count):
    frame = library(count).T
    bare = xr.DataArray(frame.T.to_numpy(), {"spectrum": list(frame)}, ("spectrum", "band"))
    cube = bare.spectral.attach(bw.Sensor.points(NM, unit="nm"))
    for dtype in ("float64", "float32"):
        ours = partial(cube.astype(dtype).spectral.save, folder / "ours.csv", overwrite=True)
        theirs = partial(frame.astype(dtype).to_csv, folder / "theirs.csv")
        compare(f"write {count}, {dtype}", ours, theirs, 1 if count > 500 else 2)


def time_sensors(count):
    centres = np.linspace(400, 2400, count)
    curves = (1 - np.abs(NM - centres[:, np.newaxis]) / 10).clip(0)
    for name, make in {
        "gaussian": partial(bw.Sensor.gaussian, centres, 5, unit="nm"),
        "tabulated": partial(bw.Sensor.tabulated, NM, curves, unit="nm"),
    }.items():
        one, other = make(), make()
        best = best_of({"make": make}, 1)
        best |= best_of({"hash": partial(hash, one), "equal": partial(one.__eq__, other)}, 2)
        print(f"| {name}, {count} bands |", *(f"{s * 1e3:.2f} |" for s in best.values()))


def time_first_use(name):
    timed = f"timeit.timeit(lambda: bw.sensor({name!r}), number=1)"
    code = f"import timeit, bandwise as bw; print({timed})"
    seconds = float(subprocess.check_output([sys.executable, "-c", code]))
    print(f"| bw.sensor({name!r}), first use | {seconds * 1e3:.2f} | | |")


def main():
    print("| job | bandwise ms | pandas ms | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for timing, usual in [
            (time_reading, 150),
            (time_field_files, 50),
            (time_workbook, 4),
            (time_writing, 150),
        ]:
            timing(Path(name), usual)
            timing(Path(name), 10 * usual)
    print("\n| sensor | make ms | hash ms | compare ms |\n|---|---|---|---|")
    for count in (2151, 30_000):
        time_sensors(count)
    for name in ("S2A", "emit"):
        time_first_use(name)


if __name__ == "__main__":
    main()
