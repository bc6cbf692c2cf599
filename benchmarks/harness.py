"""lm-eval's own task definitions, run on the files under PRECEPTOR_DATA in place of the hub's copies."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import lm_eval
from lm_eval.api.task import ConfigurableTask
from lm_eval.tasks._yaml_loader import load_yaml

TASKS = {
    "pubmedqa": "pubmedqa/pubmedqa.yaml",
    "medqa4": "medqa/medqa.yaml",
    "medmcqa": "medmcqa/medmcqa.yaml",
    "mmlu": "mmlu/default/mmlu_anatomy.yaml",
}
FILES = {
    "medqa4": "medqa/test_4options.jsonl",
    "medqa4:train": "medqa/train_4options_1030.json",
    "medmcqa": "medmcqa/validation_cop0.jsonl",
    "mmlu": "mmlu/medical_test.jsonl",
}


def documents(data: str, ids: Sequence[str]) -> list[dict[str, Any]]:
    """Read without Preceptor's readers, so that a fault in those shows as a difference."""
    folder = Path(os.environ["PRECEPTOR_DATA"])
    if data.startswith("pubmedqa"):
        items = json.loads((folder / "pubmedqa/ori_pqal.json").read_bytes())
        return [{key: items[pmid][key] for key in ("QUESTION", "CONTEXTS", "final_decision")} for pmid in ids]
    content = (folder / FILES[data]).read_bytes()
    rows = (
        json.loads(content)
        if content.startswith(b"[")
        else [json.loads(line) for line in content.splitlines()]
    )
    chosen = [rows[int(number) - 1] for number in ids]
    if data == "medmcqa":
        return chosen
    keyed = [
        (row["question"], list(row["options"].values()), "ABCD".index(row["answer_idx"])) for row in chosen
    ]
    if data == "mmlu":
        return [{"question": question, "choices": options, "answer": key} for question, options, key in keyed]
    return [
        {"sent1": question, **{f"ending{n}": option for n, option in enumerate(options)}, "label": key}
        for question, options, key in keyed
    ]


def log_probs(
    model: Any, benchmark: str, ids: Sequence[str], shot_ids: Sequence[str] = ()
) -> list[list[float]]:
    """For each item, the log-probability that lm-eval gives each option."""
    splits = {
        "test": documents(benchmark, ids),
        **({"train": documents(f"{benchmark}:train", shot_ids)} if shot_ids else {}),
    }
    config = load_yaml(Path(lm_eval.__file__).parent / "tasks" / TASKS[benchmark], resolve_func=True)
    config |= {
        "custom_dataset": lambda **_: {
            name: datasets.Dataset.from_list(rows) for name, rows in splits.items()
        },
        "test_split": "test",
        "training_split": None,
        "validation_split": None,
        "fewshot_split": "train" if shot_ids else None,
        "fewshot_config": {"sampler": "first_n"},
        "num_fewshot": len(shot_ids),
    }
    results = lm_eval.evaluate(
        model, {config["task"]: ConfigurableTask(config=config)}, bootstrap_iters=0, log_samples=True
    )
    samples = sorted(results["samples"][config["task"]], key=lambda sample: sample["doc_id"])
    return [[float(log_prob) for log_prob, _ in sample["filtered_resps"]] for sample in samples]
