"""YAML in which every value is text, so that `no` is a word and `2e-5` can become a number."""

from pathlib import Path
from typing import Any

import yaml

from preceptor.core.errors import UsageError
from preceptor.data.read.formats import read_text
from preceptor.data.rows import regular

MERGE = "tag:yaml.org,2002:merge"


class _Loader(yaml.SafeLoader):
    def flatten_mapping(self, node: Any) -> None:
        seen = set()
        for key, _ in node.value:
            name = str(key.value).strip().lower().replace("-", "_")
            if name in seen and key.tag != MERGE and not getattr(node, "merged", False):
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
        super().flatten_mapping(node)
        # Without this, merges of merges would double the entries at each level.
        node.value, node.merged = list({str(pair[0].value): pair for pair in node.value}.values()), True


_Loader.yaml_implicit_resolvers = {
    start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def read_yaml(path: Path, max_kilobytes: int) -> list[Any]:
    """The file's documents. Values are text, lists, mappings or None."""
    if path.stat().st_size > 1000 * max_kilobytes:
        raise UsageError(f"{path} is over the limit of {max_kilobytes:,} kB for this kind of file.")
    try:
        return [each for each in yaml.load_all(regular(read_text(path)), _Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(
            f"{path}, line {line}: not valid YAML ({error.problem}). "
            "Indent with spaces, and put quotes around text that holds a colon."
        ) from None
    except yaml.YAMLError, RecursionError, ValueError:
        raise UsageError(
            f"{path} is not valid YAML: it holds control characters or is nested too deeply."
        ) from None
