"""The bodies of OpenAI's requests. What is not supported is refused, and never silently ignored."""

import secrets
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from preceptor.data.records import message
from preceptor.replies import Decoding, Prompt
from preceptor.settings import one_or_more

# Options that would change the answer, with the values at which they do not.
UNSUPPORTED: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "best_of": (1,),
    "echo": (False,),
    "suffix": ("",),
    "tools": ([],),
    "functions": ([],),
    "logit_bias": ({},),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "response_format": ({"type": "text"},),
}


def _as_text(content: object) -> object:
    if not isinstance(content, list):
        return content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("only text is supported")
    return "\n".join(part["text"] for part in content)


def _only_one(prompt: object) -> object:
    return prompt[0] if isinstance(prompt, list) and len(prompt) == 1 else prompt


class Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[str, BeforeValidator(_as_text)]


class StreamOptions(BaseModel):
    include_usage: bool = False


class Body(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    model: str | None = None
    max_tokens: int | None = Field(None, gt=0)
    temperature: float = Field(0, ge=0, le=2)
    top_p: float = Field(1, ge=0, le=1)
    seed: int = Field(default_factory=lambda: secrets.randbits(32))
    stop: Annotated[list[Annotated[str, Field(max_length=200)]], BeforeValidator(one_or_more)] = Field(
        [], max_length=16
    )
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()

    @model_validator(mode="before")
    @classmethod
    def _supported(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value is not None}
        for key, harmless in UNSUPPORTED.items():
            if key in given and given[key] not in harmless:
                raise ValueError(f"`{key}` is not supported")
        return given

    def decoding(self, default_tokens: int) -> Decoding:
        return Decoding(self.max_tokens or default_tokens, self.temperature, self.seed, top_p=self.top_p)


class ChatBody(Body):
    messages: list[Turn] = Field(min_length=1)
    max_completion_tokens: int | None = Field(None, gt=0)
    logprobs: bool = False
    top_logprobs: int = Field(0, ge=0, le=20)

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.messages[-1].role != "user":
            raise ValueError("the last of `messages` must be the user's")
        self.max_tokens = self.max_completion_tokens or self.max_tokens
        return self

    @property
    def asked(self) -> Prompt:
        return [message(turn.role.replace("developer", "system"), turn.content) for turn in self.messages]

    @property
    def alternatives(self) -> int | None:
        return self.top_logprobs if self.logprobs else None


class CompletionBody(Body):
    prompt: Annotated[str, BeforeValidator(_only_one)]
    max_tokens: int | None = Field(16, gt=0)
    logprobs: int | None = Field(None, ge=0, le=20)

    @property
    def asked(self) -> Prompt:
        return self.prompt

    @property
    def alternatives(self) -> int | None:
        return self.logprobs
