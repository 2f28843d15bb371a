"""The clock stands still during imports. The time here is a counter that the tests move on."""

import importlib
import sys
import types

import pytest
from helpers import cli, config, rows, write

from hashbench.core import clock


@pytest.fixture
def fake_time(monkeypatch):
    fake = types.ModuleType("fake_time")
    fake.seconds = 0.0
    fake.perf_counter = lambda: fake.seconds
    monkeypatch.setattr(clock, "time", fake)
    monkeypatch.setattr(clock, "_CLOCK", clock._Clock())
    monkeypatch.setitem(sys.modules, "fake_time", fake)
    for name in "slow_a", "slow_b", "slow_c":
        write(f"site-packages/{name}.py", "import fake_time\nfake_time.seconds += 100")
    write("site-packages/slow_broken.py", "import slow_a\nraise ImportError")
    monkeypatch.syspath_prepend("site-packages")
    yield fake
    for name in "slow_a", "slow_b", "slow_c":
        sys.modules.pop(name, None)


def test_no_form_of_import_is_counted(fake_time):
    start = clock.now()
    with pytest.raises(ImportError):
        import slow_broken  # noqa: F401
    fake_time.seconds += 1
    importlib.import_module("slow_b")
    fake_time.seconds += 2
    assert fake_time.seconds == 203
    assert clock.since(start) == 3


def test_an_import_while_compiling_is_left_out_once(fake_time):
    start = clock.now()
    with clock.paused():
        fake_time.seconds += 10
        import slow_a  # noqa: F401
    fake_time.seconds += 1
    assert clock.since(start) == 1


IMPORTING = """
    import sys
    import fake_time
    from hashbench.baselines import CVH
    from hashbench.hashing import Model

    sys.path.append("site-packages")

    class Mine(CVH):
        def fit(self, train, bits, seed):
            import slow_a
            fake_time.seconds += 1
            model = super().fit(train, bits, seed)

            def encode(X, view):
                import slow_b
                return model.encode(X, view)

            return Model(model.codes, encode)
"""


def test_a_run_is_not_charged_for_imports(fake_time):
    write("mine.py", IMPORTING)
    cli("run", config(methods="mine.py:Mine", metrics="map", timing=True), "--out", "o")
    (times,) = rows("o/times.csv")
    assert fake_time.seconds == 201
    assert float(times["fit_seconds"]) == 1
    assert float(times["encode_seconds"]) == 0
