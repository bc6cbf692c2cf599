"""Asking a model for answers, wherever it runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal, NotRequired, Protocol, Self, TypedDict

from pydantic import Field

from preceptor.core.files import Journal, Json, digest
from preceptor.core.progress import progress
from preceptor.core.settings import PrecisionSetting, Settings
from preceptor.core.task_spec import UNSURE, TaskSpec


class Message(TypedDict):
    role: str
    content: str
    # 0 for an answer that the data says is not to be learned, as in OpenAI's files.
    weight: NotRequired[int]


# A conversation goes through the model's chat template; a bare string is continued as it stands.
Prompt = Sequence[Message] | str
# The names under which servers, data sets and chat templates hold a message's reasoning.
REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
REASONING_TOKENS = 2048
# However short the references are, an answer may have this many tokens.
LEAST_ALLOWANCE = 128
Ending = Literal["stop", "cut off", "prompt too long", "refused by the chat template", "filtered"]
_REASONED = re.compile(r"\s*<(think|thinking)>(.*?)</\1>(.*)", re.S | re.I)


class Sample(tuple[Message, ...]):
    """A conversation that is answered several times. Its `number` gives each answer other random draws."""

    number: int

    def __new__(cls, turns: Sequence[Message], number: int) -> Self:
        sample = super().__new__(cls, turns)
        sample.number = number
        return sample


def with_reasoning(reasoning: str, answer: str) -> str:
    """An answer in the one form that Preceptor keeps, whatever form its model or its data has."""
    return f"<think>\n{reasoning}\n</think>\n\n{answer}".rstrip() if reasoning else answer


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning, if the text begins with any, and the answer."""
    found = _REASONED.fullmatch(text)
    return (found[2].strip(), found[3].strip()) if found else ("", text)


def without_thinking(reply: str) -> str:
    """What follows the last thinking block. A block that never closes leaves nothing."""
    after = re.split(r"</(?:think|thinking)>", reply, flags=re.I)[-1]
    return re.split(r"<(?:think|thinking)>", after, flags=re.I)[0].strip()


class GenerationSettings(Settings):
    max_new_tokens: int | None = Field(
        None, gt=0, description="Longest answer, in tokens. Default: enough for the data's own answers."
    )
    temperature: float = Field(0, ge=0, description="0 always takes the likeliest token; more samples.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seed for sampling and for --limit.")
    quantize: bool = Field(False, description="Load the model in 4 bits (NF4).")
    precision: PrecisionSetting = "auto"
    concurrency: int = Field(4, gt=0, le=256, exclude=True, description="Requests in flight to a URL model.")
    timeout: float = Field(300, gt=0, exclude=True, description="Seconds to wait for a URL model's reply.")


@dataclass(frozen=True)
class Decoding:
    max_new_tokens: int
    temperature: float = 0
    seed: int = 0
    # None leaves it as the model was trained.
    thinking: bool | None = None
    effort: str | None = None
    # What a model that reasons first may write beyond `max_new_tokens`.
    reasoning_tokens: int = 0
    top_p: float = 1
    top_k: int = 0
    min_p: float = 0
    repetition_penalty: float = 1
    # Its labels or its schema, if the answer has to keep to them.
    task: TaskSpec | None = None

    @classmethod
    def of(
        cls, settings: GenerationSettings, references: Sequence[str | None] = (), task: TaskSpec | None = None
    ) -> Decoding:
        # Counting characters gives every model the same allowance. A token averages four of them.
        longest = max((len(reference) for reference in references if reference), default=None)
        enough = 512 if longest is None else min(max(longest // 3, LEAST_ALLOWANCE), 2048)
        if task and task.longest_answer:
            # Brackets and figures make short tokens, and the next answer may be longer than any so far.
            enough = min(max(max(task.longest_answer, longest or 0) * 2 // 3, LEAST_ALLOWANCE), 4096)
        return cls.within(settings, enough).following(task)

    def following(self, task: TaskSpec | None) -> Decoding:
        return replace(self, task=task, thinking=False) if task and task.is_constrained else self

    @classmethod
    def within(cls, settings: GenerationSettings, enough: int) -> Decoding:
        """`enough` is for the answer alone. A limit that the user sets holds for its reasoning too."""
        if settings.max_new_tokens:
            return cls(settings.max_new_tokens, settings.temperature, settings.seed)
        return cls(enough, settings.temperature, settings.seed, reasoning_tokens=REASONING_TOKENS)

    def for_prompt(self, prompt: object) -> Decoding:
        if not isinstance(prompt, Sample):
            return self
        # The first is the answer that the model really gives, and a loop seldom shows in any other.
        temperature = self.temperature if prompt.number else 0
        return replace(self, temperature=temperature, seed=int(digest([self.seed, prompt.number])[:7], 16))

    def allowance(self, reasons: bool) -> int:
        return self.max_new_tokens + (self.reasoning_tokens if reasons else 0)

    def describe(self) -> Json:
        return {"max_new_tokens": self.max_new_tokens, "temperature": self.temperature, "seed": self.seed}


@dataclass(frozen=True)
class Reply:
    """A server's content filter may withhold one. What the model would have said is then unknown."""

    text: str
    ending: Ending = "stop"
    # Of a label that was chosen by likelihood.
    confidence: float | None = None
    unsure: bool = False
    log_probs: list[float] | None = None

    @property
    def given(self) -> str:
        """The answer that a user gets."""
        return UNSURE if self.unsure else self.text

    @property
    def was_asked(self) -> bool:
        return self.ending in ("stop", "cut off")


class Responder(Protocol):
    def respond(self, prompts: Sequence[Prompt], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        """Each prompt's index and reply, in the order that they finish."""


def collect(
    responder: Responder, prompts: Sequence[Prompt], decoding: Decoding, journal: Journal, label: str
) -> list[Reply]:
    """A reply to every prompt, asking only for those that the journal lacks."""
    missing = journal.missing(len(prompts))
    if missing:
        with progress(label, len(prompts), len(journal.done), settle=min(48, len(missing) // 3)) as meter:
            for position, reply in responder.respond([prompts[index] for index in missing], decoding):
                journal.add(missing[position], asdict(reply))
                meter.advance()
    return [Reply(**result) for result in journal.in_order()]
