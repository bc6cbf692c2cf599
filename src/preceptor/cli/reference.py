"""The command reference, as Markdown. `make reference` writes it to the manual."""

from collections.abc import Iterator
from typing import Any

from preceptor.cli.app import listed_commands, new_app

INTRODUCTION = """# Commands

`make reference` writes this page from the code. Every command takes `--json`, which prints one object on
stdout and leaves progress on stderr. A mistake exits 2, any other failure 1 and an interruption 130; with
`--json`, each prints `{"error": "..."}`.
"""


def commands() -> Iterator[tuple[str, Any]]:
    app = new_app()
    for name, *_ in listed_commands():
        inner = [each for each in app[name] if not each.startswith("-")]
        yield from [(f"{name} {each}", app[name][each]) for each in inner] or [(name, app[name])]


def reference() -> str:
    """An option that several commands share is described under the first of them."""
    sections, described = [INTRODUCTION], dict[str, str]()
    for name, command in commands():
        rows, shared = [], dict[str, list[str]]()
        for argument in command.assemble_argument_collection(parse_docstring=True):
            if argument.show:
                row = _row(argument)
                if row in described and argument.names[0].startswith("-") and not argument.required:
                    shared.setdefault(described[row], []).append(f"`{argument.names[0]}`")
                else:
                    described.setdefault(row, name)
                    rows.append(row)
        sections.append(f"## {name}\n\n{command.help.splitlines()[0]}\n")
        if rows:
            sections.append("\n".join(["| Argument | Default | Meaning |", "| --- | --- | --- |", *rows, ""]))
        sections += [
            f"As in [{other}](#{other.replace(' ', '-')}): {', '.join(own)}.\n"
            for other, own in shared.items()
        ]
    return "\n".join(sections)


def _row(argument: Any) -> str:
    default, choices = argument.field_info.default, argument.get_choices()
    unset = default in (None, [], argument.field_info.empty) or default is False
    shown = "required" if argument.required else "" if unset else f"`{default}`"
    offered = f" One of {', '.join(choices)}." if choices else ""
    return f"| `{argument.names[0]}` | {shown} | {argument.parameter.help}{offered} |"


if __name__ == "__main__":
    print(reference(), end="")
