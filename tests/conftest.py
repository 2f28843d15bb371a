import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    os.environ["HASHBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["HASHBENCH_DATA"] = str(tmp_path_factory.mktemp("no-data"))
    threadpool_limits(1)


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
