"""From a config's files and --set to its keys."""

from pathlib import Path

from helpers import write

from hashbench.experiment.config.schema import load_config
from hashbench.experiment.planning.entries import data_entries, method_entries

BASE = "datasets: mfeat\nmethods: pm2h\n"


def test_a_time_stays_a_time():
    assert load_config(write("c.yaml", BASE + "slurm: {time: 1:00:00}"))[1].slurm.time == "1:00:00"


def test_extends_takes_paths_from_the_file_that_gives_them():
    write("base/a.yaml", "extends: pdr\ndatasets: {loader: file, path: x.mat}\nslurm: {cpus: 4}")
    write("own/b.yaml", "extends: ../base/a.yaml\nbits: 8\nslurm: {account: me}")
    name, loaded = load_config("own/b.yaml", ["slurm.time=5", "methods.pm2h.alpha=[1, 2]"])
    assert (name, loaded.bits, len(loaded.seeds)) == ("b", [8], 10)
    assert (loaded.slurm.cpus, loaded.slurm.account, loaded.slurm.time) == (4, "me", "5")
    assert Path(data_entries(loaded)["x"].path).resolve() == Path("base/x.mat").resolve()
    assert [variant.params for variant in method_entries(loaded)][:3] == ["alpha=1", "alpha=2", ""]
