"""Fine-tune, align and examine open language models on your own medical data."""

import os

__version__ = "0.1.0.dev0"

# huggingface_hub reads this once, when it is first imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Otherwise transformers asks a hub service to convert every model that has only .bin weights.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
