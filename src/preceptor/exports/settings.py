"""Settings of `export`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from preceptor.core.settings import Settings, one_or_more

# The gguf library cannot write these, so llama.cpp's own program makes them from f16.
K_QUANTS = ("q6_k", "q5_k_m", "q4_k_m", "q4_k_s")
GGUF_TYPES = ("f32", "f16", "bf16", "q8_0", "q4_0", *K_QUANTS)


def _gguf_type(name: object) -> str:
    """llama.cpp writes these in capitals, and Ollama partly so."""
    if str(name).lower() not in GGUF_TYPES:
        raise ValueError(f"choose from {', '.join(GGUF_TYPES)}")
    return str(name).lower()


class ExportSettings(Settings):
    dtype: Literal["float32", "bfloat16", "float16"] = Field(
        "float32", description="float32 is exact; the others halve the size and round what was learned."
    )
    gguf: Annotated[str, BeforeValidator(_gguf_type)] | None = Field(
        None, description=f"Also write model.gguf, for llama.cpp: {', '.join(GGUF_TYPES)}."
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
    allow_untested: bool = Field(
        False, description="Export even if some training records cannot be audited; the model card says so."
    )
    skip_audit: bool = Field(False, description="Export without an audit; the model card says so.")

    @property
    def gguf_type(self) -> str | None:
        """Ollama is given a GGUF file, since its own converter knows few models."""
        return self.gguf or ("f16" if self.ollama else None)
