import os
import subprocess
import sys

import numpy as np
import pytest
import zarr

import bandwise as bw
from tests.batch.archive import TARGET, assert_holds, expected, scene, statuses, write

# In a process of its own: rasterio opens a file while holding Python's lock.
SERVER = """
import socket, sys
from aiohttp import web
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
app = web.Application()
app.router.add_get("/get", lambda asked: web.FileResponse(f"{sys.argv[1]}/{asked.query['id']}.tif"))
app.router.add_static("/", sys.argv[1])
web.run_app(app, sock=listener, print=None)
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A folder, and its URL on the loopback interface."""
    pytest.importorskip("aiohttp")
    folder = tmp_path_factory.mktemp("served")
    with subprocess.Popen([sys.executable, "-c", SERVER, folder], stdout=subprocess.PIPE) as server:
        yield folder, f"http://127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


def test_a_cog_is_redone_only_when_it_changes(served, tmp_path):
    folder, url = served
    write(folder / "a.tif", format="cog")
    report = bw.convert(
        [f"{url}/a.tif?token=secret", f"{url}/b.tif?token=secret"], TARGET, tmp_path
    )
    assert statuses(report) == ["written", "failed"]
    assert_holds(tmp_path / "a.tif", expected())
    assert "secret" not in report.to_json()
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.iterdir())
    assert statuses(bw.convert(f"{url}/a.tif?token=renewed", TARGET, tmp_path)) == ["skipped"]
    write(folder / "a.tif", 1, format="cog")
    assert statuses(bw.convert(f"{url}/a.tif?token=secret", TARGET, tmp_path)) == ["written"]
    assert_holds(tmp_path / "a.tif", expected(1))


def test_scenes_that_only_a_query_tells_apart(served, tmp_path):
    folder, url = served
    for seed in range(2):
        os.utime(write(folder / f"{seed}.tif", seed), (1e9, 1e9))
        [output] = bw.convert(f"{url}/get?id={seed}", TARGET, tmp_path).outputs
        assert_holds(output, expected(seed))


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_zarr_on_the_web_is_redone_only_when_it_changes(served, tmp_path, zarr_format):
    folder, url = served
    store = folder / f"v{zarr_format}.zarr"
    cube = scene().drop_vars("response").rename("cube").chunk(y=4)
    cube[:, :4] = np.nan  # a chunk that is not stored
    cube.to_zarr(store, zarr_format=zarr_format, consolidated=True)

    def twice():
        return [statuses(bw.convert(f"{url}/{store.name}", TARGET, tmp_path)) for _ in range(2)]

    assert twice() == [["written"], ["skipped"]]
    for rows in (slice(8, 12), slice(4, 8), slice(0, 4)):
        zarr.open_array(store / "cube")[:, rows] = scene(1).values[:, rows]
        assert twice() == [["written"], ["skipped"]]
    assert_holds(tmp_path / f"{store.stem}.tif", expected(1))


def test_zarr_in_a_store_that_lists_its_files(tmp_path):
    url = "memory://bandwise-test/d.zarr"
    for seed in range(2):
        scene(seed).drop_vars("response").to_zarr(url, mode="w", zarr_format=2)
        runs = [statuses(bw.convert(url, TARGET, tmp_path)) for _ in range(2)]
        assert runs == [["written"], ["skipped"]]
        assert_holds(tmp_path / "d.tif", expected(seed))
