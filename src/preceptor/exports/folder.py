"""A run as a whole Hugging Face model folder, which needs neither Preceptor nor the base model."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
from transformers import GenerationConfig

from preceptor.core.errors import UsageError
from preceptor.core.files import PARTIAL, Json, digest, read_json, write_json, write_text
from preceptor.core.runs import locked, open_run
from preceptor.core.summaries import Export
from preceptor.exports import ollama
from preceptor.exports.gguf_file import GGUF_FILE, GgufPlan
from preceptor.exports.readme import SCHEMA_FILE, export_card
from preceptor.exports.settings import ExportSettings
from preceptor.exports.template import standalone_template
from preceptor.model.adapter_files import read_adapter
from preceptor.model.adapters import apply_adapter
from preceptor.model.architecture import context_length
from preceptor.model.hardware import Hardware
from preceptor.model.loading import read_renderer
from preceptor.model.source import EXPORT_FILE, Base, ModelSource
from preceptor.model.weights import HOST, published_storage, read_config, read_network, require_room


def write_export(
    source: ModelSource,
    out: Path,
    settings: ExportSettings,
    audited: Callable[[], list[str]],
) -> Export:
    """Write the merged weights, tokenizer, model card and Modelfile. `audited` gives the card's finding."""
    plan = _checked(source, settings)
    stamp = digest([source.identity(), settings.dtype])

    def is_written() -> bool:
        return (out / EXPORT_FILE).is_file() and read_json(out / EXPORT_FILE)["sha256"] == stamp

    if not is_written() and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} already exists. Choose another --out, or remove it.")
    work = out.with_name(f".{out.name}{PARTIAL}")
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(work, out):
        try:
            scratch = work / "model"
            shutil.rmtree(scratch, ignore_errors=True)
            waived = settings.model_dump(include={"skip_audit", "allow_identifiers", "allow_untested"})
            if not is_written():
                scratch.mkdir(mode=0o700)
                record = {"sha256": stamp, "thinking": source.thinking, "audit": audited(), "waived": waived}
                if source.task:
                    record["task"] = source.task.to_json()
                _describe(
                    source, scratch, settings, {**record, "warnings": _write(source, scratch, settings)}
                )
                scratch.rename(out)
            elif not settings.skip_audit and read_json(out / EXPORT_FILE).get("waived") != waived:
                # What was waived the first time is not waived now.
                _describe(
                    source,
                    out,
                    settings,
                    {**read_json(out / EXPORT_FILE), "audit": audited(), "waived": waived},
                )
            if plan:
                _add_gguf(source, out, plan, settings, work)
        finally:
            shutil.rmtree(work, ignore_errors=True)
    if settings.ollama:
        ollama.create(settings.ollama, out, settings.quantize)
    written = read_json(out / EXPORT_FILE)
    gguf = str(out / GGUF_FILE) if written.get("gguf") else None
    return Export(
        export=str(out),
        gguf=gguf,
        ollama=settings.ollama,
        warnings=written["warnings"],
        audit=written["audit"],
    )


def _checked(source: ModelSource, settings: ExportSettings) -> GgufPlan | None:
    """Whatever can be refused is refused here, before the audit and the merge have taken their time."""
    if settings.quantize and not settings.ollama:
        raise UsageError("--quantize applies to the Ollama model, so give --ollama NAME too, or use --gguf.")
    if settings.quantize and settings.gguf_type not in ("f16", "f32"):
        raise UsageError("Ollama quantises from f16 or f32, so leave out either --gguf or --quantize.")
    config = read_config(source)
    plan = GgufPlan.of(config, read_renderer(source), settings.gguf_type) if settings.gguf_type else None
    if settings.ollama:
        ollama.require_free(settings.ollama)
    fix = "--dtype bfloat16" if settings.dtype == "float32" else "a machine with more"
    require_room(source, config, Hardware(HOST).total_memory, None, getattr(torch, settings.dtype), fix)
    return plan


def _write(source: ModelSource, folder: Path, settings: ExportSettings) -> list[str]:
    # Merging into 4-bit weights would round the adapter away, so the base is always loaded whole.
    config = read_config(source)
    network = read_network(source, config, HOST, getattr(torch, settings.dtype))
    if getattr(network, "is_quantized", False):
        raise UsageError(f"{source.name} is quantised in a form that cannot be merged. Use its original.")
    renderer = read_renderer(source, network)
    if source.adapter:
        apply_adapter(network, read_adapter(source.adapter), merge=True)
    network.generation_config = GenerationConfig(eos_token_id=renderer.stop_ids, pad_token_id=renderer.ending)
    network.save_pretrained(folder)
    warnings = ollama.write_modelfile(folder, renderer, context_length(config))
    if source.quantize and not published_storage(config):
        warnings.append(
            "It was trained on 4-bit weights and is merged into whole ones, so evaluate it again."
        )
    renderer.tokenizer.chat_template = standalone_template(renderer)
    renderer.tokenizer.save_pretrained(folder)
    ollama.adapt_configuration(folder, renderer)
    return warnings


def _describe(source: ModelSource, folder: Path, settings: ExportSettings, record: Json) -> None:
    run = open_run(source.run) if source.run else None
    write_text(
        folder / "README.md",
        export_card(run, source.task, settings.dtype, record["warnings"], record["audit"]),
    )
    write_json(folder / EXPORT_FILE, record)
    if source.task and source.task.json_schema is not None:
        write_json(folder / SCHEMA_FILE, source.task.json_schema)


def _add_gguf(
    source: ModelSource, folder: Path, plan: GgufPlan, settings: ExportSettings, work: Path
) -> None:
    """From the folder's own weights, so that a finished export can gain the file later."""
    record = read_json(folder / EXPORT_FILE)
    if (folder / GGUF_FILE).is_file() and record.get("gguf") == plan.type:
        return
    if (folder / GGUF_FILE).exists() and "gguf" not in record:
        raise UsageError(
            f"{folder / GGUF_FILE} was not written by Preceptor. Move it, or choose another --out."
        )
    merged = replace(source, base=Base(str(folder)), adapter=None)
    network = read_network(merged, read_config(merged), HOST, getattr(torch, settings.dtype))
    renderer = read_renderer(source, network)
    plan.write(network, renderer, work / GGUF_FILE)
    # Said first, so that after a stop in between the file is known to be ours, and is written again.
    write_json(folder / EXPORT_FILE, {**record, "gguf": None})
    (work / GGUF_FILE).replace(folder / GGUF_FILE)
    ollama.write_modelfile(folder, renderer, plan.context_length, GGUF_FILE, plan.vocabulary.first_space)
    write_json(folder / EXPORT_FILE, {**record, "gguf": plan.type})
