"""The one renderer: from messages to token ids, for training, scoring and generation alike."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from jinja2 import TemplateError
from tokenizers import Tokenizer, pre_tokenizers

from preceptor.data.records import Conversation, Skip, message, system_of, with_system
from preceptor.errors import UsageError, first_line
from preceptor.model.packing import Span, Tokens
from preceptor.replies import Message, Prompt

# Some templates print today's date, which would change the tokens from one day to the next.
PINNED_DATE = datetime(2026, 1, 1)
TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
# A Unicode noncharacter. Set inside a control token that a user typed, it keeps that token from matching.
BREAK = "\ufdd0"
PLAIN_TEMPLATE = (
    "{% for message in messages %}"
    "{% if message.role == 'system' %}{{ message.content + '\n\n' }}"
    "{% elif message.role == 'user' %}{{ 'User: ' + message.content + '\n\n' }}"
    "{% else %}{{ 'Assistant: ' + message.content + eos_token + '\n\n' }}{% endif %}"
    "{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)


class Renderer:
    def __init__(self, tokenizer: Any, system: str | None = None, stop_ids: Iterable[int] = ()) -> None:
        """`system` is used for conversations that bring no system prompt of their own."""
        if tokenizer.eos_token is None or not hasattr(tokenizer, "backend_tokenizer"):
            raise UsageError("The model needs a tokenizer.json with an end-of-sequence token.")
        self.tokenizer, self.system = tokenizer, system
        self._encoder = _encoder_that_drops_breaks(tokenizer)
        adds_bos = tokenizer("a")["input_ids"][:1] == [tokenizer.bos_token_id]
        self._start: Tokens = (tokenizer.bos_token_id,) if adds_bos else ()
        self.ending: int = tokenizer.eos_token_id
        self.opening: int = tokenizer.bos_token_id if adds_bos else self.ending
        self.has_own_template = bool(tokenizer.chat_template)
        if not self.has_own_template:
            tokenizer.chat_template = "{{ bos_token }}" * adds_bos + PLAIN_TEMPLATE
        tokenizer.chat_template = TODAY.sub(
            lambda call: json.dumps(PINNED_DATE.strftime(call[2])), tokenizer.get_chat_template()
        )
        self.takes_system = self._shows_system_prompt()
        self._lead, self.terminator = self._answer_frame()
        ending = self._encode(self.terminator)[-1]
        self.stop_ids = sorted({ending, tokenizer.eos_token_id, *stop_ids})
        # Not every tokenizer marks the tokens that frame a turn as special.
        framing = {*self.stop_ids, *self._encode(self._asking([message("user", "Hi")], thinking=True))}
        control = [
            token.content
            for index, token in tokenizer.added_tokens_decoder.items()
            if token.special or (index in framing and token.content.strip() and "think>" not in token.content)
        ]
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")

    def prefix(self, prompt: Prompt, thinking: bool = False) -> Tokens:
        """The ids that the model sees before it answers."""
        return self._prefix(prompt, thinking)[1]

    def spans(self, prompt: Prompt, continuations: Iterable[str], ended: bool) -> tuple[Span, ...]:
        """Each continuation after the prompt; `ended` closes it with the end-of-turn token."""
        text, prefix = self._prefix(prompt, thinking=False)
        lead, ending = (
            ("", self.tokenizer.eos_token) if isinstance(prompt, str) else (self._lead, self.terminator)
        )
        own = self._encode(text)
        spans = []
        for continuation in continuations:
            tail = lead + self._as_text(continuation) + ending * ended
            # Tokenised alone, a continuation would gain the space that some tokenizers put before any text.
            whole = self._encode(text + tail)
            spans.append(Span(prefix, whole[len(own) :] if whole[: len(own)] == own else self._encode(tail)))
        return tuple(spans)

    def turns(self, messages: Conversation) -> tuple[Span, ...]:
        """A span for each assistant turn, after exactly the prefix that generation would see."""
        return tuple(
            self.spans(messages[:position], [turn["content"]], ended=True)[0]
            for position, turn in enumerate(messages)
            if turn["role"] == "assistant" and position and messages[position - 1]["role"] == "user"
        )

    def document(self, text: str) -> Tokens:
        """A text after one opening token, so that its first token can be scored too."""
        return (self.opening, *self._encode(self._as_text(text)))

    def documents(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's tokens and the one that ends a document."""
        encoded = self._encoder.encode_batch_fast(list(map(self._as_text, texts)), add_special_tokens=False)
        return [[*each.ids, self.ending] for each in encoded]

    def decode(self, tokens: Sequence[int]) -> str:
        return self.spelled(tokens).strip()

    def spelled(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        """With its spaces as they are. Some tokenizers drop the first one unless a token comes before it."""
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        lead: str = self.tokenizer.decode(list(after), **options)
        text: str = self.tokenizer.decode([*after, *tokens], **options)
        return text.removeprefix(lead)

    def prompt_text(self, messages: Sequence[Message]) -> str:
        return self._prefix(messages, thinking=False)[0]

    def _prefix(self, prompt: Prompt, thinking: bool) -> tuple[str, Tokens]:
        if isinstance(prompt, str):
            text = self._as_text(prompt)
            return text, self._start + self._encode(text)
        turns = with_system(prompt, self.system if system_of(prompt) is None else None)
        if (system := system_of(turns)) is not None and not self.takes_system:
            turns = (message(turns[1]["role"], f"{system}\n\n{turns[1]['content']}"), *turns[2:])
        try:
            text = self._asking(
                [message(turn["role"], self._as_text(turn["content"])) for turn in turns], thinking
            )
        except TemplateError as error:
            raise Skip(f"refused by the chat template ({first_line(error)})") from None
        return text, self._encode(text)

    def _asking(self, turns: Sequence[Message], thinking: bool = False) -> str:
        # A trailing space belongs to the answer's first word.
        return self._template(turns, add_generation_prompt=True, thinking=thinking).rstrip(" ")

    def _template(self, turns: Sequence[Message], add_generation_prompt: bool, thinking: bool = False) -> str:
        text: str = self.tokenizer.apply_chat_template(
            list(turns),
            tokenize=False,
            add_generation_prompt=add_generation_prompt,
            enable_thinking=thinking,
        )
        return text

    def _shows_system_prompt(self) -> bool:
        try:
            return "MARKER" in self._asking([message("system", "MARKER"), message("user", "Hi")])
        except TemplateError:
            return False

    def _answer_frame(self) -> tuple[str, str]:
        """What the template writes just before an answer, and after it up to the token that ends the turn."""
        question = [message("user", "Hi")]
        try:
            asking = self._asking(question)
            answered = self._template(
                [*question, message("assistant", "MARKER")], add_generation_prompt=False
            )
        except TemplateError as error:
            raise UsageError(f"The model's chat template cannot be used ({first_line(error)}).") from None
        before, _, after = answered.partition("MARKER")
        lead = before[len(asking) :] if before.startswith(asking) else ""
        added = [
            token.content for token in self.tokenizer.added_tokens_decoder.values() if token.content.strip()
        ]
        ends = [after.index(token) + len(token) for token in added if token in after]
        return lead, after[: min(ends)] if ends else self.tokenizer.eos_token

    def _as_text(self, text: str) -> str:
        return self._control.sub(lambda token: token[0][0] + BREAK + token[0][1:], text)

    def _encode(self, text: str) -> Tokens:
        return tuple(self._encoder.encode(text, add_special_tokens=False).ids)


def _encoder_that_drops_breaks(tokenizer: Any) -> Tokenizer:
    """A copy whose pre-tokeniser removes BREAK, which happens only after control tokens have been matched."""
    encoder = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    encoder.no_truncation()
    encoder.no_padding()
    steps = [pre_tokenizers.Split(BREAK, "removed"), encoder.pre_tokenizer]
    encoder.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])
    return encoder
