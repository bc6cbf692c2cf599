"""The bodies of OpenAI's requests. What is not supported is refused, and never silently ignored."""

import secrets
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, model_validator

from preceptor.core import json_text
from preceptor.core.errors import UsageError
from preceptor.core.files import Json
from preceptor.core.replies import Decoding
from preceptor.core.settings import one_or_more
from preceptor.core.task_spec import JSON, TaskSpec
from preceptor.data.records import message
from preceptor.data.rows import tidy
from preceptor.model.engine import Question
from preceptor.model.render import Renderer

MAX_PROMPTS = 256
# Options that would change the answer, with the values at which they do not.
UNSUPPORTED: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "best_of": (1,),
    "echo": (False,),
    "suffix": ("",),
    "logit_bias": ({},),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "modalities": (["text"],),
    # Where the choice is the model's, an answer in words is a right one. It is not shown the tools.
    "tool_choice": ("auto", "none"),
    "function_call": ("auto", "none"),
}
# These leave the answer as it is. Any other option that is not known might not, and is refused.
HARMLESS = {
    "tools", "functions", "parallel_tool_calls", "user", "safety_identifier", "metadata", "store",
    "service_tier", "prompt_cache_key", "prompt_cache_retention", "cache_prompt", "keep_alive",
}  # fmt: skip


def _as_text(content: object) -> object:
    if not isinstance(content, list):
        return content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("only text is supported")
    return "\n".join(part["text"] for part in content)


def _as_prompts(prompt: object) -> object:
    """A text, or a list of token ids, is one prompt."""
    is_one = isinstance(prompt, str) or (isinstance(prompt, list) and prompt and isinstance(prompt[0], int))
    return [prompt] if is_one else prompt


class Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[str, BeforeValidator(_as_text)]


class StreamOptions(BaseModel):
    include_usage: bool = False


class TemplateOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enable_thinking: bool | None = None


class NamedSchema(BaseModel):
    json_schema: Json = Field({}, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None

    def task(self) -> TaskSpec | None:
        if self.type == "text":
            return None
        if self.type == "json_object":
            return TaskSpec(name=JSON, json_schema={"type": "object"})
        if self.json_schema is None:
            raise UsageError("`response_format` of the type json_schema needs `json_schema.schema`.")
        return TaskSpec(name=JSON, json_schema=self.json_schema.json_schema)


class Body(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    model: str | None = None
    max_tokens: int | None = Field(None, gt=0)
    temperature: float = Field(0, ge=0, le=2)
    top_p: float = Field(1, ge=0, le=1)
    # 0 and -1 both keep every token.
    top_k: int = Field(0, ge=-1)
    min_p: float = Field(0, ge=0, le=1)
    repetition_penalty: float = Field(
        1, ge=0.01, le=100, validation_alias=AliasChoices("repetition_penalty", "repeat_penalty")
    )
    seed: int = Field(default_factory=lambda: secrets.randbits(32))
    stop: Annotated[list[Annotated[str, Field(max_length=200)]], BeforeValidator(one_or_more)] = Field(
        [], max_length=16
    )
    response_format: ResponseFormat | None = None
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()

    @model_validator(mode="before")
    @classmethod
    def _supported(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value is not None}
        for key in sorted(given.keys() - cls.model_fields.keys() - HARMLESS - {"repeat_penalty"}):
            if given[key] not in UNSUPPORTED.get(key, ()):
                raise ValueError(
                    f"`{key[:40]}` is not supported{' with this value' if key in UNSUPPORTED else ''}"
                )
        return given

    def decoding(self, default_tokens: int) -> Decoding:
        return Decoding(
            default_tokens if self.max_tokens is None else self.max_tokens,
            self.temperature,
            self.seed,
            top_p=self.top_p,
            top_k=self.top_k,
            min_p=self.min_p,
            repetition_penalty=self.repetition_penalty,
        )


class ChatBody(Body):
    messages: list[Turn] = Field(min_length=1)
    max_completion_tokens: int | None = Field(None, gt=0)
    logprobs: bool = False
    top_logprobs: int = Field(0, ge=0, le=20)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None
    chat_template_kwargs: TemplateOptions = TemplateOptions()

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.messages[-1].role != "user":
            raise ValueError("the last of `messages` must be the user's")
        self.max_tokens = self.max_completion_tokens or self.max_tokens
        return self

    def questions(self, renderer: Renderer, default_tokens: int, trained: TaskSpec | None) -> list[Question]:
        turns = [
            message(turn.role.replace("developer", "system"), _from_columns(turn, trained))
            for turn in self.messages
        ]
        task = self.response_format.task() if self.response_format else trained
        thinking, effort = self.chat_template_kwargs.enable_thinking, None
        if self.reasoning_effort:
            thinking = self.reasoning_effort not in ("none", "minimal")
            effort = self.reasoning_effort if thinking else None
        option = "reasoning_effort" if self.reasoning_effort else "enable_thinking"
        if thinking and not renderer.can_reason:
            raise UsageError(f"This model has no reasoning mode, so leave out `{option}`.")
        if thinking is False and renderer.always_reasons:
            raise UsageError(f"This model's reasoning cannot be switched off, so leave out `{option}`.")
        if thinking and task and task.is_constrained:
            raise UsageError(f"A label or JSON comes without reasoning, so leave out `{option}`.")
        decoding = replace(self.decoding(default_tokens), thinking=thinking, effort=effort).following(task)
        return [Question(turns, decoding, self.stop, self.top_logprobs if self.logprobs else None)]


def _from_columns(turn: Turn, trained: TaskSpec | None) -> str:
    """A model that reads several columns may be sent them as a JSON object."""
    inputs = trained.inputs if trained and turn.role == "user" else None
    if not (inputs and inputs.is_composed):
        return turn.content
    given = json_text.parse(turn.content)
    if not isinstance(given, dict) or given.keys().isdisjoint(inputs.columns):
        return turn.content
    if missing := [name for name in inputs.columns if name not in given]:
        raise UsageError(f"The message lacks the column '{missing[0]}', which the model was trained to read.")
    return inputs.prompt_from(
        {name: "" if given[name] is None else tidy(str(given[name])) for name in inputs.columns}
    )


class CompletionBody(Body):
    prompt: Annotated[
        list[str] | list[Annotated[list[StrictInt], Field(min_length=1)]], BeforeValidator(_as_prompts)
    ] = Field(min_length=1, max_length=MAX_PROMPTS)
    max_tokens: int | None = Field(16, ge=0)
    logprobs: int | None = Field(None, ge=0, le=20)
    echo: bool = False

    @model_validator(mode="after")
    def _streams_one(self) -> Self:
        if self.stream and len(self.prompt) > 1:
            raise ValueError("`stream` takes one prompt")
        return self

    def questions(self, renderer: Renderer, default_tokens: int, trained: TaskSpec | None) -> list[Question]:
        decoding = self.decoding(default_tokens).following(
            self.response_format.task() if self.response_format else None
        )
        return [Question(prompt, decoding, self.stop, self.logprobs, self.echo) for prompt in self.prompt]
