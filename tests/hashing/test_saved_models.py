"""Hash functions as data: one code for an item however it arrives, in this process or another."""

import errno
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import faiss
import h5py
import numpy as np
import pytest
import scipy.io
from helpers import BUILT_IN, ROOT, cli, clusters, config, in_ci, rows, slow, tagged
from scipy.sparse import csr_array

from hashbench.baselines import CVH
from hashbench.core.options import explanation
from hashbench.data.loaders.mfeat import Mfeat
from hashbench.evaluation import Bits, Codesets
from hashbench.experiment import fit, load
from hashbench.hashing import KPM2H, PM2H, SM2H, Method, Model


@pytest.mark.parametrize("method", BUILT_IN)
@pytest.mark.parametrize("density", [0.08, 0.12])
def test_a_code_depends_on_neither_its_batch_nor_its_storage(method, density):
    views, classes = tagged(density)
    hasher = fit(method, [view[:200] for view in views], 16, labels=classes[:200], normalize=["none", "l2"])
    for t, view in enumerate(views):
        together = np.asarray(hasher.encode(view, t))
        assert len(np.unique(together, axis=0)) > 1
        assert np.array_equal(hasher.encode(csr_array(view), t), together)
        assert np.array_equal(hasher.encode(view[::-1], t), together[::-1])
        for row in range(200, 300, 20):
            assert np.array_equal(hasher.encode(view[row : row + 1], t)[0], together[row])


