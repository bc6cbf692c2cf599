"""Seeded samples, and splits that share no id, text or group."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence

from preceptor.core.errors import UsageError
from preceptor.core.files import digest
from preceptor.core.text import words
from preceptor.data.groups import group_key
from preceptor.data.records import Chat, Choice, Preference, Record, Text


def sample[R: Record](records: Sequence[R], limit: int | None, seed: int) -> list[R]:
    """At most `limit` records, in their own order. A larger limit only adds to a smaller one's sample."""
    if limit is None or limit >= len(records):
        return list(records)
    drawn = sorted(range(len(records)), key=lambda index: digest([seed, _texts(records[index])[-1]]))
    return [records[index] for index in sorted(drawn[:limit])]


def split[R: Record](
    records: Sequence[R],
    sizes: Mapping[str, float | None],
    seed: int,
    not_for_test: Collection[int] = (),
    strata: Sequence[str] = (),
    homes: Mapping[int, str] | None = None,
) -> dict[str, list[R]]:
    """Deal the records into parts, filled in order. A size is rows, a share below 1, or None for the rest.

    Related records stay together, so a part may be a few rows larger than asked. Only a share can be smaller,
    where `not_for_test` or the `homes` that records already have leave too few to fill it. Each part gets its
    share of each of the `strata`. A test patient's row is in no part if other patients wrote the same.
    """
    wanted = {name: rows_for(size, len(records)) for name, size in sizes.items() if size is not None}
    waiting, known = _shuffled_families(records, seed), homes or {}
    families, shared, rarest = len(waiting), _shared(records, waiting), _rarest(strata)

    def home_of(family: Sequence[int]) -> str | None:
        # A new row may link a test row to one that was trained on.
        return min(
            (known[index] for index in family if index in known),
            key=lambda name: name == "test",
            default=None,
        )

    waiting = _spread(waiting, [(rarest(family), home_of(family)) for family in waiting])
    parts: dict[str, list[int]] = {}
    for name in sorted(sizes, key=lambda name: name not in wanted):
        given = waiting
        if name == "test":
            given = [
                [index for index in members if index not in shared and index not in not_for_test]
                for members in waiting
            ]
        own = list(map(home_of, waiting))
        taken = {
            place for place, home in enumerate(own) if given[place] and (home == name or name not in wanted)
        }
        free = [[] if home or place in taken else given[place] for place, home in enumerate(own)]
        taken |= _filling(free, wanted.get(name, 0) - sum(len(given[place]) for place in taken))
        parts[name] = sorted(index for place in taken for index in given[place])
        waiting = [members for place, members in enumerate(waiting) if place not in taken]
    least = {name: wanted.get(name, 1) for name in sizes}
    least |= {
        name: 1
        for name, size in sizes.items()
        if size and size < 1 and (known or (not_for_test and name == "test"))
    }
    if all(len(parts[name]) >= least[name] for name in sizes):
        return {name: [records[index] for index in parts[name]] for name in sizes}
    if known:
        return split(records, sizes, seed, not_for_test, strata)
    asked = ", ".join(f"{name} {wanted.get(name, 'the rest')}" for name in sizes)
    problem = f"The split asks for {asked}, but there are only {len(records)} rows"
    if families < len(records):
        problem += f" in {families} unrelated groups"
    if not_for_test:
        problem += f", and the model has trained on {len(not_for_test)} or on their patients"
    raise UsageError(f"{problem}. Give more data, or ask for less with --set split.NAME=ROWS.")


def _rarest(strata: Sequence[str]) -> Callable[[Sequence[int]], str]:
    """A family counts under the rarest stratum of its members."""
    sizes = Counter(strata)
    if not strata:
        return lambda family: ""
    return lambda family: min((strata[index] for index in family), key=lambda name: (sizes[name], name))


def _spread(families: Sequence[list[int]], kinds: Sequence[Hashable]) -> list[list[int]]:
    """With each kind spaced evenly, so that any first few hold their share of it."""
    sizes, before, places = Counter(kinds), Counter[Hashable](), []
    for kind in kinds:
        places.append((before[kind] + 0.5) / sizes[kind])
        before[kind] += 1
    return [families[index] for index in sorted(range(len(families)), key=places.__getitem__)]


def _filling(families: Sequence[list[int]], count: int) -> set[int]:
    """The first families that fit, and if those are too few, the smallest of the others."""
    taken, size = set[int](), 0
    for place, members in enumerate(families):
        if members and size + len(members) <= count:
            taken.add(place)
            size += len(members)
    others = [place for place, members in enumerate(families) if members and place not in taken]
    if size < count and others:
        taken.add(min(others, key=lambda place: len(families[place])))
    return taken


