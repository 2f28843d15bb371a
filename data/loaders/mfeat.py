"""The bundled digits: UCI Multiple Features (R. Duin, 1998, doi:10.24432/C5HC70, CC BY 4.0)."""

from pathlib import Path

from hashbench.data.dataset import Dataset, assemble
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.loader import Loader


class Mfeat(Loader):
    """These 2,000 handwritten digits come with hashbench.

    Each example is one digit, and its label is its class from 0 to 9. The modality `Fou` has 76 Fourier
    coefficients of the digit's shape, and the modality `KL` has 64 Karhunen-Loeve coefficients. By default,
    20% of the examples are drawn as queries for each seed. There is nothing to download.

    The data is two of the six feature sets of UCI Multiple Features, converted to HDF5. It is by R. Duin
    (1998, doi:10.24432/C5HC70), under the licence CC BY 4.0.
    """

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
