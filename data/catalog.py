"""The data sets that a config can name."""

from hashbench.data.loader import Loader
from hashbench.data.mfeat import Mfeat
from hashbench.data.wiki import Wiki

LOADERS: dict[str, type[Loader]] = {
    "mfeat": Mfeat,
    "wiki": Wiki,
}
