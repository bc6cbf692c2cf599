"""From a MODEL argument to the weights that it stands for, without loading them."""

import os
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from preceptor.core.errors import ModelUnavailable, UsageError, first_line
from preceptor.core.files import Json, digest, file_digest, read_json
from preceptor.core.run_record import BaseRecord
from preceptor.core.runs import is_run, open_run
from preceptor.core.settings import Precision
from preceptor.core.task_spec import TaskSpec
from preceptor.model.remote import RemoteModel, is_url, public_url

ADAPTER_CONFIG = "adapter_config.json"
EXPORT_FILE = "export.json"
PRECISIONS: dict[str, Precision] = {"float32": "fp32", "bfloat16": "bf16"}
MODEL_FILES = ("*.safetensors", "*.bin", "*config.json", "tokenizer.*", "*.jinja")


@dataclass(frozen=True)
class Base:
    """Complete weights: a hub id with its commit, or a folder with the digest of its files."""

    location: str
    revision: str | None = None
    sha256: str | None = None

    def loading_options(self) -> Json:
        """No code that comes with a model is ever run, and a cached model needs no connection."""
        here = self.revision is not None and _is_downloaded(self.location, self.revision)
        return {"revision": self.revision, "trust_remote_code": False, "local_files_only": here}

    def record(self, seen_from: Path) -> BaseRecord:
        if self.sha256 is None:
            return BaseRecord(model=self.location, revision=self.revision)
        return BaseRecord(path=os.path.relpath(self.location, seen_from.resolve()), sha256=self.sha256)


@dataclass(frozen=True)
class ModelSource:
    name: str
    # None for a model behind a URL.
    base: Base | None
    adapter: Path | None = None
    run: Path | None = None
    quantize: bool = False
    system: str | None = None
    # Whether it was trained to reason before it answers.
    thinking: bool = False
    precision: Precision = "auto"
    # Whether "auto" means fp32 on a CPU, as long as that fits.
    prefers_fp32: bool = False
    # The export that it is, or that its adapter lies on.
    export: Path | None = None
    task: TaskSpec | None = None

    @property
    def history(self) -> Path | None:
        """The folder that records what it was trained on."""
        return self.run or self.export

    @property
    def weights(self) -> Base:
        if self.base is None:
            raise UsageError(f"This needs a model's weights, and {public_url(self.name)} is a URL.")
        return self.base

    @property
    def label(self) -> str:
        return public_url(self.name) if self.base is None else self.name

    def resumed_in(self, dtype: str | None) -> ModelSource:
        """In the format that a run began in, whatever this machine would choose.

        Format 1 recorded that only at the end, and worked in fp32 on a CPU.
        """
        return replace(self, precision=PRECISIONS.get(dtype or "", self.precision), prefers_fp32=True)

    def identity(self) -> Json:
        """Unchanged when a folder moves, and changed when anything that the model says could change."""
        if self.base is None:
            return {"url": self.label, "served": RemoteModel(self.name, 1, 30).served_model}
        adapter = folder_digest(self.adapter) if self.adapter else None
        content = digest([self.base.revision, self.base.sha256, adapter, self.quantize, self.system])
        return {"hub id": None if self.base.sha256 else self.base.location, "sha256": content}


def find_model(model: str | Path, quantize: bool = False, precision: Precision = "auto") -> ModelSource:
    name = str(model)
    if is_url(name):
        return ModelSource(name, None)
    folder = Path(name).expanduser()
    source = _from_run(name, folder) if is_run(folder) else _from_weights(name, folder)
    if precision == "int8" and (quantize or source.quantize):
        cause = "--quantize asks for" if quantize else f"{name} was trained on"
        raise UsageError(f"{cause} 4-bit weights, so leave out --precision int8.")
    return replace(source, quantize=source.quantize or quantize, precision=precision)


def find_local_model(model: str | Path, quantize: bool = False, precision: Precision = "auto") -> ModelSource:
    """For work that needs the weights. A URL is refused before anything else is done."""
    source = find_model(model, quantize, precision)
    return replace(source, base=source.weights)


def remembered_task(model: str | Path) -> TaskSpec | None:
    """Without reading any weights, so that the data can be checked first."""
    folder = Path(model).expanduser()
    if is_url(str(model)):
        return None
    if is_run(folder):
        record = open_run(folder).record
        return remembered_task(folder / record.final_stage) if record.final_stage else record.task
    stored = read_json(folder / EXPORT_FILE).get("task") if (folder / EXPORT_FILE).is_file() else None
    return TaskSpec.parse(stored) if stored else None


def untrained(source: ModelSource) -> ModelSource | None:
    """The model that a run's line began with. None if that is gone, or is not known to be untrained."""
    if source.run is None:
        return None if source.export else replace(source, adapter=None)
    stored = open_run(source.run).record.base
    assert stored
    if stored.model:
        return ModelSource(stored.model, Base(stored.model, stored.revision), quantize=source.quantize)
    folder = Path(source.weights.location) if source.adapter else stored.folder(source.run)
    if not (folder / "config.json").is_file():
        return None
    return untrained(replace(find_model(folder.resolve()), quantize=source.quantize))


