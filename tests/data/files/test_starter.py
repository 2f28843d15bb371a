import numpy as np
import pytest
import scipy.io
import scipy.sparse
from helpers import cli, loaded, write
from small_files import EXPECTED, A, B, Y, proposed, split_of

from hashbench.experiment.config import yamlfile


@pytest.mark.parametrize(
    "names", ["XTest YTest testL XDatabase YDatabase databaseL", "q_img q_txt q_l r_img r_txt r_l"]
)
def test_info_proposes_parts_whose_views_have_one_width(names):
    arrays = [X[part] for part in (slice(10), slice(10, 40)) for X in (A[:, :9], B, np.eye(4)[Y])]
    scipy.io.savemat("d.mat", dict(zip(names.split(), arrays, strict=True)))
    assert split_of(proposed("d.mat"))[:2] == [sorted(A[:10, 0]), sorted(A[10:, 0])]


def test_info_takes_the_labels_by_their_name_or_proposes_nothing():
    flags = np.eye(4)[Y]
    np.savez("d.npz", image=A, text=B, labels=flags, image_id=np.arange(40), files=np.arange(40).astype(str))
    np.savez("unnamed.npz", first=A, second=B, third=flags, image_id=np.arange(40))
    assert proposed("d.npz").digest == EXPECTED and proposed("unnamed.npz") is None


@pytest.mark.parametrize("suffix", ["mat", "h5"])
def test_an_export_reads_back_through_the_entry_that_info_gives(suffix):
    tags = (B > 6).astype(float)
    tags[:, 0], tags[:5] = tags[:, 0] * 0, np.nan
    np.savez("d.npz", XAll=A, YAll=np.pad(tags, ((0, 0), (0, 30)), "edge") * np.r_[[1] * 9, [0] * 30], LAll=Y)
    original = loaded(path="d.npz")
    assert scipy.sparse.issparse(original.views[1]) and not original.observed.all()
    cli("export", "c.yaml", "--out", "x", "--format", suffix)
    said = cli("data", "info", f"x/d.{suffix}").stdout
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    assert loaded(**entry).digest == original.digest


@pytest.mark.parametrize("pattern", ["{role}_{name}", "{name}_{role}"])
def test_info_proposes_the_parts_of_a_fixed_split(pattern):
    halves, arrays = {"Train": slice(20), "test": slice(20, 40)}, {"x1": A, "x2": B, "y": Y}
    np.savez(
        "d.npz",
        **{pattern.format(role=r, name=n): X[rows] for r, rows in halves.items() for n, X in arrays.items()},
    )
    said = cli("data", "info", "d.npz").stdout
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    found = loaded(**entry)
    assert found.views[0] == pytest.approx(A) and found.views[1] == pytest.approx(B)
    assert entry["parts"]["query"]["labels"] == pattern.format(role="test", name="y")


NAMES = np.array(["ant", "blue whale", "café", "dog, big"])


def test_info_names_what_cannot_be_read():
    np.savez("d.npz", A=A, objects=np.array([{}]), names=NAMES)
    said = cli("data", "info", "d.npz").stdout
    assert "It holds: A (40 x 12), names (4, names). The rest cannot be read: objects is pickled" in said
    write("o.mat", "# Created by Octave 8\n# name: A\n")
    assert "save -v7" in cli("data", "info", "o.mat", status=2).stderr
