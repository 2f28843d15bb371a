"""The `file` loader, which reads a data set from a user's own files."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import StrictBool, field_validator, model_validator

from hashbench.core.errors import InputError, abridged
from hashbench.core.options import Name
from hashbench.data.dataset import Dataset
from hashbench.data.files.array import ABOUT_SEVERAL_CAPTIONS, Array
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import is_table, is_text
from hashbench.data.files.formats.variables import Encoding, Variable
from hashbench.data.files.part_arrays import PartArrays, read_parts
from hashbench.data.files.parts import (
    Named,
    Part,
    Parts,
    Views,
    fixed_parts,
    role_of,
    stem_of,
    usual_labels,
    usual_parts,
    variable_of_part,
)
from hashbench.data.files.reading import Reader
from hashbench.data.files.row_numbers import Rows, queries_option
from hashbench.data.files.stacking import dataset_from_parts
from hashbench.data.files.unread_labels import labels_in_file, labels_in_table
from hashbench.data.loaders.loader import Last, Loader
from hashbench.data.modalities import is_usable

_MAX_NAME_LENGTH = 12
_PART_ENDING = re.compile(r"(?i)(?<=.)_(tr|te|db|re)$")


class File(Loader):
    """This loader reads your own features from arrays or tables.

    You need a matrix of features for each of two or more modalities, with one row for each example. These
    matrices are called `views`. Labels are optional, and without them each query must find the other modality
    of its own example. A whole entry can be as short as
    `{loader: file, views: [images.npy, texts.csv], labels: labels.txt}`.

    Arrays may be in `.mat`, `.h5`, `.npz`, `.npy` or `.safetensors` files, and tables in `.csv`, `.tsv`,
    `.txt`, `.jsonl`, `.xlsx` or `.parquet` files. The files may lie anywhere. `hashbench data info FILE`
    lists what a file holds, and proposes an entry for your config if it recognises the layout.

    The modalities are named after their variables or files if those names are short and distinct, and
    otherwise `V1`, `V2` and so on. You can leave out the option `views` if your file uses the variable names
    that hashbench looks for, such as `XAll` and `YAll`. The modalities are then called `I` and `T`.

    By default, 20% of the examples are drawn as queries for each seed, unless the file holds a fixed split.
    """

    title = "File"

    queries: float | Last | Rows | None = None  # type: ignore[assignment]
    """This sets which examples are the queries, which are never used for training. A share such as `0.2`, or
    a count such as `2000`, is drawn for each seed, and `{last: 693}` takes the last 693 examples. If a
    variable such as `indexQuery` lists the queries' row numbers, counted from 1, write
    `{rows: indexQuery, from: 1}`. A file that seems to hold such a variable is refused until you set
    `queries`. By default the file's fixed split is used if it has one, and otherwise 20% are drawn."""
    path: str | None = None
    """This is the file that holds the variables or columns which the other options name, relative to the
    config. It can be left out if every array names a file of its own."""
    views: Views | None = None
    """This lists the features of two or more modalities. Each entry is a variable or column of the file at
    `path`, such as `X1`, or a file, such as `images.npy`, or a variable of another file, such as
    `tags.npz:tags`. An entry in braces can have options of its own, as in `{path: a.csv, drop: [class]}`. By
    default hashbench looks for the variables `XAll` and `YAll`, or for a fixed split with names such as
    `I_tr`, `T_tr`, `I_te` and `T_te`."""
    labels: Named | None = None
    """This names the labels, in the same way as an entry of `views`. The labels may be a column of class
    numbers, of names or of lists of those, or a 0/1 matrix with a column for each label. If you name no
    `views`, and hashbench finds the variables `XAll` and `YAll`, it takes the labels from `LAll` by default.
    In a fixed split, it takes them from `L_tr`, `L_te` and so on. If there are no labels, each query must
    find the other modality of its own example."""
    observed: Named | None = None
    """This names a 0/1 matrix with a row for each example and a column for each modality, in which 0 marks a
    missing modality. With or without this matrix, a row of features that is all NaN counts as missing, and
    `zero_is_missing` decides about rows of zeros."""
    absent: Literal["missing"] | None = None
    """If your tables have a column of ids, hashbench matches their rows by id. This option says what happens
    if an example's id is absent from one of the tables. With `missing`, the example lacks the modality or the
    label which that table holds. By default such tables are refused, because a file that was cut short would
    look the same."""
    encoding: Encoding | None = None
    """This is the text encoding of all the data set's text tables, such as `cp1252` or `utf-16`. A table's
    own `encoding` overrides it. By default the tables are read as UTF-8."""
    zero_is_missing: bool | None = None
    """With `true`, a row of features that is all zeros counts as a missing modality, and with `false` it
    counts as real data. By default, hashbench judges from the modality's other rows whether a real row could
    be all zeros. If the features are 0/1 tags or small counts, a row of zeros is real data, as when a
    photograph has no tags. A row of zeros counts as missing in two cases:

    - The other rows have negative values, or under 5% of their values are zero.
    - There are more than twice as many rows of zeros as there are rows with only one or two non-zero values.
      If real rows are seldom nearly empty, a wholly empty row is unlikely to be real. For example, features
      from a network's ReLU layer have many zeros, but every real row also has many non-zero values. This case
      does not apply to 0/1 features, or if NaN or `observed` already marks missing rows in that modality."""
    groups: StrictBool | Name | Variable = True  # type: ignore[assignment]
    """This says which examples must stay on the same side of every split, so that no query has a copy in the
    training set. With `true`, hashbench finds the copies itself, and `false` splits the examples one by one.
    The name of a modality keeps together all the examples that are equal in that modality. You can also name
    a variable, a column or a file with each example's group, as in `patient` or
    `{path: clinical.csv, column: patient}`."""
    parts: Parts | None = None
    """This gives a fixed split whose parts are stored in separate arrays. Name the `views` and any `labels`
    under `query`, and likewise under `database` or `train` or both, as in
    `{query: {views: [qx, qy], labels: ql}, database: {views: [dx, dy], labels: dl}}`. By default a fixed
    split is recognised only from names such as `I_tr`, `I_te` and `I_db`."""

    @classmethod
    def field_named(cls, key: object) -> str:
        if str(key).lower() == "rows":
            raise InputError(
                f"`rows` belongs to one view, and not to the whole data set. {ABOUT_SEVERAL_CAPTIONS}"
            )
        if str(key).lower() in {"from", *Variable.model_fields} - cls.model_fields.keys():
            raise InputError(
                f"`{key}` belongs to one view or to the labels. Write it beside that array's `path` or "
                f"`variable`, as in labels: {{path: y.csv, {key}: ...}}."
            )
        return super().field_named(key)

    @field_validator("queries", mode="before")
    @classmethod
    def _share_count_or_last(cls, given: Any) -> Any:
        if isinstance(given, dict) and "last" not in given:
            return Rows.model_validate(given)
        return super()._share_count_or_last(given)

    @model_validator(mode="after")
    def _is_complete(self) -> "File":
        if self.parts:
            self._check_parts(list(self.parts.by_role().values()))
        names_its_arrays = self.parts or self.views
        if self.path is None and not (names_its_arrays and all(item.path for item in self._variables())):
            raise ValueError("`path` is missing. Give the file's path, relative to the config.")
        return self

    def _check_parts(self, parts: list[Part]) -> None:
        if self.views or self.labels or self.observed or isinstance(self.queries, Rows):
            raise ValueError(
                "with `parts`, each part names its own views and labels. Remove any `views`, `labels`, "
                "`observed` or `queries` that stands outside `parts`."
            )
        has_groups = [part.groups is not None for part in parts]
        if any(has_groups) and not (all(has_groups) and self.groups is True):
            raise ValueError(
                "give `groups` for every one of the `parts`, or for none. If the parts have `groups`, "
                "remove the `groups` that stands outside `parts`."
            )
        if len({part.labels is None for part in parts}) > 1:
            raise ValueError("give `labels` for every one of the `parts`, or for none.")
        if len(parts) < 2:
            raise ValueError("`parts` needs a `database` or a `train` beside its `query`. Add one.")
        if len({len(part.views) for part in parts}) > 1:
            raise ValueError(
                "the `parts` have unequal numbers of views. List the same modalities under `views` in every "
                "part."
            )

    def _variables(self) -> list[Variable]:
        """Return every array that the config names."""
        if self.parts:
            variables = [one for part in self.parts.by_role().values() for one in part.arrays().values()]
        else:
            variables = list(self.views or [])
            variables += [item for item in (self.labels, self.observed, self._groups_variable()) if item]
        if isinstance(self.queries, Rows):
            variables += self.queries.arrays().values()
        return variables + [self._located_rows(variable) for variable in variables if variable.rows]

    def _located_rows(self, variable: Variable) -> Variable:
        """Return an array's `rows`. A bare name is looked for in the file at `path`, or else in its own."""
        assert variable.rows
        return variable.rows.model_copy(update={"path": variable.rows.path or self.path or variable.path})

    def reads_groups(self) -> bool:
        return bool(self._groups_variable() or (self.parts and self.parts.query.groups))

    def _groups_variable(self) -> Variable | None:
        """Return the array that `groups` names, if it names one.

        A bare name is a variable or a column of the file at `path`. With no `path`, the labels' file is used.
        """
        if isinstance(self.groups, Variable):
            return self.groups
        if isinstance(self.groups, bool) or self.grouping_view() is not None:
            return None
        labels_path = self.labels.path if self.labels else None
        path = self.path or labels_path
        if path and is_table(path):
            is_labels_table = self.labels and labels_path in (path, None)
            shared = {"sheet", "encoding", "header", "empty_rows", "id"}
            options = self.labels.model_dump(include=shared) if self.labels and is_labels_table else {}
            return Variable(path=path, column=[self.groups], **options)
        return Variable(path=None if self.path else path, variable=self.groups)

    def view_names(self) -> list[str]:
        """Return the names of the variables if those are short and distinct, and otherwise V1, V2, ..."""
        views = self.parts.query.views if self.parts else self.views
        names = [_PART_ENDING.sub("", view.short_name) for view in views or []]
        if not names or [name.lower() for name in names] == ["xall", "yall"]:
            return ["I", "T"]
        are_distinct = len({name.casefold() for name in names}) == len(names)
        if are_distinct and all(map(_suits_a_modality, names)):
            return names
        return [f"V{number}" for number in range(1, len(names) + 1)]

    def sources(self) -> dict[str, Source]:
        paths = [self.path] if self.path else []
        paths += [variable.path for variable in self._variables() if variable.path]
        sources = {path: Source(Path(path)) for path in paths}
        for source in sources.values():
            source.check_is_file()
        return sources

    def parse_options(self) -> dict[str, Any]:
        """`queries` changes what is parsed only if the views are those of one part, such as I_tr."""
        names_a_part = any(role_of(variable.short_name) for variable in self.views or [])
        return super().parse_options() | {"keeps_its_split": names_a_part and self.queries is None}

    def _source(self, variable: Variable) -> Source:
        return Source(Path(str(variable.path or self.path)))

    def _read(self, reader: Reader, variable: Variable, as_labels: bool = False) -> Array:
        source = self._source(variable)
        if self.encoding and not variable.encoding and is_text(source.name):
            variable = variable.model_copy(update={"encoding": self.encoding})
        if variable.rows:
            variable = variable.model_copy(update={"rows": self._located_rows(variable)})
        return reader.read(source, variable, as_labels)

    def parse(self, sources: dict[str, Source]) -> Dataset:
        reader = Reader()
        file = None
        if self.path and not is_table(self.path):
            file = reader.opened(sources[self.path])
        parts = self._parts(file)
        arrays = read_parts(parts, partial(self._read, reader), absent_is_missing=bool(self.absent))
        unread_labels = self._unread_labels(reader, parts, arrays)
        dataset = dataset_from_parts(arrays, self.zero_is_missing)
        facts = replace(dataset.facts, unread_labels=unread_labels)
        if file and "query" in parts:
            facts = facts.adding(notes=_check_unread_matrices(file, parts, are_stated=bool(self.parts)))
        elif file:
            rows = queries_option(file, len(dataset), dataset.repeats.listed if dataset.repeats else None)
            facts = replace(facts, own_split=json.dumps(rows) if rows else "")
        return replace(dataset, facts=facts)

    def _unread_labels(
        self, reader: Reader, parts: dict[str, Part], arrays: dict[str, PartArrays]
    ) -> list[str]:
        """If no labels were read, return what else in the files may be labels."""
        if any(part.labels for part in parts.values()):
            return []
        lengths = {part.size for part in arrays.values()}
        lengths |= {part.repeats.listed for part in arrays.values() if part.repeats}
        read = [*self._variables(), *(one for part in parts.values() for one in part.arrays().values())]
        found = []
        for source in dict.fromkeys(map(self._source, read)):
            if not is_table(source.name):
                own = [variable for variable in read if self._source(variable) == source]
                found += labels_in_file(reader.opened(source), own, lengths)
        tables = defaultdict(list)
        for part in arrays.values():
            for array in [*part.arrays(), *part.choices]:
                if array.table_name:
                    tables[array.table_name].append(array)
        for of_one_table in tables.values():
            found += labels_in_table(of_one_table)
        return found

    def with_queries(self, dataset: Dataset) -> Dataset:
        if self.queries is None and dataset.facts.own_split:
            raise InputError(
                f"{self.path} seems to hold its own split, as row numbers. To use that split, write "
                f"queries: {dataset.facts.own_split}. To draw the queries at random, write `queries: 0.2`."
            )
        if not isinstance(self.queries, Rows):
            return super().with_queries(dataset)
        if dataset.has_fixed_split:
            raise InputError(
                "the file has a fixed split, with separate arrays for the queries, so `queries` cannot give "
                "row numbers. Remove `queries`, or list the arrays of each part under `parts`."
            )
        return self.queries.applied(dataset, partial(self._read, Reader()))

    def _parts(self, file: ArrayFile | None) -> dict[str, Part]:
        """Return the arrays to read for each part. A data set with no fixed split has the one part `all`."""
        parts = self.parts.by_role() if self.parts else {}
        if file and self.views and self._names_a_fixed_split(file):
            parts = fixed_parts(file, self.views, self.labels or usual_labels(file))
        if not parts and self.views:
            parts = {"all": Part(views=self.views, labels=self.labels)}
        if not parts and file and not self.labels:
            parts = usual_parts(file)
        if not parts:
            raise InputError(
                f"hashbench cannot tell which arrays of {self.path} to read. Name the `views`, which are "
                "the features of each modality, and any `labels`, as in views: [X1, X2], labels: Y. "
                f"{file.contents() if file else ''}"
            )
        if "all" not in parts and self.observed:
            raise InputError(
                "the file has a fixed split, so one `observed` cannot cover all the examples. List the "
                "arrays of each part under `parts`, and give each part its own `observed`."
            )
        parts = {role: self._with_shared_arrays(part, role, file) for role, part in parts.items()}
        return {role: self._without_columns_of_rows(part) for role, part in parts.items()}

    def _without_columns_of_rows(self, part: Part) -> Part:
        """Leave a column that `rows` names out of any view that takes all the columns of the same table."""
        all_rows = [self._located_rows(variable) for variable in part.arrays().values() if variable.rows]
        views = []
        for view in part.views:
            source = self._source(view)
            if is_table(source.name) and not (view.column or view.variable or view.rows):
                own = [rows for rows in all_rows if (self._source(rows), rows.sheet) == (source, view.sheet)]
                dropped = [column for rows in own for column in rows.column or filter(None, [rows.variable])]
                if dropped:
                    view = view.model_copy(update={"drop": [*(view.drop or []), *dropped]})
            views.append(view)
        return part.model_copy(update={"views": views})

    def _with_shared_arrays(self, part: Part, role: str, file: ArrayFile | None) -> Part:
        """Return the part with the `observed` and `groups` that the config gives for the whole data set."""
        groups = self._groups_variable()
        if groups and role != "all":
            if not file or groups.path:
                raise InputError(
                    "the split is fixed, so one array of `groups` cannot cover all the examples. List the "
                    "arrays of each part under `parts`, and give each part its own `groups`."
                )
            groups = variable_of_part(file, groups, role)
        shared = {"observed": part.observed or self.observed, "groups": part.groups or groups}
        return part.model_copy(update=shared)

    def _names_a_fixed_split(self, file: ArrayFile) -> bool:
        """Return whether the config's `views` and `labels` may stand for a fixed split in the file.

        Stems such as I and T may, if the file has no such variables. Names such as I_tr and T_tr may too,
        unless `queries` asks for another split.
        """
        named = list(self.views or [])
        if self.labels:
            named.append(self.labels)
        if any(item.path or item.rows or not item.variable for item in named):
            return False
        in_file = [item.short_name for item in named if file.has(item.short_name)]
        are_parts = all(role_of(name) in ("train", "database") for name in in_file)
        has_stems = len(in_file) < len(named)
        return are_parts and (self.queries is None or has_stems)


