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
