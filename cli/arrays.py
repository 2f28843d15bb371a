"""An array that is named on the command line."""

from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.files.formats.arrays import split_reference
from hashbench.data.files.formats.variables import Variable
from hashbench.experiment.config import yamlfile


def with_options(text: str) -> Variable | str:
    """Read an argument such as {path: y.csv, header: true} as a config would. Leave any other as it is."""
    if not (text.startswith("{") and text.endswith("}")):
        return text
    with explaining(text):
        variable = Variable.model_validate(yamlfile.parse(text))
        if variable.rows:
            raise InputError("`rows` is for the arrays of a config. Remove it.")
        return variable


def named_array(text: str) -> Variable:
    """Read an argument that names a file: FILE, FILE:VARIABLE, or a mapping with its `path`."""
    how = with_options(text)
    if isinstance(how, str):
        path, variable = split_reference(how)
        how = Variable(path=path, variable=variable)
    if not how.path:
        raise InputError(f"{text} names no file. Add its `path`.")
    return how
