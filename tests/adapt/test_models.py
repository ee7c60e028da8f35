import numpy as np
import pytest

import bandwise as bw
from bandwise import adapt
from bandwise.errors import CoverageError, FileError, InputError
from tests.adapt.fields import landscape, with_other_test_data
from tests.synthetic import regular

torch = pytest.importorskip("torch")

from bandwise.adapt.models import Backbone, PatchDataset, SpectralAdapter  # noqa: E402

CUBE, LABELS = landscape()
SAMPLES = adapt.samples(CUBE, LABELS, size=3)
SPLIT = adapt.Split.by(SAMPLES, "block", block=360, buffer=30)
QUICK = {"budget": adapt.Budget(10, steps=30, learning_rates=(0.03,)), "seeds": [0]}
SMALL_DOFA = {"embed_dim": 16, "depth": 1, "num_heads": 2}


def small_encoder(pretrained, wavelengths_um, size):
    layers = torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.ReLU()
    encoder = torch.nn.Sequential(*layers, torch.nn.Dropout(0.1))
    if pretrained:
        generator = torch.Generator().manual_seed(7)
        for tensor in (*encoder.parameters(), encoder[1].running_mean):
            tensor.data.normal_(0, 0.3, generator=generator)
    return encoder


BACKBONE = Backbone("small", small_encoder, channels_nm=(650, 560, 470))


def as_bytes(module):
    return {name: tensor.numpy().tobytes() for name, tensor in module.state_dict().items()}


@pytest.fixture(scope="module")
def result():
    return adapt.compare(CUBE, SAMPLES, SPLIT, BACKBONE, **QUICK)


def test_every_method_learns_and_records_what_it_trained(result):
    accuracy = result.summary().accuracy.droplevel("regime")
    # Chance is a third. Frozen, this encoder mixes a pixel with its neighbours of other classes.
    assert (accuracy > 0.45).all() and (accuracy.drop(["frozen", "adapter"]) > 0.7).all()
    runs = result.runs.droplevel(["regime", "seed"])
    assert runs.trainable_modules["adapter"] == ["adapter", "head"]
    counts = runs.trainable_parameters
    assert counts["frozen"] == 8 * 3 + 3
    assert counts["full"] == counts["random"] == counts["adapter"] + (27 + 1 + 2) * 8
    assert runs.updated["frozen"] == ["head.weight", "head.bias"]
    assert "encoder.1.running_mean" in runs.updated["full"]
    missing = adapt.release_checklist(result).missing
    assert missing == ["input contract", "inputs inspected", "seeds", "pretraining overlap"]


def test_the_adapter_brings_a_frozen_encoder_the_bands_that_it_does_not_take():
    blind = Backbone("blind", lambda *_: torch.nn.Conv2d(3, 8, 1), channels_nm=(850, 870, 890))
    pixels = adapt.samples(CUBE, LABELS)
    run = adapt.compare(CUBE, pixels, SPLIT, blind, methods=["frozen", "adapter"], **QUICK)
    frozen, adapter = run.summary().accuracy
    assert frozen < 0.45 and adapter > 0.95


def test_a_frozen_encoder_is_bit_identical_after_training(result):
    before = as_bytes(small_encoder(True, [], 3))
    for method in "frozen", "adapter":
        assert as_bytes(result.model(method).classifier.encoder) == before
    assert as_bytes(result.model("full").classifier.encoder) != before


def test_test_data_changes_no_weight(result):
    other = adapt.compare(*with_other_test_data(CUBE, SAMPLES, SPLIT), SPLIT, BACKBONE, **QUICK)
    for method in "frozen", "adapter", "full", "random":
        assert as_bytes(other.model(method).classifier) == as_bytes(result.model(method).classifier)
    assert other.runs.equals(result.runs) and (other.summary().accuracy < 0.5).all()


def test_reordering_test_batches_refits_nothing(result, tmp_path):
    model = result.model("full")
    before, predicted = as_bytes(model.classifier), model.predict(CUBE, SAMPLES)
    for start in 2, 0, 1:
        batch = SAMPLES[start::3][::-1]
        assert model.predict(CUBE, batch).equals(predicted[batch.index])
    assert as_bytes(model.classifier) == before

    path = model.save(tmp_path / "model.npz")
    assert adapt.Model.load(path, BACKBONE).predict(CUBE, SAMPLES).equals(predicted)
    other_channels = Backbone("small", small_encoder, channels_nm=(800, 700, 600))
    assert adapt.Model.load(path, other_channels).predict(CUBE, SAMPLES).equals(predicted)
    with pytest.raises(InputError, match="Pass the backbone"):
        adapt.Model.load(path)


@pytest.mark.parametrize("bands", [1, 6, 13, 75, 202, 224])
def test_every_band_reaches_the_adapters_output(bands):
    torch.manual_seed(0)
    adapter = SpectralAdapter(bands, 3).eval()
    torch.nn.init.normal_(adapter.output.weight)
    images = torch.randn(2, bands, 4, 5, requires_grad=True)
    adapter(images)[0, :, 1, 2].sum().backward()
    reached = images.grad != 0
    assert reached[0, :, 1, 2].all() and reached.sum() == bands