def folder_digest(folder: Path) -> str:
    files = sorted({file for pattern in MODEL_FILES for file in folder.glob(pattern)})
    return digest({file.name: _digest_once(file.resolve(), file.stat().st_mtime_ns) for file in files})


@cache
def _digest_once(file: Path, modified: int) -> str:
    return file_digest(file)


def _from_run(name: str, folder: Path) -> ModelSource:
    run = open_run(folder)
    if not run.finished:
        raise UsageError(f"{folder} is unfinished. Repeat the command that started it.")
    if run.record.final_stage:
        return _from_run(name, folder / run.record.final_stage)
    record, stored = run.record, run.record.base
    if stored is None:
        raise UsageError(f"{folder} holds results, not a model.")
    # A run answers in the format that it was trained in. Runs of format 1 always answered in fp32 on a CPU.
    trained = partial(
        ModelSource,
        name,
        run=folder,
        system=record.system,
        thinking=record.thinking,
        prefers_fp32=record.dtype == "float32" or record.format == 1,
        task=record.task,
    )
    if not (folder / ADAPTER_CONFIG).is_file():
        return trained(_local_base(folder))
    if stored.model:
        base = Base(stored.model, stored.revision)
    else:
        beside = stored.folder(folder)
        original = Path(read_json(folder / ADAPTER_CONFIG)["base_model_name_or_path"])
        if not beside.is_dir() and not original.is_dir():
            raise UsageError(f"{folder} needs its base model at {beside}. Move the two folders together.")
        base = _local_base(beside if beside.is_dir() else original)
        if base.sha256 != stored.sha256:
            raise UsageError(
                f"{base.location} is no longer the model that {folder} was trained on. Restore it."
            )
    return trained(base, adapter=folder, quantize=record.quantize)


def _from_weights(name: str, folder: Path) -> ModelSource:
    if (folder / ADAPTER_CONFIG).is_file():
        config = read_json(folder / ADAPTER_CONFIG)
        base = config.get("base_model_name_or_path")
        if not base or (Path(base) / ADAPTER_CONFIG).is_file():
            raise UsageError(
                f"{folder / ADAPTER_CONFIG} must name a complete model in base_model_name_or_path."
            )
        if config.get("revision") and not Path(base).exists():
            return ModelSource(name, Base(base, _hub_revision(base, config["revision"])), adapter=folder)
        under = _from_weights(base, Path(base))
        return ModelSource(name, under.base, adapter=folder, export=under.export)
    if (folder / "config.json").is_file():
        exported = read_json(folder / EXPORT_FILE) if (folder / EXPORT_FILE).is_file() else {}
        thinking, export = exported.get("thinking", False), folder if exported else None
        return ModelSource(
            name, _local_base(folder), thinking=thinking, export=export, task=remembered_task(folder)
        )
    if folder.exists():
        raise UsageError(f"{name} is not a model: it is neither a run nor a folder with a config.json.")
    # A mistyped path should not be sent to the hub as if it were a model's name.
    if name.startswith((".", "/", "~")) or name.count("/") > 1 or ("/" in name and folder.parent.is_dir()):
        raise UsageError(f"There is no model folder {name}.")
    return ModelSource(name, Base(name, _hub_revision(name)))


def _local_base(folder: Path) -> Base:
    return Base(str(folder.resolve()), sha256=folder_digest(folder))


def _is_downloaded(name: str, revision: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(config, str):
        return False
    folder = Path(config).parent
    present = {file.name for file in folder.iterdir()}
    shards = [set(read_json(index)["weight_map"].values()) for index in folder.glob("*.index.json")]
    has_weights = any(needed <= present for needed in ({"model.safetensors"}, {"pytorch_model.bin"}, *shards))
    return has_weights and bool(present & {"tokenizer.json", "tokenizer.model", "vocab.txt"})


def _hub_revision(name: str, revision: str | None = None) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import GatedRepoError, RemoteEntryNotFoundError, RepositoryNotFoundError

    try:
        # The copy at hand is used as it is, so that work goes on offline and a resumed run keeps its model.
        found = try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(found, str):
            found = hf_hub_download(name, "config.json", revision=revision)
        return Path(found).parent.name
    except GatedRepoError:
        problem = "is gated. Accept its terms on huggingface.co, then run `hf auth login`"
    except RepositoryNotFoundError:
        problem = (
            "is neither a folder nor a model on huggingface.co. Check the name or, if it is private, "
            "run `hf auth login`"
        )
    except RemoteEntryNotFoundError:
        problem = "has no config.json on huggingface.co. Name a whole model, not GGUF or an adapter"
    except Exception as error:  # The hub client raises its own errors and those of its HTTP library.
        problem = (
            f"is not a folder, and could not be fetched from huggingface.co ({first_line(error)}). "
            "Check the name and the connection, or give a folder that holds the model"
        )
    raise ModelUnavailable(f"'{name}' {problem}.")
