"""The commands. Each imports what it needs when it runs, so that --help answers at once."""

import atexit
import codecs
import gc
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from hashbench.cli.messages import say, tell
from hashbench.core.errors import InputError

_FOLDER = click.Path(file_okay=False, path_type=Path)
_FILE = click.Path(dir_okay=False, path_type=Path)
_set = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change one key of the config, as in seeds=3 or methods.pm2h.alpha=2. The value is YAML. You can "
    "repeat this option.",
)
_device = click.option(
    "--device", default="cpu", show_default=True, help="Where encoders run: cpu, cuda, cuda:N or mps."
)


def _choosing_a_model(command: Callable[..., None]) -> Callable[..., None]:
    """Add the argument MODEL, and the options that choose among the models of a results folder."""
    decorators = [
        click.argument("model", type=click.Path(path_type=Path)),
        click.option(
            "--method",
            metavar="NAME",
            help="The model's method, as the tables name it.  [default: the only one]",
        ),
        click.option(
            "--dataset",
            metavar="NAME",
            help="The model's data set.  [default: the first data set of photographs or, if there is none, "
            "the first data set]",
        ),
        click.option("--bits", type=int, help="The model's code length.  [default: the longest]"),
        click.option("--pdr", type=float, help="The model's partial data ratio.  [default: the lowest]"),
        click.option("--seed", type=int, help="The model's seed.  [default: the first]"),
        click.option(
            "--code",
            metavar="FILE.py:CLASS",
            help="If you wrote the model's PyTorch method yourself, name its file and its class here. "
            "hashbench runs that file to build the network again.",
        ),
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def _example(*commands: str) -> str:
    """Return the end of a command's help. The mark \\b keeps click from joining the lines."""
    heading = "Example:" if len(commands) == 1 else "Examples:"
    return "\n".join(["\b", heading, *(f"  hashbench {command}" for command in commands)])


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            tell(f"Error: {error}")
            sys.exit(2)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:  # click would print its message without fitting it to the terminal.
            tell(f"Error: {error.format_message()}")
            tell(f"For help, run `{(error.ctx or ctx).command_path} --help`.")
            sys.exit(2)
        except MemoryError:
            tell("Error: out of memory. Use a larger machine or a smaller data set.")
            sys.exit(1)
        except KeyboardInterrupt as stop:
            tell("\nStopped. Finished work is stored, and the same command goes on from there.")
            sys.exit(130 if type(stop) is KeyboardInterrupt else 143)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_example("run pdr", "list", "run --help"),
)
@click.version_option(package_name="hashbench")
def main() -> None:
    """Run multi-modal hashing experiments, and get tables and figures for a paper.

    The variable HASHBENCH_DATA names the folder of data sets. HASHBENCH_CACHE names a folder for files that
    hashbench can make again.

    The exit status is 0 if all is done, 1 if a run failed or is missing, and 2 for a bad config or input.
    """
    # Most of a command's objects last, so Python should seldom search for garbage, and not at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    codecs.register_error("hashbench", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="hashbench")


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """Write a character that the terminal lacks as an escape, or as -> if it is the tables' arrow."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].replace("→", "->")
    return text.encode("ascii", "backslashreplace").decode(), error.end


def _shard(ctx: click.Context, parameter: click.Parameter, given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    parts = re.fullmatch(r"(\d{1,9})/(\d{1,9})", given.replace(" ", ""))
    if not parts or int(parts[1]) >= int(parts[2]):
        raise click.BadParameter(
            f"'{given}' is not I/N with I from 0 to N - 1. Three shards are 0/3, 1/3 and 2/3."
        )
    return int(parts[1]), int(parts[2])


@main.command(
    epilog=_example("run pdr", "run mine.yaml --dry-run", "run mine.yaml --set seeds=3 --set 'bits=[16, 32]'")
)
@click.argument("config")
@click.option(
    "--out", type=_FOLDER, metavar="DIR", help="Where results go.  [default: results/<config name>]"
)
@click.option(
    "--jobs",
    "workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="The number of worker processes.  [default: one for each core, as far as the memory allows]",
)
@_set
@click.option(
    "--dry-run", is_flag=True, help="Check the config and the data, estimate the time and memory, and stop."
)
@click.option(
    "--shard",
    metavar="I/N",
    callback=_shard,
    help="Divide the runs into N parts, and do part I. Parts count from 0.",
)
@click.option("--slurm", is_flag=True, help="Submit the runs to a SLURM cluster, and do not wait for them.")
@click.option("--wait", is_flag=True, help="With --slurm, wait for the jobs and show their progress.")
@click.option(
    "--debug",
    is_flag=True,
    help="Do one run after another in this process. Prints appear at once, breakpoint() works, and an "
    "exception shows its traceback and stops.",
)
def run(config: str, overrides: tuple[str, ...], slurm: bool, wait: bool, **options: Any) -> None:
    """Run an experiment, and write its report.

    CONFIG is a YAML file, or one of the configs that `hashbench list` names. Runs that are already stored are
    not done again.
    """
    if wait and not slurm:
        raise click.UsageError("--wait needs --slurm.")
    if slurm and (options["shard"] or options["workers"]):
        raise click.UsageError(
            "--slurm spreads the runs itself, so leave out --shard and --jobs. For more workers in each "
            "task, set slurm.cpus."
        )
    if options["debug"] and (slurm or (options["workers"] or 1) > 1):
        raise click.UsageError("--debug does every run in this one process. Leave out --slurm and --jobs.")
    from hashbench.cli.run import run_experiment

    with ExitStack() as cleanup:
        sys.exit(run_experiment(config, overrides, slurm=slurm, wait=wait, cleanup=cleanup, **options))


@main.command(epilog=_example("clean results/mine", "clean results/mine --yes"))
@click.argument("folder", metavar="[DIR]", type=_FOLDER, required=False)
@click.option("--cache", is_flag=True, help="Clean the cache, and not a results folder.")
@click.option("--yes", is_flag=True, help="Delete the files. Without this, they are only listed.")
def clean(folder: Path | None, cache: bool, yes: bool) -> None:
    """Delete stored runs that are no longer used, or empty the cache.

    DIR is a results folder. A stored run is kept if the folder's present config uses it. It is also kept if
    an earlier config uses it, and that config's report is still under DIR/earlier/. No file of your own is
    ever deleted.
    """
    if cache == (folder is not None):
        raise click.UsageError("give either a results folder or --cache.")
    from hashbench.cli.clean import clean_cache, clean_results

    if folder is None:
        clean_cache(yes)
    else:
        clean_results(folder, yes)


@main.command(epilog=_example("status results/pdr"))
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def status(folder: Path) -> None:
    """Show which runs are done, failed or missing.

    DIR is a results folder. The exit status is 0 only if all its runs are done.
    """
    from hashbench.cli.output import show_status
    from hashbench.experiment.storage.status import are_all_well, run_statuses
    from hashbench.experiment.storage.store import open_experiment

    store, plan = open_experiment(folder)
    statuses = run_statuses(store, plan)
    show_status(store, plan, statuses)
    sys.exit(0 if are_all_well(statuses) else 1)


@main.command(epilog=_example("report results/pdr"))
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def report(folder: Path) -> None:
    """Write a report again, and print all its tables.

    DIR is a results folder. The report is made from its stored runs, so the data sets are not needed.
    """
    from hashbench.cli.output import show_report
    from hashbench.experiment.storage.store import open_experiment

    store, plan = open_experiment(folder)
    show_report(store, plan, in_full=True)


@main.command(epilog=_example("extract photos.yaml"))
@click.argument("config")
@_device
@click.option(
    "--shard",
    metavar="I/N",
    callback=_shard,
    help="Divide the items into N parts, and do part I. Parts count from 0.",
)
@_set
def extract(config: str, device: str, shard: tuple[int, int] | None, overrides: tuple[str, ...]) -> None:
    """Turn photographs and texts into features, before `run`.

    This command downloads the encoders that CONFIG names. It skips the items whose features are already
    stored, so you can stop it and start it again.
    """
    from hashbench.cli.extract import extract_features
    from hashbench.experiment.config.schema import load_config

    _, loaded = load_config(config, overrides)
    extract_features(loaded, device, shard)


@main.command(
    epilog=_example(
        'search results/photos --method pm2h --text "a red car"',
        "search results/photos --method pm2h --image 1.png --among new/",
    )
)
@_choosing_a_model
@click.option("--text", help="Search with these words.")
@click.option("--image", type=_FILE, help="Search with this photograph.")
@click.option(
    "--among",
    metavar="PATH",
    help="Search this folder of photographs, or this file with one text on each line.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    metavar="N",
    help="How many items to show.",
)
@_device
def search(among: str | None, **options: Any) -> None:
    """Search photographs or texts with a trained model.

    MODEL is a results folder, or one model's file. Without --among, the command searches the experiment's own
    data set. With --text it searches that data set's photographs, and with --image it searches that data
    set's texts. Each line has an item and its distance, nearest first.
    """
    has_words = bool(options["text"] and options["text"].strip())
    if has_words == bool(options["image"]):
        raise click.UsageError("give either --text with some words, or --image.")
    from hashbench.cli.search import search_new_items, search_own_items

    lines = search_own_items(**options) if among is None else search_new_items(among=among, **options)
    for line in lines:
        click.echo(line)


@main.command(
    epilog=_example(
        "encode results/photos --method pm2h --images new/ --out codes.npy",
        "encode results/mine new.npy --modality 1 --out codes.npy",
    )
)
@_choosing_a_model
@click.argument("features", metavar="[FILE[:VARIABLE]]", required=False)
@click.option("--modality", metavar="NAME", help="The modality of FILE's features: its name, or 1, 2, ...")
@click.option(
    "--images",
    multiple=True,
    metavar="PATH",
    help="A photograph, or a folder of them. You can repeat this option.",
)
@click.option("--texts", metavar="FILE", help="A file with one text on each line, or TABLE:COLUMN.")
@click.option(
    "--out",
    required=True,
    type=_FILE,
    metavar="CODES",
    help="The file to write: .npy, .npz, .mat, .h5 or .csv.",
)
@click.option(
    "--packed", is_flag=True, help="Pack eight bits into each byte, as faiss's binary indexes need."
)
@_device
def encode(**options: Any) -> None:
    """Hash new photographs, texts or features with a trained model.

    MODEL is a results folder, or one model's file. The codes are 0/1, with one row for each item and one
    column for each bit. In a .npz, .mat or .h5 file, the variable `codes` holds this matrix. With --images,
    the command also writes a list of the photographs, in the order of the rows. For codes.npy, that list is
    codes.files.csv.

    FILE holds raw features, with one row for each item. To read one variable of a file, or one column of a
    table, add its name, as in new.mat:X1. A FILE that needs options is written as in a config: '{path:
    new.csv, header: false}'.
    """
    if sum(bool(options[key]) for key in ("features", "images", "texts")) != 1:
        raise click.UsageError(
            "give one of --images, --texts and a FILE of features. For several photographs, give their "
            "folder, or repeat --images."
        )
    if bool(options["features"]) != bool(options["modality"]):
        raise click.UsageError(
            "a FILE holds features, and needs --modality. Give photographs with --images and texts with "
            "--texts, which take no --modality."
        )
    from hashbench.cli.encode import encode as write_codes

    write_codes(**options)


@main.command(
    epilog=_example(
        "evaluate codes.mat --metric map", "evaluate codes.mat --query-codes qB --database-codes rB"
    )
)
@click.argument("file", type=_FILE, required=False)
@click.option("--query-codes", metavar="X", help="The codes of the queries.  [default: query_codes]")
@click.option(
    "--database-codes",
    metavar="X",
    help="The codes of the items that are searched.  [default: database_codes]",
)
@click.option("--query-labels", metavar="X", help="The labels of the queries.  [default: query_labels]")
@click.option(
    "--database-labels",
    metavar="X",
    help="The labels of the items that are searched.  [default: database_labels]",
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="A metric to compute. You can repeat this option.  [default: precision@100, map]",
)
def evaluate(file: Path | None, metrics: tuple[str, ...], **names: str | None) -> None:
    """Score codes that another program made, and print CSV.

    In the options below, X is the name of a variable in FILE. X can also name another file, as in y.csv, or a
    variable in another file, as in y.mat:labels. Files are arrays or tables, with one row for each item.
    Codes are 0/1 or -1/+1. Labels are a column of classes or a 0/1 matrix. An X that needs options is written
    as in a config: '{path: y.csv, header: true}'.

    If your data has no classes, number the images, and use each image's number as the label of that image and
    of its captions. A caption must then find its own image.
    """
    from hashbench.cli.arrays import with_options
    from hashbench.cli.output import show_scores
    from hashbench.evaluation.files import score_files
    from hashbench.evaluation.score import DEFAULT_METRICS

    arrays = {role: with_options(name) if name else None for role, name in names.items()}
    show_scores(*score_files(file, arrays, metrics or DEFAULT_METRICS))


@main.command(epilog=_example("export mine.yaml --out splits"))
@click.argument("config")
@click.option(
    "--out", type=_FOLDER, metavar="DIR", help="Where files go.  [default: results/<config name>/export]"
)
@click.option(
    "--format",
    "suffix",
    type=click.Choice(["mat", "h5"], case_sensitive=False),
    default="mat",
    show_default=True,
    help="MATLAB's format, or HDF5.",
)
@_set
def export(config: str, out: Path | None, suffix: str, overrides: tuple[str, ...]) -> None:
    """Write a config's data and splits, for other languages.

    For each data set, one file has the features X1, X2, ... and the labels. For each split, one file has the
    variables is_train, is_query and is_database, which are 1 for the examples in that part of the split. That
    file also has the matrix `observed`, with a row for each example and a column for each modality. A 0 there
    means that the example lacks the modality, or that hashbench hid it.

    Your own program can then make codes from these files. `hashbench list external` says how to have those
    codes scored.
    """
    from hashbench.cli.export import export as write_splits
    from hashbench.core.files import ResultsFolder
    from hashbench.experiment.config.schema import load_config

    name, loaded = load_config(config, overrides)
    results = None if out else ResultsFolder(Path("results", name))
    for path in write_splits(loaded, out or Path("results", name, "export"), suffix, results):
        click.echo(path)


@main.command("list", epilog=_example("list", "list methods", "list pm2h"))
@click.argument("name", required=False)
def list_(name: str | None) -> None:
    """List the methods, data sets, metrics, configs and keys.

    With a NAME, explain that one thing in full. NAME can also be an option such as `header`, or one of the
    groups methods, datasets, metrics, configs and keys.
    """
    from hashbench.cli.listing import explanation_of, overview

    click.echo(explanation_of(name) if name else overview())


@main.group(epilog=_example("data info mfeat", "data fetch wiki"))
def data() -> None:
    """Inspect and download data sets."""


@data.command(epilog=_example("data info mfeat", "data info mine.mat"))
@click.argument("name")
def info(name: str) -> None:
    """Describe a data set, a file or a folder of photographs.

    For a data set's NAME, this shows its files, its sizes and its labels. For a path, it shows what is in the
    file or the folder. If hashbench recognises the layout, it also prints an entry to paste into a config.
    """
    from hashbench.cli.arrays import with_options
    from hashbench.data.loaders.info import describe

    for line in describe(with_options(name)):
        say(line)


@data.command(epilog=_example("data fetch wiki"))
@click.argument("name")
@click.option("--mirror", metavar="URL", help="A folder on another server that holds the same files.")
def fetch(name: str, mirror: str | None) -> None:
    """Download a data set's files, or say how to get them."""
    from hashbench.data.loaders.fetch import fetch as download

    download(name, mirror, say)
