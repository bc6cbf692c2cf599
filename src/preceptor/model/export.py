"""A run as a whole Hugging Face model folder, which needs neither Preceptor nor the base model."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from preceptor.errors import UsageError
from preceptor.files import PARTIAL, Json, digest, read_json, write_json, write_text
from preceptor.model.source import ModelSource, find_local_model
from preceptor.report.card import export_card
from preceptor.runs import open_run
from preceptor.settings import Settings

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


def export(run: str | Path, out: Path, settings: ExportSettings | None = None) -> Json:
    """Write the merged weights, tokenizer, model card and Ollama Modelfile to `out`."""
    from preceptor.model import ollama

    settings, source = settings or ExportSettings(), find_local_model(run)
    if settings.quantize and not settings.ollama:
        raise UsageError("--quantize applies to the Ollama model, so give --ollama NAME too.")
    if settings.ollama:
        ollama.require_free(settings.ollama)
    stamp = {"sha256": digest([source.identity(), settings.dtype])}
    if not ((out / EXPORT_FILE).is_file() and read_json(out / EXPORT_FILE)["sha256"] == stamp["sha256"]):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise UsageError(f"{out} already exists. Choose another --out, or remove it.")
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(PARTIAL, f".{out.name}.", out.parent))
        try:
            write_json(scratch / EXPORT_FILE, {**stamp, "warnings": _write(source, scratch, settings)})
            scratch.rename(out)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    if settings.ollama:
        ollama.create(settings.ollama, out, settings.quantize)
    return {
        "export": str(out),
        "ollama": settings.ollama,
        "warnings": read_json(out / EXPORT_FILE)["warnings"],
    }


def _write(source: ModelSource, folder: Path, settings: ExportSettings) -> list[str]:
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
    write_text(folder / "README.md", export_card(record, settings.dtype, warnings))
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
