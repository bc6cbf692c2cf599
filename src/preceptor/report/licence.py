"""A base model's licence, as its own card states it."""

from contextlib import suppress
from pathlib import Path

import yaml

from preceptor.core.run_record import BaseRecord


def licence_of(base: BaseRecord, run: Path) -> str | None:
    # The hub client raises its own errors and those of its HTTP library.
    with suppress(Exception):
        card = _hub_card(base.model, base.revision) if base.model else base.folder(run) / "README.md"
        _, header, _ = card.read_text(encoding="utf-8").split("---", 2)
        stated = yaml.load(header, yaml.BaseLoader)
        name = stated.get("license_name") or stated["license"]
        return name if isinstance(name, str) else None
    return None


def _hub_card(model: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, "README.md", revision=revision))
