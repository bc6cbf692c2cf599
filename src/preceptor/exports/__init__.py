"""A run as files that other programs load: a Hugging Face folder, a GGUF file and an Ollama model."""
