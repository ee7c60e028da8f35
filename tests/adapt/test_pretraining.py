import json

import pytest
import yaml

from bandwise.adapt import audit
from bandwise.catalogue import checkpoints
from bandwise.errors import FileError, InputError
from tests.adapt.fields import landscape

pytest.importorskip("shapely")

# At 15° E, 52.35° N.
SCENE = landscape()[0].assign_attrs(start_time="2022-07-24T10:45:26")
HERE = {"west": 14, "south": 52, "east": 16, "north": 53}
PACIFIC = {"west": 179, "south": 52, "east": -179, "north": 53}


def manifest(folder, footprints, complete):
    document = yaml.safe_load(checkpoints.load("ssl4eo-s12").path.read_text())
    seen = document["pretraining"]
    seen |= {"footprints": footprints, "periods": [{"start": "2021-01-01", "end": "2021-12-31"}]}
    seen["complete"] |= {"footprints": complete, "periods": complete}
    (folder / "mine.yaml").write_text(yaml.safe_dump(document))
    return folder / "mine.yaml"


def geojson(folder, **geometry):
    (folder / "seen.json").write_text(json.dumps({"features": [{"geometry": geometry}]}))
    return folder / "seen.json"


@pytest.mark.parametrize(
    ("footprints", "complete", "verdict", "period"),
    [
        ([HERE], True, "overlap", "no overlap"),
        ([HERE], False, "overlap", "could not be ruled out"),
        ([PACIFIC], True, "no overlap", "no overlap"),
        ([PACIFIC], False, "could not be ruled out", "could not be ruled out"),
        ([PACIFIC], "unknown", "could not be ruled out", "could not be ruled out"),
    ],
)
def test_only_a_complete_list_rules_out_an_overlap(tmp_path, footprints, complete, verdict, period):
    result = audit(SCENE, manifest(tmp_path, footprints, complete))
    assert (result.verdict, result.scenes.period.item()) == (verdict, period)


def test_a_scene_across_the_antimeridian_and_one_without_a_place(tmp_path):
    scenes = {"dateline": landscape(west=704_000, crs=32660)[0], "here": SCENE}
    scenes["nowhere"] = SCENE.drop_vars("spatial_ref").drop_encoding().drop_attrs(deep=False)
    result = audit(scenes, manifest(tmp_path, [PACIFIC], True))
    assert result.scenes.verdict.tolist() == ["overlap", "no overlap", "could not be ruled out"]


def test_shipped_manifests_never_clear_a_scene():
    assert {audit(SCENE, name).verdict for name in checkpoints.names()} == {
        "could not be ruled out"
    }
    november = SCENE.assign_attrs(start_time="2022-11-09T12:00")
    assert audit(november, "dofa-enmap").scenes.period.item() == "overlap"


def test_a_file_of_centres_needs_a_margin(tmp_path):
    centres = {"footprints": geojson(tmp_path, type="Point", coordinates=[14.985, 52.345])}
    with pytest.raises(InputError, match="Pass margin="):
        audit(SCENE, "ssl4eo-s12", **centres)
    assert audit(SCENE, "ssl4eo-s12", **centres, margin=1900).verdict == "overlap"
    assert audit(SCENE, "ssl4eo-s12", **centres, margin=500).verdict == "could not be ruled out"
    assert audit(SCENE, "ssl4eo-s12", **centres, margin=500, complete=True).verdict == "no overlap"


def test_bad_footprints_are_refused(tmp_path):
    with pytest.raises(InputError, match="EPSG:4326"):
        audit(SCENE, "dofa-enmap", footprints=geojson(tmp_path, type="Point", coordinates=[5e5, 9]))
    with pytest.raises(FileError, match="GeoJSON"):
        audit(SCENE, "dofa-enmap", footprints=geojson(tmp_path, type="Blob", coordinates=[1, 2]))