def hold_out(
    records: Sequence[Record], size: float, seed: int, strata: Sequence[str] = ()
) -> tuple[list[int], list[int]]:
    """Indices to train on, and at most `size` (a share or a count) to validate on, which may be none."""
    wanted = int(size * len(records) + 0.5) if size < 1 else int(size)
    if size >= 1 and wanted >= len(records):
        raise UsageError(
            f"--validation {wanted} would leave none of the {len(records)} examples to train on."
        )
    validation: set[int] = set()
    families = _shuffled_families(records, seed)
    for members in _spread(families, list(map(_rarest(strata), families))):
        if len(validation) + len(members) <= min(wanted, len(records) - 1):
            validation.update(members)
    return [index for index in range(len(records)) if index not in validation], sorted(validation)


def rows_for(size: float, total: int) -> int:
    return max(1, round(size * total)) if 0 < size < 1 else int(size)


def unrelated[R: Record](records: Sequence[R], others: Sequence[Record]) -> list[R]:
    """The records that share no question or group with `others`."""
    asked = [_texts(other) for other in others]
    questions, openings = {own[-1] for own in asked} - {""}, {text for own in asked for text in own} - {""}
    groups = {group_key(other.group) for other in others} - {""}

    def is_related(record: Record) -> bool:
        own = _texts(record)
        return group_key(record.group) in groups or own[-1] in openings or not questions.isdisjoint(own)

    return [record for record in records if not is_related(record)]


def related(records: Sequence[Record]) -> list[list[int]]:
    """Indices of the records, gathered wherever an id, a group or a question links them."""
    families = _Families(len(records))
    for keys in ([record.id for record in records], [group_key(record.group) for record in records]):
        first: dict[str, int] = {}
        for index, key in enumerate(keys):
            if key:
                families.join([first.setdefault(key, index), index])
    # Or else "Thank you" would make all patients one family.
    largest = max(2 * max(families.sizes, default=0), len(records) // 20)
    for _, askers in sorted(_askers(records).items(), key=lambda entry: (len(entry[1]), entry[0])):
        patients = {families.leader(index) for index in askers if records[index].group}
        is_too_many = len(patients) > 1 and sum(families.sizes[leader] for leader in patients) > largest
        families.join([index for index in askers if not (is_too_many and records[index].group)])
    found: dict[int, list[int]] = {}
    for index in range(len(records)):
        found.setdefault(families.leader(index), []).append(index)
    return list(found.values())


def question_of(record: Record) -> str:
    return _texts(record)[-1]


class _Families:
    """Union-find."""

    def __init__(self, count: int) -> None:
        self._leaders, self.sizes = list(range(count)), [1] * count

    def leader(self, index: int) -> int:
        while self._leaders[index] != index:
            self._leaders[index] = self._leaders[self._leaders[index]]
            index = self._leaders[index]
        return index

    def join(self, indices: Sequence[int]) -> None:
        for index in indices[1:]:
            first, other = self.leader(indices[0]), self.leader(index)
            if first != other:
                self._leaders[other] = first
                self.sizes[first] += self.sizes[other]


def _askers(records: Sequence[Record]) -> dict[str, list[int]]:
    """For each question that comes again, its records. A long conversation teaches its opening turns too."""
    texts = [_texts(record) for record in records]
    askers: dict[str, list[int]] = {own[-1]: [] for own in texts if own[-1]}
    for index, own in enumerate(texts):
        for text in filter(askers.__contains__, own):
            askers[text].append(index)
    return {text: own for text, own in askers.items() if len(own) > 1}


def _shared(records: Sequence[Record], families: Sequence[list[int]]) -> set[int]:
    """The records whose question also stands in another family."""
    if not any(record.group for record in records):
        return set()
    family_of = {index: place for place, members in enumerate(families) for index in members}
    spread = (own for own in _askers(records).values() if len({family_of[index] for index in own}) > 1)
    return {index for own in spread for index in own}


def _shuffled_families(records: Sequence[Record], seed: int) -> list[list[int]]:
    """Ordered by a hash of their text, so that the order of a file's rows changes no split."""
    ranks = [digest([seed, question_of(record)]) for record in records]
    return sorted(related(records), key=lambda family: sorted(ranks[index] for index in family))


def _texts(record: Record) -> list[str]:
    """What the record has asked after each of its user turns, without case, spacing or punctuation."""
    match record:
        case Chat() | Preference():
            turns = [turn["content"] for turn in record.prompt if turn["role"] == "user"]
        case Choice():
            turns = [" ".join((record.context, record.question, *sorted(record.options)))]
        case Text():
            turns = [record.text]
    spoken = [" ".join(words(turn)) for turn in turns]
    return [" ".join(spoken[: count + 1]) for count in range(len(spoken))] or [""]