@slow
@in_ci
def test_every_model_gives_the_same_codes_in_another_process():
    views, classes = tagged(0.08)
    np.savez("items.npz", *views)
    expected = {}
    for place, case in enumerate(BUILT_IN):
        if case.marks and case.marks[0].args[0]:
            continue
        hasher = fit(case.values[0], views, 16, labels=classes, normalize="sqrt", modalities=["I", "T"])
        hasher.save(f"{place}.h5")
        expected[str(place)] = np.hstack([hasher.codes_for(0), *map(hasher.encode, views, (0, 1))])
        assert np.array_equal(
            pickle.loads(pickle.dumps(hasher)).encode(views[1], 1), hasher.encode(views[1], 1)
        )
        assert load(f"{place}.h5").objective == hasher.objective
    script = (
        "import glob, numpy as np; from hashbench.experiment import load; views = "
        "list(np.load('items.npz').values());"
        "models = {name[:-3]: load(name) for name in glob.glob('*.h5')};"
        "np.savez('codes', **{n: np.hstack([m.codes_for('I'), *map(m.encode, views, 'it')]) for n, "
        "m in models.items()})"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    found = np.load("codes.npz")
    assert len(found) == len(expected) >= 7
    assert all(np.array_equal(found[name], codes) for name, codes in expected.items())


@pytest.mark.parametrize(
    "path",
    sorted(ROOT.glob("tests/stored/models-*/*.h5")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_a_model_saved_by_an_earlier_release_gives_the_same_codes(path):
    hasher = load(path)
    expected = np.load(path.with_name("expected.npz"))
    assert np.array_equal([hasher.encode(expected[name], name) for name in "IT"], expected[path.stem])


@pytest.mark.parametrize("bits", [8, 13, 64])
def test_packed_codes_have_our_distances_in_faiss(bits):
    values = np.random.default_rng(0).normal(size=(40, bits))
    packed = Bits(values).packed()
    index = faiss.IndexBinaryFlat(8 * packed.shape[1])
    index.add(packed)
    distances, found = index.search(packed, 40)
    assert np.array_equal(distances, ((values[:, None] > 0) != (values[found] > 0)).sum(axis=2))


@pytest.mark.parametrize("make", [Bits, lambda values: Codesets(values, 2)])
def test_codes_index_and_iterate_as_rows_do(make):
    codes = make(np.random.default_rng(0).normal(size=(6, 10)))
    whole = np.asarray(codes)
    for index in 2, -1, np.int64(1), slice(1, 4), [3, 0], np.arange(6) > 2, (2, 5), (slice(None), 3):
        assert np.array_equal(codes[index], whole[index])
    assert type(codes[1:3]) is type(codes) and codes.shape == (6, 10) and np.array_equal(list(codes), whole)
    with pytest.raises(IndexError):
        codes[6]


def test_a_damaged_or_newer_model_is_refused_by_name():
    fit(KPM2H(), clusters()[0], 8).save("m.h5")
    whole = Path("m.h5").read_bytes()
    middle = len(whole) // 2
    for content in whole[:middle], whole[:middle] + b"\x55" * 8 + whole[middle + 8 :], b"", pickle.dumps(1):
        Path("bad.h5").write_bytes(content)
        with pytest.raises(ValueError, match=r"bad\.h5 is damaged"):
            load("bad.h5")
    with h5py.File("m.h5", "r+") as file:
        file.attrs["format_version"] = 99
    np.savez("x.npz", X=clusters()[0][0])
    message = cli("encode", "m.h5", "x.npz", "--modality", 1, "--out", "c.npy", status=2).stderr
    assert "m.h5 has format version 99" in message and not Path("c.npy").exists()


def test_a_plain_function_works_and_only_saving_is_refused():
    class Plain(Method):
        def fit(self, train, bits, seed):
            return Model(np.eye(train.size, bits), lambda X, view: np.asarray(X)[:, :bits])

    hasher = fit(Plain(), clusters()[0], 4)
    assert len(hasher.encode(clusters()[0][0], 0)) == 200
    with pytest.raises(ValueError, match="is Python code"):
        hasher.save("m.h5")
    assert not list(Path().iterdir())


def test_a_kept_model_hashes_raw_features_as_the_experiment_did():
    config(
        datasets={"loader": "mfeat", "normalize": ["sqrt", "l2"]},
        methods="pm2h",
        bits=12,
        keep=["codes", "models"],
    )
    cli("run", "c.yaml", "--out", "o")
    (model,) = rows("o/models/index.csv", method="PM2H")
    (codes,) = rows("o/codes/index.csv", seed=0)
    with h5py.File(f"o/codes/{codes['file']}") as file:
        queries = file["is_query"][()] > 0
        expected = file["query_codes_2"][()]
    scipy.io.savemat("raw.mat", {"K": Mfeat().load().views[1][queries], "other": np.eye(2)})
    encode = ["encode", f"o/models/{model['file']}", "raw.mat:K", "--modality"]
    cli(*encode, "kl", "--out", "packed.npy", "--packed")
    cli(*encode, 2, "--out", "bits.csv")
    assert np.array_equal(np.load("packed.npy"), expected)
    assert np.array_equal(np.loadtxt("bits.csv", delimiter=","), np.unpackbits(expected, axis=1, count=12))
    assert "Fou has 76 columns" in cli(*encode, "Fou", "--out", "x.npy", status=2).stderr
    assert "Choose from: Fou, KL" in cli(*encode, "text", "--out", "x.npy", status=2).stderr
    assert "would be lost" in cli(*encode, "KL", "--out", "raw.mat", status=2).stderr


def test_codesets_cannot_be_packed():
    fit(SM2H(), clusters()[0], 16).save("m.h5")
    np.savez("x.npz", X=clusters()[0][0])
    assert (
        "only bits"
        in cli("encode", "m.h5", "x.npz", "--modality", 1, "--out", "c.npy", "--packed", status=2).stderr
    )


@pytest.mark.parametrize("kind", [PM2H, CVH])
def test_help_explains_each_parameter(kind):
    for name, field in kind.model_fields.items():
        text = explanation(field)
        assert f"{name} (default" in kind.__doc__ and text and text[:20] in pydoc.render_doc(kind)


def test_a_sound_model_is_never_called_damaged(monkeypatch):
    def failing(*arguments):
        raise OSError(errno.EIO, "")

    fit(CVH(), clusters()[0], 8).save("m.h5")
    with h5py.File("m.h5"):
        assert load("m.h5").bits == 8
    monkeypatch.setattr(Path, "open", failing)
    with pytest.raises(ValueError, match=r"^cannot read m\.h5: Input/output error"):
        load("m.h5")
