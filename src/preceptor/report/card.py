"""The model card that a training run carries."""

import json

from preceptor.files import Json

NOTICE = "Preceptor is a research and evaluation tool, not a medical device."
METHODS = {
    "pretrain": "Continued pre-training",
    "sft": "Supervised fine-tuning",
    "dpo": "Direct Preference Optimization",
}


def model_card(record: Json, summary: Json) -> str:
    settings, base, data = record["request"]["settings"], record["base"], record["data"]
    header = {"library_name": "transformers" if settings["full"] else "peft", "base_model": base.get("model")}
    facts = {
        "base model": base.get("model") or base["path"],
        "trained from": record["trained_from"],
        "data": f"{data['name']} ({data['train']} to train, {data['validation']} to validate)",
        "steps": summary["steps"],
        "4-bit base": record["quantize"],
        "system prompt": record["system"],
    }
    return "\n".join(
        [
            "---",
            *(f"{key}: {json.dumps(value)}" for key, value in header.items() if value),
            "---",
            f"# {METHODS[record['command']]} with Preceptor",
            "",
            # Indented as code, so that a user's text cannot become markup.
            *(f"    {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in facts.items()),
            "",
            *(f"**Warning.** {warning}\n" for warning in summary["warnings"]),
            "Give this folder to any `preceptor` command as `--model`. `run.json` holds every setting.",
            "",
            f"{NOTICE} This model has not been validated for patient care, and can repeat its training text.",
            "",
        ]
    )


def export_card(record: Json | None, dtype: str, warnings: list[str], audit: list[str]) -> str:
    """It names no data set, file or folder, since an export is made to be handed on."""
    base = (record or {}).get("base", {}).get("model")
    stages, stage = list[str](), record
    while stage:
        settings = stage["request"]["settings"]
        weights = "all weights" if settings["full"] else f"LoRA of rank {settings['rank']}"
        stages.insert(0, f"1. {METHODS[stage['command']]}, on {weights}")
        stage = stage["parent"]
    notes = [
        *(record["summary"]["warnings"] if record and record["command"] != "pretrain" else ()),
        *warnings,
    ]
    return "\n".join(
        [
            "---",
            "library_name: transformers",
            "pipeline_tag: text-generation",
            *([f"base_model: {json.dumps(base)}"] if base else []),
            "---",
            "# A model exported with Preceptor",
            "",
            f"Whole weights in {dtype}{f', from {base}, whose licence applies' if base else ''}.",
            "",
            *stages,
            "",
            *(f"**Warning.** {note}\n" for note in notes),
            "Load the folder with transformers or vLLM. If it has a `model.gguf`, give that to llama.cpp, "
            "or run `ollama create NAME` here. The chat template keeps the thinking mode that the model was "
            "trained with, and adds its system prompt unless a conversation brings its own.",
            "",
            "## Memorisation",
            "",
            *(f"- {finding}" for finding in audit),
            "",
            f"{NOTICE} This model has not been validated for patient care, and can repeat its training text.",
            "",
        ]
    )