def test_the_dataset_cuts_pads_and_batches():
    cube = adapt.Standardizer().fit(CUBE).transform(CUBE)
    cube[2, 1, 1] = np.nan
    for scene in cube, cube.chunk(x=5):
        batch = next(iter(torch.utils.data.DataLoader(PatchDataset(scene, SAMPLES), batch_size=4)))
        assert batch["id"][3] == "scene/0/3" and batch["label"][3] == LABELS[0, 3]
        np.testing.assert_array_equal(batch["image"][3, :, 1:], cube[:, :2, 2:5])
        assert batch["valid"][0].tolist() == [[0, 0, 0], [0, 1, 1], [0, 1, 0]]
        assert batch["image"].isfinite().all()
    with pytest.raises(InputError, match="not a model's input"):
        PatchDataset(CUBE, SAMPLES)


def test_a_channel_that_the_sensor_lacks_is_refused():
    with pytest.raises(CoverageError, match="470"):
        BACKBONE.network(regular(600, 900), [], 3, classes=2)


@pytest.fixture(scope="module")
def dofa(tmp_path_factory):
    """A small random DOFA, and a file of its weights as the release has them."""
    models = pytest.importorskip("torchgeo.models")
    torch.manual_seed(0)
    model = models.DOFA(img_size=32, num_classes=0, **SMALL_DOFA).eval()
    model.pos_embed.data.normal_(0, 0.02)
    path = tmp_path_factory.mktemp("dofa") / "weights.pth"
    torch.save({k: v for k, v in model.state_dict().items() if "fc_norm" not in k}, path)
    return model, path


def test_dofa_gets_what_prepare_makes(dofa):
    model, path = dofa
    cube = landscape(32, sensor=bw.sensor("enmap"))[0].spectral.prepare("dofa-enmap")
    dataset = PatchDataset(cube, adapt.samples(cube, size=32).loc[["scene/16/16"]])
    image, patches = dataset[0]["image"][None], cube.spectral.patches(32)
    np.testing.assert_array_equal(image[0], patches[0].pixels)
    assert (dataset.wavelengths_um[0], len(dataset.wavelengths_um)) == (0.418, 202)
    backbone = Backbone.dofa("dofa-enmap", weights=path, **SMALL_DOFA)
    encoder = backbone.build(True, dataset.wavelengths_um, 32).eval()
    torch.testing.assert_close(encoder(image), model.forward_features(image, patches.wavelengths))


def test_dofa_runs_in_the_protocol(dofa, tmp_path):
    scenes = {
        name: landscape(18, sensor=bw.sensor("enmap"), west=500_000 + 9000 * at)[0]
        for at, name in enumerate("abc")
    }
    table = adapt.samples(scenes, LABELS[:18, :18], size=16, stride=3)
    split = adapt.Split.by(table, "scene", buffer=0, validation=["b"], test=["c"])
    backbone = Backbone.dofa("dofa-enmap", weights=dofa[1], **SMALL_DOFA)
    budget = adapt.Budget(3, steps=2, batch_size=2, learning_rates=(0.01,))
    run = adapt.compare(scenes, table, split, backbone, budget=budget, seeds=[0])
    updated = run.runs.droplevel(["regime", "seed"]).updated
    assert not any(name.startswith("encoder") for name in updated["adapter"])
    assert "encoder.dofa.cls_token" in updated["full"]
    assert "encoder.dofa.pos_embed" not in updated["full"]
    model = adapt.Model.load(run.model("full").save(tmp_path / "dofa.npz"), backbone)
    expected = run.predictions.query("method == 'full'").predicted.tolist()
    assert model.predict(scenes, run.tested).tolist() == expected
    checklist = adapt.release_checklist(run, adapt.audit(scenes, "dofa-enmap"))
    assert checklist.items.done["input contract"]
    run.record["scenes"]["b"]["contract_problems"] = ["offset"]
    assert "not met by b (offset)" in adapt.release_checklist(run).items.evidence["input contract"]
    assert "may have seen these places in pretraining (could not" in checklist.conclusion


def test_weights_of_another_dofa_are_refused(dofa, tmp_path):
    (tmp_path / "text.pth").write_text("not tensors")
    for weights, change in (dofa[1], {"depth": 2}), (tmp_path / "text.pth", {}):
        with pytest.raises(FileError, match="this DOFA"):
            Backbone.dofa("dofa-enmap", weights=weights, **SMALL_DOFA | change).build(True, [], 16)


def test_a_pretrained_resnet_stays_as_released():
    timm = pytest.importorskip("timm")
    backbone = Backbone.timm("resnet18.a1_in1k", stage=1)
    run = adapt.compare(CUBE, SAMPLES, SPLIT, backbone, methods=["adapter"], **QUICK)
    released = as_bytes(timm.create_model("resnet18.a1_in1k", pretrained=True))
    trained = as_bytes(run.model("adapter").classifier.encoder)
    assert "bn1.running_var" in trained and trained.items() <= released.items()
    assert run.summary().accuracy.item() > 0.7


def test_the_dataset_takes_a_prepared_scenes_fill_for_missing():
    cube = landscape(448, sensor=bw.sensor("landsat-8"))[0]
    cube[:, 3] = 0
    prepared = cube.spectral.prepare("prithvi-eo-2")
    item = PatchDataset(prepared, adapt.samples(cube, size=16, stride=8).loc[["scene/8/8"]])[0]
    assert (~item["valid"]).nonzero()[:, 0].tolist() == [3] * 16
    np.testing.assert_allclose(item["image"][:, 3], 0.0001)
