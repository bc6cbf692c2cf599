"""lm-eval is the oracle: with its prompts, every option must get the log-probability that it gives."""

import harness
import numpy as np
import pytest
from lm_eval.models.huggingface import HFLM

from preceptor.core.files import read_jsonl
from preceptor.data.load import load_data
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.splits import sample
from preceptor.evaluate.examine import evaluate
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks.exam import Exam


@pytest.mark.parametrize(
    ("benchmark", "shots"), [("pubmedqa", 0), ("medqa4", 0), ("medmcqa", 0), ("mmlu", 0), ("medqa4", 2)]
)
def test_predictions_equal_lm_evals_item_for_item(real_data, base, benchmark, shots, tmp_path):
    dataset = load_data(benchmark, DataSettings(), Purpose.TEST)
    dataset = dataset.having(
        sample([each for each in dataset.records if each.subject in (None, "anatomy")], 25, 0)
    )
    settings = EvalSettings(style="lm-eval", shots=shots)
    evaluate([dataset], [base], tmp_path, settings)
    items = read_jsonl(tmp_path / "items.jsonl")

    shot_ids = [shot.id for shot in Exam(dataset, settings).shots.get(None, ())]
    peer = HFLM(str(base), dtype="float32", device="cpu")
    expected = np.array(harness.log_probs(peer, benchmark, [item["id"] for item in items], shot_ids))
    assert [item["prediction"] for item in items] == expected.argmax(1).tolist()
    np.testing.assert_allclose([item["log_probs"] for item in items], expected, atol=1e-3)
