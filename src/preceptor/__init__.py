"""Fine-tune, align and examine open language models on your own medical data."""

import importlib
import os
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

# huggingface_hub reads this once, when it is first imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Otherwise transformers asks a hub service to convert every model that has only .bin weights.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
# Nor may a model's configuration have it fetch and run a kernel from the hub.
os.environ["USE_HUB_KERNELS"] = "0"

if TYPE_CHECKING:
    from preceptor.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """The names of `preceptor.api`, which is imported on first use so that the command starts quickly."""
        api = importlib.import_module("preceptor.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'preceptor' has no attribute '{name}'")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
