"""What Ollama needs in order to answer as Preceptor does: the template, the stop tokens and two old keys."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.files import read_json, write_json, write_text
from preceptor.data.records import message
from preceptor.exports.template import added_start
from preceptor.model.render import Renderer

MODELFILE = "Modelfile"
CONTEXT_TOKENS = 8192
_SLOT = re.compile(r"@@\w+@@")


def write_modelfile(
    folder: Path, renderer: Renderer, context_length: int, weights: str = "", first_space: str = ""
) -> list[str]:
    """Returns a warning if Ollama's template cannot be made to match in every conversation."""
    template, exact = _go_template(renderer, first_space)
    stops = renderer.tokenizer.convert_ids_to_tokens(renderer.stop_ids)
    context = min(CONTEXT_TOKENS, context_length)
    lines = [f"FROM ./{weights}" if weights else "FROM .", f'TEMPLATE """{template}"""']
    # The template holds the system prompt too. A Modelfile has no way to escape these quotes.
    if renderer.system and '"""' not in f'{renderer.system}""':
        lines.append(f'SYSTEM """{renderer.system}"""')
    lines += (f'PARAMETER stop "{stop}"' for stop in stops if stop and not re.search(r'["\n]', stop))
    lines += ("PARAMETER temperature 0", "PARAMETER repeat_penalty 1", f"PARAMETER num_ctx {context}")
    write_text(folder / MODELFILE, "\n".join(lines) + "\n")
    return [] if exact else ["The Modelfile matches the chat template for a first question only."]


def adapt_configuration(folder: Path, renderer: Renderer) -> None:
    """Ollama's own converter reads the keys of transformers 4, and silently guesses without them."""
    config, tokenizer = read_json(folder / "config.json"), read_json(folder / "tokenizer_config.json")
    rope = dict(config.get("rope_parameters") or {})
    if "rope_theta" in rope:
        config["rope_theta"] = rope["rope_theta"]
    if rope.get("rope_type", "default") != "default":
        config["rope_scaling"] = rope
    write_json(folder / "config.json", config)
    write_json(folder / "tokenizer_config.json", {**tokenizer, "add_bos_token": bool(added_start(renderer))})


def require_free(name: str) -> None:
    if not shutil.which("ollama"):
        raise UsageError(
            "--ollama needs the ollama program on the PATH. Without it, the export has a Modelfile."
        )
    listed = {line.split()[0].lower() for line in _ollama("list").splitlines()[1:] if line.strip()}
    if listed & {name.lower(), f"{name.lower()}:latest"}:
        raise UsageError(
            f"Ollama already has a model '{name}'. Choose another name, or run `ollama rm {name}`."
        )


def create(name: str, folder: Path, quantize: str | None) -> None:
    _ollama("create", name, *(["--quantize", quantize] if quantize else []), folder=folder)


def _ollama(*arguments: str, folder: Path | None = None) -> str:
    done = subprocess.run(
        ["ollama", *arguments], cwd=folder, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        kept = (
            f" The Hugging Face folder in {folder} is complete." if folder else " Is `ollama serve` running?"
        )
        raise PreceptorError(
            f"Ollama failed: {done.stderr.rpartition('Error:')[2].strip()[-300:].rstrip('.')}.{kept}"
        )
    return done.stdout


def _go_template(renderer: Renderer, first_space: str) -> tuple[str, bool]:
    """Ollama's templates are Go's. This one is read off what the model's own writes around marked turns."""

    def frame(*roles: str) -> list[str]:
        text = renderer.prompt_text([message(role, f"@@{role}@@") for role in roles])
        return _SLOT.split(first_space + text.removeprefix(added_start(renderer)))

    opening, asking = frame("user")
    before_system, after_system, _ = frame("system", "user")
    *_, before_answer, after_answer, _ = frame("user", "assistant", "user")
    longer = frame("system", "user", "assistant", "user", "assistant", "user")
    exact = longer == [before_system, after_system, *[before_answer, after_answer] * 2, asking]

    def said(text: str) -> str:
        # As a quoted string, no text can be taken for template code or end the Modelfile's block.
        return "{{ " + json.dumps(text, ensure_ascii=False).replace('\\"', "\\u0022") + " }}"

    template = (
        f"{{{{ if .System }}}}{said(before_system)}{{{{ .System }}}}{said(after_system)}"
        f"{{{{ else }}}}{said(opening)}{{{{ end }}}}"
        '{{ range .Messages }}{{ if eq .Role "user" }}{{ .Content }}{{ else if eq .Role "assistant" }}'
        f"{said(before_answer)}{{{{ .Content }}}}{said(after_answer)}{{{{ end }}}}{{{{ end }}}}{said(asking)}"
    )
    return template, exact
