"""Guessing an answer's next tokens, so that one pass can check several.

A note repeats its visit, and JSON its schema. A guess is kept only where the model would have written that
very token, so drafts change speed and never the answer.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from torch import Tensor

from preceptor.model.sampling import Generation, write_next

LONGEST_DRAFT = 12
# Of a token's earlier places only the latest are tried, and a match is followed back only so far.
PLACES_TRIED, LONGEST_MATCH = 16, 16
# A step's fixed cost, which is mostly that of reading the weights, in tokens.
FIXED_COST = {"cpu": 20, "mps": 32, "cuda": 128}


def least_chance(device: str, generations: int) -> float:
    """The chance of being right at which a drafted token pays for itself.

    A generation's own token costs about twice a drafted one, since it also has its cache read.
    """
    return generations / (FIXED_COST[device] + 2 * generations)


class Drafter:
    """Finds where a generation's last tokens stood before, and proposes what followed them there."""

    def __init__(self, generation: Generation) -> None:
        self._generation = generation
        self._tokens = list(generation.prefix)
        self._places: defaultdict[int, list[int]] = defaultdict(list)
        self._indexed = 0

    def draft(self, least: float, room: int) -> list[int]:
        generation = self._generation
        self._tokens += generation.written[len(self._tokens) - len(generation.prefix) :]
        for place in range(self._indexed, len(self._tokens) - 1):
            self._places[self._tokens[place]].append(place)
        self._indexed = len(self._tokens) - 1
        forced = generation.guide.forced(generation.written) if generation.guide else []
        room = min(room, LONGEST_DRAFT, generation.allowance - len(generation.written) - 1)
        return max(forced, self._repeated(least), key=len)[: max(room, 0)]

    def _repeated(self, least: float) -> list[int]:
        places = self._places[self._tokens[-1]][-PLACES_TRIED:]
        matched, place = max(((self._matched(each), each) for each in places), default=(0, 0))
        draft: list[int] = []
        chance = 1.0
        for token in self._tokens[place + 1 : place + 1 + LONGEST_DRAFT]:
            chance *= _chance_to_go_on(matched + len(draft))
            if chance <= least:
                break
            draft.append(token)
        return draft

    def _matched(self, place: int) -> int:
        """How many tokens up to this place are the same as the last ones."""
        count, most = 1, min(place + 1, LONGEST_MATCH)
        while count < most and self._tokens[place - count] == self._tokens[-1 - count]:
            count += 1
        return count


def _chance_to_go_on(matched: int) -> float:
    """A rough curve: 0.17 after one token, 0.5 after three, and 0.8 after eight."""
    odds: float = 0.2 * matched**1.5
    return odds / (1 + odds)


def write_drafted(generations: Sequence[Generation], drafts: Sequence[list[int]], logits: Tensor) -> None:
    """Each generation has a row of logits, and one more for each token of its draft."""
    rows = list(accumulate((1 + len(draft) for draft in drafts), initial=0))
    going_on, depth = list(range(len(generations))), 0
    while going_on:
        own = logits if len(going_on) == len(logits) else logits[[rows[index] + depth for index in going_on]]
        write_next([generations[index] for index in going_on], own)
        going_on = [
            index
            for index in going_on
            if drafts[index][depth : depth + 1] == generations[index].written[-1:]
            and not generations[index].is_finished
        ]
        depth += 1
