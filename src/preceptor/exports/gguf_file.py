"""Writing a model as one GGUF file, for llama.cpp and the programs that are built on it."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Stored
from torch import Tensor

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.exports.gguf_families import FAMILIES, Family
from preceptor.exports.gguf_vocabulary import Unsupported, Vocabulary
from preceptor.exports.settings import K_QUANTS
from preceptor.model.render import Renderer

GGUF_FILE, QUANTIZER = "model.gguf", "llama-quantize"


@dataclass(frozen=True)
class GgufPlan:
    """All that is known before a weight is read. That there is one means that the model can be written."""

    type: str
    family: Family
    vocabulary: Vocabulary
    context_length: int

    @classmethod
    def of(cls, config: Any, renderer: Renderer, type: str) -> GgufPlan:
        config = config.get_text_config()
        try:
            if config.model_type not in FAMILIES:
                names = ", ".join(dict.fromkeys(family.name for family in FAMILIES.values()))
                raise Unsupported(f"it is a {config.model_type} model, and GGUF is written for {names}")
            family = FAMILIES[config.model_type]
            family.write_settings(_writer(None, family), config)
            vocabulary = Vocabulary.of(renderer)
        except Unsupported as reason:
            raise UsageError(
                f"--gguf and --ollama cannot take this model: {reason}. Export it without them, then "
                "run that folder with `preceptor serve`, transformers or vLLM, or give it to llama.cpp's "
                "convert_hf_to_gguf.py."
            ) from None
        if type in K_QUANTS and not shutil.which(QUANTIZER):
            raise UsageError(
                f"--gguf {type} needs llama.cpp's {QUANTIZER} on the PATH. q8_0 and q4_0 do not."
            )
        return cls(type, family, vocabulary, family.context_length(config))

    def write(self, network: Any, renderer: Renderer, path: Path) -> None:
        if self.type not in K_QUANTS:
            self._write(network, renderer, path, self.type.upper())
            return
        whole = path.with_suffix(".f16")
        self._write(network, renderer, whole, "F16")
        command = [QUANTIZER, str(whole.resolve()), str(path.resolve()), self.type]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise PreceptorError(f"{QUANTIZER} failed: {done.stderr.strip()[-300:]}")

    def _write(self, network: Any, renderer: Renderer, path: Path, type: str) -> None:
        config, writer = network.config.get_text_config(), _writer(path, self.family)
        writer.add_file_type(gguf.LlamaFileType["ALL_F32" if type == "F32" else f"MOSTLY_{type}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        # llama.cpp samples unless the file or the request says otherwise.
        writer.add_sampling_temp(0.0)
        self.family.write_settings(writer, config)
        self.vocabulary.write(writer, renderer, config.vocab_size)
        names = gguf.get_tensor_name_map(self.family.architecture, config.num_hidden_layers)
        # The header lists every tensor, so they are gone through twice, and only one is converted at a time.
        formats = []
        for name, tensor in self.family.tensors(network):
            stored = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if stored is None:
                raise PreceptorError(
                    f"llama.cpp has no place for this model's {name}. The folder is complete."
                )
            formats.append(_format(stored, tensor, Stored[type]))
            block, size = gguf.GGML_QUANT_SIZES[formats[-1]]
            writer.add_tensor_info(
                stored, tensor.shape, np.dtype("float32"), tensor.numel() // block * size, formats[-1]
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for (_, tensor), own in zip(self.family.tensors(network), formats, strict=True):
            writer.write_tensor_data(gguf.quantize(tensor.float().contiguous().numpy(), own))
        writer.close()


def _writer(path: Path | None, family: Family) -> gguf.GGUFWriter:
    return gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[family.architecture])


def _format(name: str, tensor: Tensor, wanted: Stored) -> Stored:
    """llama.cpp needs vectors and a router in fp32, and whole blocks in each row of what is quantised."""
    if tensor.ndim == 1 or "ffn_gate_inp" in name:
        return Stored.F32
    return wanted if tensor.shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0] == 0 else Stored.F16
