from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from helpers import python


def test_processes_on_a_cold_cache_build_once_and_outlive_a_dead_builder(monkeypatch):
    monkeypatch.setenv("HASHBENCH_CACHE", "cache")
    script = "from hashbench.core.cache import cached; import numpy, os, time; cached('x', 1, 1, lambda: {})"
    dying = script.format("os._exit(0)")
    slow = script.format("(open('built', 'a').write('x'), time.sleep(1), {'a': numpy.ones(1)})[2]")
    python(dying)
    with ThreadPoolExecutor() as pool:
        list(pool.map(python, [slow] * 3))
    assert Path("built").read_text() == "x"
