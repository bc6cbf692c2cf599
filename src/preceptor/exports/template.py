"""A chat template that makes other programs render the prompts that Preceptor does."""

import json

from preceptor.data.records import message
from preceptor.model.render import THINKING_VARIABLE, Renderer


def standalone_template(renderer: Renderer) -> str:
    """The model's own, with the run's system prompt and its thinking mode built in."""
    template: str = renderer.tokenizer.chat_template
    opening = []
    if renderer.system:
        system = {"role": "system", "content": renderer.system}
        opening.append(
            _if("messages[0]['role'] != 'system'", f"[{json.dumps(system, ensure_ascii=False)}] + messages")
        )
    if not renderer.takes_system:
        joined = "messages[0]['content'] + '\\n\\n' + messages[1]['content']"
        opening.append(
            _if(
                "messages[0]['role'] == 'system'", f"[{{'role': 'user', 'content': {joined}}}] + messages[2:]"
            )
        )
    if "enable_thinking" in template:
        # Not merely a default: llama.cpp and others ask for thinking unless they are told not to.
        mode = f"{THINKING_VARIABLE} if {THINKING_VARIABLE} is defined else {json.dumps(renderer.thinking)}"
        opening.append(f"{{% set enable_thinking = {mode} %}}")
    # llama.cpp passes today's date under these names, and training had a fixed one.
    opening += [f"{{% set {name} = not_given %}}" for name in ("date_string", "datetime") if name in template]
    asked = renderer.tokenizer.apply_chat_template(
        [message("user", "Hi")], tokenize=False, add_generation_prompt=True
    )
    if asked.endswith(" "):
        # In training, that space began the answer's first word.
        whole = "{% set whole %}{{ '' }}" + template.removesuffix("\n") + "{% endset %}"
        template = whole + "{{ whole.rstrip(' ') }}"
    # The empty expression keeps Jinja from trimming a line break that the template begins with.
    return "".join(opening) + "{{ '' }}" + template if opening else template


def added_start(renderer: Renderer) -> str:
    """The opening token, if a tokenizer is to add it. It must then not come from the template as well."""
    start: str = renderer.tokenizer.bos_token or ""
    adds = renderer.tokenizer("a")["input_ids"][:1] == [renderer.tokenizer.bos_token_id]
    return start if adds and renderer.prompt_text([message("user", "Hi")]).startswith(start) else ""


def _if(condition: str, messages: str) -> str:
    return f"{{% if {condition} %}}{{% set messages = {messages} %}}{{% endif %}}"
