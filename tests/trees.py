"""Small folders in the layouts of the NUS-WIDE and MIRFLICKR downloads, with made-up content."""

import zipfile

import numpy as np
from helpers import write

from hashbench.data.loaders.mirflickr import _LABEL_FILES


def nuswide(folder, size=60):
    rng = np.random.default_rng(0)
    labels, words = rng.random((size, 81)) < np.linspace(0.2, 0, 81), rng.poisson(1, (size, 500))
    names = [f"t{i:04}" for i in range(2100)]
    tags = [set(rng.choice(names[:300], rng.integers(5, 20))) for _ in range(size)]
    write(folder / "Concepts81.txt", "".join(f"c{j}\n" for j in range(81)))
    for j, column in enumerate(labels.T):
        write(folder / f"AllLabels/Labels_c{j}.txt", "".join(f"{int(flag)}\n" for flag in column))
    write(folder / "TrainTestLabels/Labels_c0_Train.txt", "-1130179\n")
    write(folder / "tags/Final_Tag_List.txt", "\n".join(reversed(names)) + "\n")
    lines = [f"{100 + i // 2}   {' '.join(sorted(own))} café 東京\n" for i, own in enumerate(tags)]
    (folder / "tags/All_Tags.txt").write_bytes("".join(lines).encode().replace(b"caf", b"\xffcaf", 1))
    write(folder / "deep/er/BoW_int.dat", "".join(" ".join(map(str, row)) + "\n" for row in words))
    return words, tags, labels


def mirflickr(folder, size=60):
    rng = np.random.default_rng(0)
    labels, views = rng.random((size, 38)) < 0.1, [rng.random((size, width)).round(4) for width in (100, 512)]
    for name, column in zip(_LABEL_FILES, labels.T, strict=True):
        write(folder / name, "".join(f"{i + 1}\n" for i in np.flatnonzero(column)))
    write(folder / "README.txt", "Not a label.\n")
    for name, view in zip(("mirflickr_sift_100.txt", "mirflickr_GIST.txt"), views, strict=True):
        header = [f"@attribute f{j} real" for j in range(view.shape[1])]
        lines = [", ".join([*map(str, row), *["sky", "plant_life"][: i % 3]]) for i, row in enumerate(view)]
        write(folder / name, "\n".join([*header, "@data", *lines]) + "\n")
    return views, labels


def zip_up(folder, name, files):
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files:
            archive.write(path, path.relative_to(folder))
            path.unlink()


def files(folder):
    return [path for path in sorted(folder.rglob("*")) if path.is_file()]


MAKERS = {"nuswide": nuswide, "mirflickr25k": mirflickr}
