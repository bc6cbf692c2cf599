"""An export's model card. It names no data set, file or folder, since an export is handed on."""

import json
from collections.abc import Sequence

from preceptor.core.run_record import Ancestor
from preceptor.core.runs import Run
from preceptor.core.summaries import TrainingSummary
from preceptor.core.task_spec import TaskSpec
from preceptor.train.card import CAUTION
from preceptor.train.methods import method_named

SCHEMA_FILE = "schema.json"


def export_card(
    run: Run | None, task: TaskSpec | None, dtype: str, warnings: Sequence[str], audit: Sequence[str]
) -> str:
    base = run.record.base.model if run and run.record.base else None
    header = ["library_name: transformers", "pipeline_tag: text-generation"]
    origin = ""
    if base:
        header.append(f"base_model: {json.dumps(base)}")
        origin = f", from {base}, whose licence applies"
    # A method that reads documents names their sources in its warnings.
    if run and method_named(run.record.command).takes:
        warnings = [*run.summary(TrainingSummary).warnings, *warnings]
    return "\n".join(
        [
            "---",
            *header,
            "---",
            "# A model exported with Preceptor",
            "",
            f"Whole weights in {dtype}{origin}.",
            "",
            *map(_stage, run.record.line() if run else ()),
            "",
            *(f"**Warning.** {warning}\n" for warning in warnings),
            "Load the folder with transformers or vLLM. If it has a `model.gguf`, give that to llama.cpp, "
            "or run `ollama create NAME` here. The chat template keeps the thinking mode that the model was "
            "trained with, and adds its system prompt unless a conversation brings its own.",
            "",
            *(_task(task) if task else ()),
            "## Memorisation",
            "",
            *(f"- {finding}" for finding in audit),
            "",
            CAUTION,
            "",
        ]
    )


def _task(task: TaskSpec) -> list[str]:
    # Indented as code, so that a user's text cannot become markup.
    lines = [
        "## Task",
        "",
        *(f"    {line}" for line in json.dumps(task.public(), indent=2, ensure_ascii=False).split("\n")),
        "",
    ]
    if task.labels:
        lines += [
            "Only Preceptor gives a confidence, or says 'unsure'. Elsewhere, check that an answer is a "
            "label.",
            "",
        ]
    if task.json_schema is not None:
        lines += [f"Preceptor keeps answers to `{SCHEMA_FILE}`. Elsewhere, send it as `response_format`.", ""]
    return lines


def _stage(stage: Ancestor) -> str:
    weights = "all weights" if stage.settings["full"] else f"LoRA of rank {stage.settings['rank']}"
    return f"1. {method_named(stage.command).title}, on {weights}"
