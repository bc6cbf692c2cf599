from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from preceptor import DpoSettings, TrainSettings
from preceptor.train import schedule


@pytest.mark.parametrize(
    ("examples", "settings", "size"),
    [
        (52, TrainSettings(epochs=2), 1),
        (200, TrainSettings(), 3),
        (512, TrainSettings(), 8),
        (10_000, TrainSettings(epochs=3), 8),
        (52, TrainSettings(batch_size=16), 16),
        (52, TrainSettings(max_steps=5), 8),
        (52, DpoSettings(), 8),
    ],
)
def test_only_fine_tuning_on_little_data_gets_smaller_batches(examples, settings, size):
    assert len(next(schedule.batches(examples, settings))) == size


@given(st.integers(1, 700), st.integers(1, 3))
def test_default_batches_give_enough_steps_and_use_each_example_once_an_epoch(examples, epochs):
    settings = TrainSettings(epochs=epochs)
    steps = schedule.total_steps(examples, settings)
    used = [index for batch in islice(schedule.batches(examples, settings), steps) for index in batch]
    assert sorted(used) == sorted([*range(examples)] * epochs)
    assert steps >= min(64, len(used))