def _suits_a_modality(name: str) -> bool:
    return is_usable(name) and len(name) <= _MAX_NAME_LENGTH and name.isprintable()


def _check_unread_matrices(file: ArrayFile, parts: dict[str, Part], are_stated: bool) -> list[str]:
    """Return a note for the report if a fixed split leaves some of the file's matrices unread.

    If the parts were guessed and an unread matrix may be the database, the file is refused instead.
    """
    used = [str(variable.variable).lower() for part in parts.values() for variable in part.arrays().values()]
    matrices = [name for name, shape in file.shapes.items() if len(shape) == 2 and min(shape) > 1]
    unread = [name for name in matrices if name.lower() not in used]
    if not unread:
        return []
    # Beside I_tr, a matrix such as I_all may be the database. A validation set such as I_val is not.
    prefix = f"{stem_of(used[0])}_"
    suspects = [name for name in unread if name.lower().startswith(prefix)]
    suspects = [name for name in suspects if not re.search("(?i)va|dev", name)]
    if suspects and "database" not in parts and not are_stated:
        raise InputError(
            f"{file.source} also holds {abridged(suspects)}, which may be the database. Use `parts` to say "
            "which arrays are the `query`, `database` and `train` parts."
        )
    return [f"{file.source.name} also holds {abridged(unread)}, which hashbench did not read."]
