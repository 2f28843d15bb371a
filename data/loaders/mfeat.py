"""The bundled digits: UCI Multiple Features (R. Duin, 1998, doi:10.24432/C5HC70, CC BY 4.0)."""

from pathlib import Path

from hashbench.data.dataset import Dataset, assemble
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.loader import Loader


class Mfeat(Loader):
    """2,000 handwritten digits, bundled: Fourier (76) and Karhunen-Loeve (64) features."""

    title = "Digits"
    citation = """@misc{duin1998multiple, author={Robert Duin}, title={Multiple Features}, howpublished={UCI
        Machine Learning Repository}, note={doi:10.24432/C5HC70}, year={1998}}"""
    default_modalities = ("Fou", "KL")

    def sources(self) -> dict[str, Source]:
        return {"digits": Source(Path(__file__).with_name("mfeat.h5"))}

    def parse(self, sources: dict[str, Source]) -> Dataset:
        file = ArrayFile(sources["digits"])
        (labels,) = label_matrices(("digit", file["digit"]))
        return assemble([(name, file[name]) for name in ("fourier", "karhunen_loeve")], labels)
