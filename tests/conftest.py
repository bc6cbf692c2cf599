import json
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

# The equalities in these tests are stated for fp32, and no test may need the network.
os.environ["PRECEPTOR_DEVICE"] = "cpu"
os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The folder of a tiny model of any architecture, made once."""
    import tiny
    import torch

    # Tiny matrices are slower on several threads.
    torch.set_num_threads(1)

    @cache
    def folder(architecture="llama", template=tiny.TEMPLATE, seed=0):
        return tiny.save_model(tmp_path_factory.mktemp(architecture), architecture, template, seed)

    return folder


@pytest.fixture(scope="session")
def base(models):
    return models()


@pytest.fixture
def real_data():
    folder = os.environ.get("PRECEPTOR_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PRECEPTOR_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(capsys):
    """Runs a command with --json, checks its exit code, and returns the one object that it printed."""
    from preceptor.cli.main import main

    def run(*arguments, code=0):
        capsys.readouterr()
        actual = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr().out
        assert actual == code, printed
        return json.loads(printed)

    return run
