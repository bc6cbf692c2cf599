"""Keeping an answer to a JSON Schema, token by token, with llguidance."""

import json
from collections.abc import Sequence
from functools import lru_cache

import torch
from llguidance import LLMatcher, LLTokenizer
from torch import Tensor

from preceptor.core.errors import UsageError, first_line
from preceptor.core.files import Json
from preceptor.core.schemas import grammar
from preceptor.model.render import Renderer


class Grammars:
    """Those of one model. Indexing its vocabulary takes a moment, and so does each schema."""

    def __init__(self, renderer: Renderer, logits: int) -> None:
        size = max(logits, len(renderer.tokenizer))
        try:
            self._tokens = LLTokenizer(renderer.tokenizer.backend_tokenizer.to_str(), size, renderer.stop_ids)
        except ValueError as error:
            raise UsageError(
                f"This model's tokenizer cannot follow a schema ({first_line(error)})."
            ) from None
        self._compiled = lru_cache(maxsize=16)(self._compile)

    def guide(self, schema: Json) -> Guide:
        return Guide(self._compiled(json.dumps(schema)))

    def _compile(self, schema: str) -> LLMatcher:
        matcher = LLMatcher(self._tokens, grammar(json.loads(schema)), log_level=0)
        if matcher.is_error():
            raise UsageError(f"The schema cannot be followed: {matcher.get_error().splitlines()[0][:300]}.")
        return matcher


class Guide:
    """The place of one answer in its grammar."""

    def __init__(self, start: LLMatcher) -> None:
        self._matcher, self._is_own, self._consumed = start, False, 0

    def allowed(self, written: Sequence[int]) -> Tensor:
        bias = self._after(written).compute_logit_bias()
        return torch.frombuffer(bytearray(bias), dtype=torch.uint8) > 0

    def forced(self, written: Sequence[int]) -> list[int]:
        """The tokens for which the grammar leaves no choice."""
        return self._after(written).compute_ff_tokens()

    def _after(self, written: Sequence[int]) -> LLMatcher:
        # Copied only now, since a large sheet's answers all wait at once.
        if not self._is_own:
            self._matcher, self._is_own = self._matcher.deep_copy(), True
        for token in written[self._consumed :]:
            self._matcher.consume_token(token)
        self._consumed = len(written)
        return self._matcher
