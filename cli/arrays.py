"""An array that is named on the command line."""

from hashbench.core.options import explaining
from hashbench.data.files.formats.variables import Variable
from hashbench.experiment.config import yamlfile


def with_options(text: str) -> Variable | str:
    """Read an argument such as {path: y.csv, header: true} as a config would. Leave any other as it is."""
    if not (text.startswith("{") and text.endswith("}")):
        return text
    with explaining(text):
        return Variable.model_validate(yamlfile.parse(text))
