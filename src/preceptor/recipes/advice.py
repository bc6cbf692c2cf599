"""A stage gives its command's advice, such as "raise --max-length". In a recipe that flag is a --set."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from preceptor.core.errors import PreceptorError
from preceptor.recipes.stages import Stage

_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]*)(?: (\d+(?:\.\d+)?)\b)?")


def for_recipe(advice: str, stage: Stage) -> str:
    fields = type(stage.settings).model_fields

    def as_set(flag: re.Match[str]) -> str:
        key = flag[1].replace("-", "_")
        if key not in fields:
            return flag[0]
        value = "true" if fields[key].annotation is bool else flag[2] or "…"
        return f"--set {stage.name}.{key}={value}"

    return _FLAG.sub(as_set, advice)


@contextmanager
def advising(stage: Stage) -> Iterator[None]:
    try:
        yield
    except PreceptorError as error:
        error.args = (for_recipe(str(error), stage),)
        raise
