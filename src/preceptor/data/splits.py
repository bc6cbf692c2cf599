"""Seeded samples, and splits that share no id, text or group."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from preceptor.data.records import Chat, Choice, Preference, R, Record, Text
from preceptor.errors import UsageError
from preceptor.files import digest


def sample(records: Sequence[R], limit: int | None, seed: int) -> list[R]:
    """At most `limit` records, in their own order. A larger limit only adds to a smaller one's sample."""
    if limit is None or limit >= len(records):
        return list(records)
    drawn = sorted(range(len(records)), key=lambda index: digest([seed, _texts(records[index])[-1]]))
    return [records[index] for index in sorted(drawn[:limit])]


def split(records: Sequence[R], sizes: Mapping[str, float | None], seed: int) -> dict[str, list[R]]:
    """Deal the records into parts, filled in order. A size is rows, a share below 1, or None for the rest.

    Related records stay together, so a part may be a few rows larger than asked, but never smaller.
    """
    wanted = {name: rows_for(size, len(records)) for name, size in sizes.items() if size is not None}
    waiting = _shuffled_families(records, seed)
    families = len(waiting)
    parts: dict[str, list[int]] = {name: [] for name in sizes}
    for name, count in wanted.items():
        passed_over = []
        for members in waiting:
            if len(parts[name]) + len(members) <= count:
                parts[name] += members
            else:
                passed_over.append(members)
        waiting = passed_over
        if len(parts[name]) < count and waiting:
            waiting.remove(smallest := min(waiting, key=len))
            parts[name] += smallest
    for name in sizes.keys() - wanted.keys():
        parts[name] = [index for members in waiting for index in members]
    if any(len(parts[name]) < wanted.get(name, 1) for name in sizes):
        asked = ", ".join(f"{name} {wanted.get(name, 'the rest')}" for name in sizes)
        raise UsageError(
            f"The split asks for {asked}, but there are only {len(records)} rows"
            + (f" in {families} unrelated groups" if families < len(records) else "")
            + ". Give more data, or ask for less with --set split.NAME=ROWS."
        )
    return {name: [records[index] for index in sorted(indices)] for name, indices in parts.items()}


def hold_out(records: Sequence[Record], size: float, seed: int) -> tuple[list[int], list[int]]:
    """Indices to train on, and at most `size` (a share or a count) to validate on, which may be none."""
    wanted = int(size * len(records) + 0.5) if size < 1 else int(size)
    if size >= 1 and wanted >= len(records):
        raise UsageError(
            f"--validation {wanted} would leave none of the {len(records)} examples to train on."
        )
    validation: set[int] = set()
    for members in _shuffled_families(records, seed):
        if len(validation) + len(members) <= min(wanted, len(records) - 1):
            validation.update(members)
    return [index for index in range(len(records)) if index not in validation], sorted(validation)


def rows_for(size: float, total: int) -> int:
    return max(1, round(size * total)) if 0 < size < 1 else int(size)


def unrelated(records: Sequence[R], others: Sequence[Record]) -> list[R]:
    """The records that share no question or group with `others`, whose ids may be another file's."""
    families = related([*records, *(replace(other, id="") for other in others)])
    kept = sorted(index for members in families if max(members) < len(records) for index in members)
    return [records[index] for index in kept]


def related(records: Sequence[Record]) -> list[list[int]]:
    """Indices of the records, gathered wherever an id, a question or a group links them."""
    leader = list(range(len(records)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    first: dict[tuple[str, str], int] = {}
    texts = [_texts(record) for record in records]
    for index, record in enumerate(records):
        for key in (("id", record.id), ("text", texts[index][-1]), ("group", group_key(record.group))):
            if key[1]:
                leader[find(index)] = find(first.setdefault(key, index))
    # A long conversation teaches its opening turns too, and one of them may be another record.
    for index, openings in enumerate(texts):
        for opening in openings[:-1]:
            leader[find(index)] = find(first.get(("text", opening), index))
    families: dict[int, list[int]] = {}
    for index in range(len(records)):
        families.setdefault(find(index), []).append(index)
    return list(families.values())


def group_key(group: str | None) -> str:
    """One spelling for "P-007" and "p7", or "12" and "12.0": wrongly joining two patients leaks nothing."""
    text = re.sub(r"\.0+$", "", (group or "").casefold())
    return re.sub(r"[\W_]+", "", re.sub(r"(?<!\d)0+(?=\d)", "", text))


def _shuffled_families(records: Sequence[Record], seed: int) -> list[list[int]]:
    """Ordered by a hash of their text, so that the order of a file's rows changes no split."""
    return sorted(
        related(records), key=lambda family: min(digest([seed, _texts(records[i])[-1]]) for i in family)
    )


def _texts(record: Record) -> list[str]:
    """What the record has asked after each of its user turns, without case, spacing or punctuation."""
    match record:
        case Chat() | Preference():
            turns = [turn["content"] for turn in record.prompt if turn["role"] == "user"]
        case Choice():
            turns = [" ".join((record.context, record.question, *sorted(record.options)))]
        case Text():
            turns = [record.text]
    words = [" ".join(re.findall(r"\w+", turn.casefold())) for turn in turns]
    return [" ".join(words[: count + 1]) for count in range(len(words))]
