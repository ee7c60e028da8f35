import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bandwise import adapt
from bandwise.errors import CoverageError, FileError, InputError
from tests.adapt.fields import landscape, with_other_test_data
from tests.synthetic import bands, regular

pytest.importorskip("sklearn")

CUBE, LABELS = landscape()
SAMPLES = adapt.samples(CUBE, LABELS, size=3)
SPLIT = adapt.Split.by(SAMPLES, "block", block=360, buffer=30)
BUDGET = adapt.Budget(labels_per_class=10)


@pytest.fixture(scope="module")
def result():
    return adapt.compare(CUBE, SAMPLES, SPLIT, budget=BUDGET)


def test_labels_come_from_their_own_part_and_within_budget(result):
    for used in result.record["regimes"]["target-supervised"]["labels"].values():
        for part, ids in used.items():
            assert set(SPLIT.parts[ids]) == {part}
            assert SAMPLES.label[ids].value_counts().tolist() == [10] * 3
    assert result.summary().accuracy.item() > 0.99


def test_test_data_changes_nothing_that_is_fitted(tmp_path):
    saved = []
    for at, data in enumerate([(CUBE, SAMPLES), with_other_test_data(CUBE, SAMPLES, SPLIT)]):
        run = adapt.compare(*data, SPLIT, budget=BUDGET, review=True)
        with np.load(run.model("baseline").save(tmp_path / f"{at}.npz")) as file:
            saved.append({name: array.tobytes() for name, array in file.items()})
    assert saved[0] == saved[1]
    assert run.summary().kept.item() == 0


def test_metrics_are_scikit_learns():
    from sklearn.metrics import accuracy_score, balanced_accuracy_score

    noisy = CUBE + np.random.default_rng(5).normal(0, 0.15, CUBE.shape)
    noisy[0, :, ::7] = np.nan
    run = adapt.compare(noisy, SAMPLES, SPLIT, budget=BUDGET)
    summary, kept = run.summary(), run.predictions.dropna(subset="predicted")
    for column, metric in ("accuracy", accuracy_score), ("balanced", balanced_accuracy_score):
        scores = [metric(t.label, t.predicted.astype(int)) for _, t in kept.groupby("seed")]
        assert summary[column].item() == pytest.approx(np.mean(scores)) and np.mean(scores) < 0.9
        assert summary[f"{column}_sd"].item() == pytest.approx(np.std(scores, ddof=1))
    assert summary.kept.item() == (run.tested.column % 7 != 0).sum() == run.by("label").kept.sum()


def test_regimes_are_kept_apart_and_say_what_changed():
    darker = landscape(sensor=regular(440, 910, 5, 6), west=600_000)[0] - 0.15
    scenes = adapt.common_bands({"old": CUBE, "new": darker})
    about = {"site": {"old": "a", "new": "b"}, "date": "2020-01-01"}
    table = adapt.samples(scenes, LABELS, size=3, **about)
    split = adapt.Split.by(table, "block", block=360, buffer=30)
    run = adapt.compare(scenes, table, split, source=["old"], transductive=True, review=True)
    kept = run.summary().droplevel("method").eval("kept / samples")
    assert kept["source-only"] == 0 and kept[["transductive", "target-supervised"]].min() > 0.5
    assert set(run.tested.scene) == {"new"}
    used = run.record["regimes"]["source-only"]["labels"][0]
    assert set(table.scene[used["train"] + used["validation"]]) == {"old"}
    changed = {"labels": "same", "date": "same", "sensor": "new", "region": "new"}
    assert run.changed.loc["source-only"].to_dict() == changed
    assert set(run.changed.loc["target-supervised"]) == {"same"}
    assert "source-only" in str(adapt.release_checklist(run)).lower()


def test_common_bands_are_those_that_all_measured():
    target = bands((500, 40), (700, 40), (1600, 90))
    scenes = {"whole": CUBE, "holed": CUBE.spectral.mask(wavelengths=(680, 720))}
    assert [c.band.values.tolist() for c in adapt.common_bands(scenes, target).values()] == [
        ["001"]
    ] * 2
    broad = {name: CUBE.spectral.resample(name) for name in ("sentinel-2a", "landsat-8")}
    with pytest.raises(CoverageError, match="harmonize=True"):
        adapt.common_bands(broad)
    with pytest.raises(InputError, match="common_bands"):
        adapt.spectra(broad, adapt.samples(broad))
    one, other = adapt.common_bands(broad, harmonize=True).values()
    assert one.spectral.sensor == other.spectral.sensor and "B4" in one.band and one.notnull().all()


def test_a_saved_model_and_comparison_give_the_same(result, tmp_path):
    model = adapt.Model.load(result.model("baseline").save(tmp_path / "model.npz"))
    new = landscape(seed=3)[0][::-1]
    new[4, 0, 0] = np.nan
    predicted = model.predict(new, adapt.samples(new))
    assert pd.isna(predicted.iloc[0]) and (predicted == LABELS.ravel()).mean() > 0.95
    with pytest.raises(InputError, match="another sensor"):
        model.predict(landscape(sensor=regular(452, 902, 10, 11))[0], SAMPLES)

    loaded = adapt.Comparison.load(result.save(tmp_path / "run.json"))
    assert str(loaded) == str(result)
    assert str(adapt.release_checklist(loaded)) == str(adapt.release_checklist(result))
    with pytest.raises(FileError, match="not a saved Model"):
        adapt.Model.load(tmp_path / "run.json")


def test_the_checklist_marks_what_is_missing(result):
    checklist = adapt.release_checklist(result)
    assert checklist.missing == ["inputs inspected"]
    assert "no evidence for another date or region or sensor" in checklist.conclusion
    assert not adapt.release_checklist(result, inspected="ten patches").missing

    leaky = adapt.compare(
        CUBE.drop_attrs(deep=False), SAMPLES, adapt.Split.random(SAMPLES), seeds=[0]
    )
    checklist = adapt.release_checklist(leaky, inspected="ten patches")
    assert checklist.missing == ["source described", "independent test", "seeds"]
    assert "say nothing of unseen ground" in checklist.conclusion


def test_standardising_beforehand_is_marked_and_must_be_repeated():
    standardised = adapt.Standardizer().fit(CUBE).transform(CUBE)
    run = adapt.compare(standardised, SAMPLES, SPLIT, seeds=[0])
    assert "fitted transformations" in adapt.release_checklist(run).missing
    with pytest.raises(InputError, match="not a model's input"):
        run.model("baseline").predict(CUBE, SAMPLES)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (SAMPLES.assign(size=9), {}, "would overlap"),
        (SAMPLES.drop(columns="label"), {}, "no label"),
        (SAMPLES.assign(label=1), {}, "one class"),
        (SAMPLES, {"methods": ["full"]}, "need a backbone"),
        (SAMPLES, {"source": ["scene"]}, "but not all"),
    ],
)
def test_an_unsound_comparison_is_refused(samples, options, message):
    with pytest.raises(InputError, match=message):
        adapt.compare(CUBE, samples, SPLIT, **options)


def test_a_missing_torch_names_its_extra():
    code = "import sys; sys.modules['torch'] = None; import bandwise.adapt.models"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install ".[torch]"' in done.stderr
