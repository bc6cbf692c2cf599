"""The model card that a training run carries."""

import json

from preceptor.core.run_record import RunRecord
from preceptor.core.summaries import NOTICE, TrainingSummary

CAUTION = f"{NOTICE} This model has not been validated for patient care, and can repeat its training text."


def model_card(title: str, full: bool, record: RunRecord, summary: TrainingSummary) -> str:
    base, data = record.base, record.data
    assert base and data
    header = {"library_name": "transformers" if full else "peft", "base_model": base.model}
    facts = {
        "base model": base.model or base.path,
        "trained from": record.trained_from,
        "data": f"{data.name} ({data.train} to train, {data.validation} to validate)",
        "steps": summary.steps,
        "4-bit base": record.quantize,
        "system prompt": record.system,
    }
    return "\n".join(
        [
            "---",
            *(f"{key}: {json.dumps(value)}" for key, value in header.items() if value),
            "---",
            f"# {title} with Preceptor",
            "",
            # Indented as code, so that a user's text cannot become markup.
            *(f"    {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in facts.items()),
            "",
            *(f"**Warning.** {warning}\n" for warning in summary.warnings),
            "Give this folder to any `preceptor` command as `--model`. `run.json` holds every setting.",
            "",
            CAUTION,
            "",
        ]
    )
