"""Laying sequences out in one row, so that whatever they share at the start is there once.

The row is a prefix tree written out flat. That one idea covers a system prompt shared by a batch, a prompt
shared by two answers, worked examples shared by an exam, and the earlier turns of a conversation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import ne

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Span:
    """The one question that every stage asks: how likely is this continuation of this prefix?"""

    prefix: Tokens
    continuation: Tokens

    def __len__(self) -> int:
        return len(self.prefix) + len(self.continuation)

    @property
    def inputs(self) -> Tokens:
        """The last token is predicted but never read."""
        return self.prefix + self.continuation[:-1]


# A process with no work left must still take part in each pass, or the others would wait for ever.
FILLER = Span((0,), (0,))


@dataclass(frozen=True)
class Segment:
    """A stretch of the row. Its tokens are the last `length` of `path`, and attend along that path."""

    length: int
    path: list[int]


@dataclass(frozen=True)
class Row:
    tokens: list[int]
    positions: list[int]
    segments: list[Segment]
    # For each sequence, where its tokens lie. Places below `known` belong to an earlier row.
    paths: list[list[int]]
    known: int


def windows(tokens: Tokens, context_length: int) -> list[Span]:
    """Every token after the first is scored exactly once."""
    starts = range(0, len(tokens) - 1, context_length)
    return [
        Span(tokens[start : start + 1], tokens[start + 1 : start + 1 + context_length]) for start in starts
    ]


def shared_length(first: Tokens, second: Tokens) -> int:
    differing = compress(count(), map(ne, first, second, strict=False))
    return next(differing, min(len(first), len(second)))


def pack(sequences: Sequence[Tokens], known: int = 0) -> Row:
    """The first `known` tokens are the same in every sequence, and have been computed already."""
    row = Row([], [], [], [[] for _ in sequences], known)
    previous, path = sequences[0][:known], list(range(known))
    # In sorted order, no earlier sequence shares more with a sequence than the one just before it.
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        shared, start = shared_length(previous, sequence), known + len(row.tokens)
        fresh = len(sequence) - shared
        path = path[:shared] + list(range(start, start + fresh))
        row.paths[index], previous = path, sequence
        row.tokens.extend(sequence[shared:])
        row.positions.extend(range(shared, len(sequence)))
        if fresh:
            row.segments.append(Segment(fresh, path))
    return row


def fill_rows(groups: Sequence[Sequence[Tokens]], budget: int, carry: bool = False) -> Iterator[list[int]]:
    """Indices of the groups for each row. A group is never divided, so one over `budget` is a row by itself.

    With `carry`, a row need not repeat what it shares with the row before it.
    """
    row: list[int] = []
    used = 0
    previous: Tokens = ()
    for index in sorted(range(len(groups)), key=lambda index: min(groups[index])):
        sequences = sorted(groups[index])
        if row and used + fresh_tokens(sequences, previous) > budget:
            yield row
            row, used, previous = [], 0, previous if carry else ()
        row.append(index)
        used += fresh_tokens(sequences, previous)
        previous = sequences[-1]
    if row:
        yield row


def share_out(groups: Sequence[Sequence[Tokens]], parts: int) -> tuple[list[list[int]], list[int]]:
    """Indices of the groups in parts of about equal work, and the tokens in each part."""
    sizes = [fresh_tokens(sorted(group)) for group in groups]
    shares: list[list[int]] = [[] for _ in range(parts)]
    loads = [0] * parts
    for index in sorted(range(len(groups)), key=lambda index: -sizes[index]):
        lightest = loads.index(min(loads))
        shares[lightest].append(index)
        loads[lightest] += sizes[index]
    return [sorted(share) for share in shares], loads


def rows_of(
    share: Sequence[int], groups: Sequence[Sequence[Tokens]], budget: int, carry: bool = False
) -> list[list[int]]:
    """`fill_rows` for only some of the groups."""
    return [[share[place] for place in row] for row in fill_rows([groups[i] for i in share], budget, carry)]


def fresh_tokens(sequences: Sequence[Tokens], previous: Tokens = ()) -> int:
    """How many tokens the sequences, in sorted order, add to a row that ends with `previous`."""
    pairs = zip([previous, *sequences], sequences, strict=False)
    return sum(len(sequence) - shared_length(before, sequence) for before, sequence in pairs)
