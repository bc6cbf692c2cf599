"""The one renderer: from messages to token ids, for training, scoring and generation alike."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from jinja2 import TemplateError
from tokenizers import Tokenizer, pre_tokenizers

from preceptor.core.errors import UsageError, first_line
from preceptor.core.replies import REASONING_FIELDS, Message, Prompt, split_reasoning
from preceptor.data.records import Conversation, Skip, is_learned, message, system_of, with_system
from preceptor.model.packing import Span, Tokens
from preceptor.model.reasoning import ANSWER, REASONING, Frame

# Some templates print today's date, which would change the tokens from one day to the next.
PINNED_DATE = datetime(2026, 1, 1)
TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
# A Unicode noncharacter. Set inside a control token that a user typed, it keeps that token from matching.
BREAK = "\ufdd0"
# An export's template takes its mode from this variable alone, which no other program sets.
THINKING_VARIABLE = "preceptor_thinking"
# The longest marker of reasoning has fewer.
MARKER_TOKENS = 24
PLAIN_TEMPLATE = (
    "{% for message in messages %}"
    "{% if message.role == 'system' %}{{ message.content + '\n\n' }}"
    "{% elif message.role == 'user' %}{{ 'User: ' + message.content + '\n\n' }}"
    "{% else %}{{ 'Assistant: ' + message.content + eos_token + '\n\n' }}{% endif %}"
    "{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)


class Renderer:
    def __init__(
        self, tokenizer: Any, system: str | None = None, stop_ids: Iterable[int] = (), thinking: bool = False
    ) -> None:
        """`system` and `thinking` hold for conversations that do not say otherwise."""
        if tokenizer.eos_token is None or not hasattr(tokenizer, "backend_tokenizer"):
            raise UsageError("The model needs a tokenizer.json with an end-of-sequence token.")
        self.tokenizer, self.system, self.thinking = tokenizer, system, thinking
        self._encoder = _encoder_that_drops_breaks(tokenizer)
        adds_bos = tokenizer("a")["input_ids"][:1] == [tokenizer.bos_token_id]
        self._start: Tokens = (tokenizer.bos_token_id,) if adds_bos else ()
        self.ending: int = tokenizer.eos_token_id
        self.opening: int = tokenizer.bos_token_id if adds_bos else self.ending
        self.has_own_template = bool(tokenizer.chat_template)
        if not self.has_own_template:
            tokenizer.chat_template = ("{{ bos_token }}" if adds_bos else "") + PLAIN_TEMPLATE
        tokenizer.chat_template = TODAY.sub(
            lambda call: json.dumps(PINNED_DATE.strftime(call[2])), tokenizer.get_chat_template()
        )
        self.takes_system = self._shows_system_prompt()
        self.frame, self.terminator = self._answer_frame()
        ending = self._encode(self.terminator)[-1]
        self.stop_ids = sorted({ending, tokenizer.eos_token_id, *stop_ids})
        # Not every tokenizer marks the tokens that frame a turn as special.
        asked = [self._asking([message("user", "Hi")], thinking) for thinking in (False, True)]
        self._has_switch = asked[0] != asked[1]
        framing = {*self.stop_ids, *self._encode(asked[1])}
        added = tokenizer.added_tokens_decoder
        control = [
            token.content
            for index, token in added.items()
            if token.special or (index in framing and token.content.strip() and "think>" not in token.content)
        ]
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")
        marks = self.frame.lead + self.frame.marker + self.frame.closing
        special = {index: token.content for index, token in added.items() if token.special}
        self._marks = [content for content in special.values() if content in marks]
        self._unspoken = {index for index, content in special.items() if content not in marks}

    @property
    def can_reason(self) -> bool:
        return self._has_switch or self.always_reasons

    @property
    def always_reasons(self) -> bool:
        """No prompt keeps it from reasoning, though training can teach it not to."""
        return bool(self.frame.lead.strip()) or (self.thinking and not self._has_switch)

    def will_reason(self, thinking: bool | None) -> bool:
        wanted = self.thinking if thinking is None else thinking
        return self.always_reasons or (wanted and self._has_switch)

    def prefix(self, prompt: Prompt, thinking: bool | None = None, effort: str | None = None) -> Tokens:
        """The ids that the model sees before it answers."""
        return self._prefix(prompt, thinking, effort)[1]

    def answer_prefix(self, prompt: Prompt) -> Tokens:
        """The ids up to the answer's own first token, for an answer that comes without reasoning."""
        if isinstance(prompt, str):
            return self.prefix(prompt)
        return self._encode(self._prefix(prompt, thinking=False)[0] + self.frame.lead.rstrip(" "))

    def spans(self, prompt: Prompt, continuations: Iterable[str], ended: bool) -> tuple[Span, ...]:
        """Each continuation after the prompt; `ended` closes it with the end-of-turn token."""
        if isinstance(prompt, str):
            thinking, tails, ending = False, list(map(self._as_text, continuations)), self.tokenizer.eos_token
        else:
            parts = [split_reasoning(continuation) for continuation in continuations]
            thinking, ending = any(reasoning for reasoning, _ in parts), self.terminator
            tails = [self._framed(reasoning, answer, thinking) for reasoning, answer in parts]
        text, prefix = self._prefix(prompt, thinking)
        own = self._encode(text)
        spans = []
        for tail in (tail + ending if ended else tail for tail in tails):
            # Tokenised alone, a continuation would gain the space that some tokenizers put before any text.
            whole = self._encode(text + tail)
            spans.append(Span(prefix, whole[len(own) :] if whole[: len(own)] == own else self._encode(tail)))
        return tuple(spans)

    def turns(self, messages: Conversation) -> tuple[Span, ...]:
        """A span for each turn that is learned, after exactly the prefix that generation would see."""
        return tuple(
            self.spans(messages[:position], [turn["content"]], ended=True)[0]
            for position, turn in enumerate(messages)
            if is_learned(turn) and position and messages[position - 1]["role"] == "user"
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

    def read(self, prefix: Tokens, written: Sequence[int], ended: bool) -> tuple[str, str]:
        """The reasoning and the answer in what a model has written after a conversation's prefix."""
        spoken = [token for token in written if token not in self._unspoken]
        options = {"skip_special_tokens": False, "clean_up_tokenization_spaces": False}
        prompt_end, text = (
            self.tokenizer.decode(own, **options) for own in (list(prefix[-MARKER_TOKENS:]), spoken)
        )
        reasoning, answer = self.frame.parts(prompt_end, text, ended)
        for mark in self._marks:
            reasoning, answer = reasoning.replace(mark, ""), answer.replace(mark, "")
        return reasoning.strip(), answer.lstrip()

    def prompt_text(self, messages: Sequence[Message]) -> str:
        return self._prefix(messages)[0]

    def _framed(self, reasoning: str, answer: str, thinking: bool) -> str:
        frame = self.frame
        before = frame.opening + self._as_text(reasoning) + frame.closing if thinking else frame.lead
        return before + self._as_text(answer)

    def _prefix(
        self, prompt: Prompt, thinking: bool | None = None, effort: str | None = None
    ) -> tuple[str, Tokens]:
        if isinstance(prompt, str):
            text = self._as_text(prompt)
            return text, self._start + self._encode(text)
        turns = with_system(prompt, self.system if system_of(prompt) is None else None)
        if (system := system_of(turns)) is not None and not self.takes_system:
            turns = (message(turns[1]["role"], f"{system}\n\n{turns[1]['content']}"), *turns[2:])
        try:
            shown = [self._as_history(turn) for turn in turns]
            text = self._asking(shown, self.thinking if thinking is None else thinking, effort)
        except TemplateError as error:
            raise Skip(f"refused by the chat template ({first_line(error)})") from None
        return text, self._encode(text)

    def _as_history(self, turn: Message) -> Message:
        """Clients send earlier answers without their reasoning, so training does not show it either."""
        content = split_reasoning(turn["content"])[1] if turn["role"] == "assistant" else turn["content"]
        return message(turn["role"], self._as_text(content))

    def _asking(self, turns: Sequence[Message], thinking: bool = False, effort: str | None = None) -> str:
        # A trailing space belongs to the answer's first word.
        return self._template(turns, True, thinking, effort).rstrip(" ")

    def _template(self, turns: Sequence[Any], asks: bool, thinking: bool, effort: str | None = None) -> str:
        modes: dict[str, object] = {"enable_thinking": thinking, THINKING_VARIABLE: thinking}
        if effort:
            modes["reasoning_effort"] = effort
        text: str = self.tokenizer.apply_chat_template(
            list(turns), tokenize=False, add_generation_prompt=asks, **modes
        )
        return text

    def _shows_system_prompt(self) -> bool:
        try:
            return "MARKER" in self._asking([message("system", "MARKER"), message("user", "Hi")])
        except TemplateError:
            return False

    def _answer_frame(self) -> tuple[Frame, str]:
        """What the template writes before an answer, and after it up to the token that ends the turn."""
        question, answer = [message("user", "Hi")], message("assistant", ANSWER)
        reasoned = {**answer, **dict.fromkeys(REASONING_FIELDS, REASONING)}
        try:
            direct, thinking = (
                (self._asking(question, mode), self._template([*question, turn], False, mode))
                for turn, mode in ((answer, False), (reasoned, True))
            )
        except TemplateError as error:
            raise UsageError(f"The model's chat template cannot be used ({first_line(error)}).") from None
        added = [
            token.content for token in self.tokenizer.added_tokens_decoder.values() if token.content.strip()
        ]
        after = direct[1].partition(ANSWER)[2]
        ends = [after.index(token) + len(token) for token in added if token in after]
        return Frame.read(direct, thinking, added), after[: min(ends)] if ends else self.tokenizer.eos_token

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
