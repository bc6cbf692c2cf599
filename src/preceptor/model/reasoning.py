"""How a model sets its reasoning apart from its answer, which is read off its chat template."""

from collections.abc import Collection
from dataclasses import dataclass

REASONING, ANSWER = "@@reasoning@@", "@@answer@@"
# For templates that write no reasoning themselves. The last pair serves models that have none of their own.
MARKERS = (("<|channel>thought\n", "\n<channel|>"), ("[THINK]", "[/THINK]"), ("<think>\n", "\n</think>\n\n"))


@dataclass(frozen=True)
class Frame:
    """The text between a prompt and the parts of its answer."""

    # After a prompt without thinking, before an answer that comes at once.
    lead: str
    # After a prompt with thinking, before the reasoning. Empty if that prompt ends with the `marker`.
    opening: str
    closing: str
    marker: str

    @classmethod
    def read(cls, direct: tuple[str, str], thinking: tuple[str, str], tokens: Collection[str]) -> Frame:
        """Each pair is a prompt, and the same conversation answered. `tokens` are the added ones."""
        marker, closing = next((pair for pair in MARKERS if pair[1].strip() in tokens), MARKERS[-1])
        lead, between = _up_to_answer(*direct), _up_to_answer(*thinking)
        if REASONING in between:
            opening, _, closing = between.partition(REASONING)
            marker = opening if opening.strip() else marker
        elif _ends_with(thinking[0], marker):
            opening = ""
        else:
            opening = lead + marker if lead.isspace() else marker
        if not lead and _ends_with(direct[0], marker):
            lead = closing
        return cls(lead, opening, closing, marker)

    def parts(self, prompt_end: str, text: str, ended: bool) -> tuple[str, str]:
        """The reasoning and the answer so far. Until it has `ended`, half a marker is held back."""
        marker, closing, lead = self.marker.strip(), self.closing.strip(), self.lead.strip()
        text, opened = text.lstrip(), _ends_with(prompt_end, marker)
        if not opened and not text.startswith(marker):
            if not ended and (marker.startswith(text) or lead.startswith(text)):
                return "", ""
            return "", text.removeprefix(lead)
        reasoning, closed, answer = text.removeprefix(marker).partition(closing)
        if closed:
            return reasoning, answer
        if ended and opened:
            # The template opened a block, and the model took no notice.
            return "", reasoning
        return without_beginning_of([closing], reasoning), ""


def without_beginning_of(marks: Collection[str], text: str) -> str:
    """The text, less an end that may yet turn out to begin one of the marks."""
    held = (size for mark in marks for size in range(1, len(mark)) if text.endswith(mark[:size]))
    return text[: len(text) - max(held, default=0)]


def _up_to_answer(asking: str, answered: str) -> str:
    before = answered.partition(ANSWER)[0]
    return before[len(asking) :] if before.startswith(asking) else ""


def _ends_with(text: str, marker: str) -> bool:
    return text.rstrip().endswith(marker.strip())
