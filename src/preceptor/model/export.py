"""A run as a whole Hugging Face model folder, which needs neither Preceptor nor the base model."""

import json
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from preceptor.errors import UsageError
from preceptor.files import PARTIAL, Json, digest, read_json, write_json, write_text
from preceptor.model.source import ModelSource
from preceptor.report.card import export_card
from preceptor.runs import locked, open_run
from preceptor.settings import Settings, one_or_more

if TYPE_CHECKING:
    from preceptor.model.render import Renderer

EXPORT_FILE = "export.json"


class ExportSettings(Settings):
    dtype: Literal["float32", "bfloat16", "float16"] = Field(
        "float32", description="float32 is exact; the others halve the size and round what was learned."
    )
    ollama: str | None = Field(
        None, pattern=r"^\w[\w.:/-]*$", description="Also import it into a running Ollama, under this name."
    )
    quantize: Literal["q8_0", "q4_K_M", "q4_K_S"] | None = Field(
        None, description="Quantise the Ollama model."
    )
    data: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="The training data for the audit, if it has moved; repeatable."
    )
    allow_identifiers: bool = Field(False, description="Export even if the model recites an identifier.")
    skip_audit: bool = Field(False, description="Export without an audit; the model card says so.")


def write_export(
    source: ModelSource, out: Path, settings: ExportSettings, audited: Callable[[], list[str]]
) -> Json:
    """Write the merged weights, tokenizer, model card and Modelfile. `audited` gives the card's finding."""
    from preceptor.model import ollama

    if settings.quantize and not settings.ollama:
        raise UsageError("--quantize applies to the Ollama model, so give --ollama NAME too.")
    if settings.ollama:
        ollama.require_free(settings.ollama)
    stamp = {"sha256": digest([source.identity(), settings.dtype])}
    if not ((out / EXPORT_FILE).is_file() and read_json(out / EXPORT_FILE)["sha256"] == stamp["sha256"]):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise UsageError(f"{out} already exists. Choose another --out, or remove it.")
        work = out.with_name(f".{out.name}{PARTIAL}")
        work.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(work, out):
            try:
                shutil.rmtree(scratch := work / "model", ignore_errors=True)
                scratch.mkdir(mode=0o700)
                audit = audited()
                warnings = _write(source, scratch, settings, audit)
                write_json(scratch / EXPORT_FILE, {**stamp, "warnings": warnings, "audit": audit})
                scratch.rename(out)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    if settings.ollama:
        ollama.create(settings.ollama, out, settings.quantize)
    written = read_json(out / EXPORT_FILE)
    return {
        "export": str(out),
        "ollama": settings.ollama,
        **{key: written[key] for key in ("warnings", "audit")},
    }


def _write(source: ModelSource, folder: Path, settings: ExportSettings, audit: list[str]) -> list[str]:
    import torch
    from transformers import GenerationConfig

    from preceptor.model import ollama
    from preceptor.model.adapters import apply_adapter, read_adapter
    from preceptor.model.hardware import Hardware
    from preceptor.model.load import load_network

    # Merging into 4-bit weights would round the adapter away, so the base is always loaded whole.
    whole, cpu = replace(source, quantize=False), Hardware(torch.device("cpu"))
    network, renderer, _ = load_network(whole, cpu, getattr(torch, settings.dtype))
    if source.adapter:
        apply_adapter(network, read_adapter(source.adapter), merge=True)
    network.generation_config = GenerationConfig(eos_token_id=renderer.stop_ids, pad_token_id=renderer.ending)
    network.save_pretrained(folder)
    warnings = ollama.write_modelfile(folder, renderer, network.config)
    if source.quantize:
        warnings.append(
            "It was trained on 4-bit weights and is merged into whole ones, so evaluate it again."
        )
    renderer.tokenizer.chat_template = _with_system_prompt(renderer)
    renderer.tokenizer.save_pretrained(folder)
    ollama.adapt_configuration(folder, renderer)
    record = open_run(source.run).record if source.run else None
    write_text(folder / "README.md", export_card(record, settings.dtype, warnings, audit))
    return warnings


def _with_system_prompt(renderer: "Renderer") -> str:
    """Other programs do not know the run's system prompt, so the template supplies it."""
    template: str = renderer.tokenizer.chat_template
    if not renderer.system:
        return template
    system = json.dumps(renderer.system, ensure_ascii=False)
    messages = (
        f"[{{'role': 'system', 'content': {system}}}] + messages"
        if renderer.takes_system
        else f"[{{'role': 'user', 'content': {system} + '\\n\\n' + messages[0]['content']}}] + messages[1:]"
    )
    default = f"{{% if messages[0]['role'] != 'system' %}}{{% set messages = {messages} %}}{{% endif %}}"
    # The empty expression keeps Jinja from trimming a line break that the template begins with.
    return default + "{{ '' }}" + template
