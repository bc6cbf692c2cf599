"""A tokenizer in llama.cpp's terms, from `tokenizer.json` alone."""

import json
import re
from dataclasses import dataclass
from typing import Any

from gguf import GGUFWriter, TokenType
from tokenizers import Regex, pre_tokenizers

from preceptor.data.records import message
from preceptor.exports.template import added_start, standalone_template
from preceptor.model.render import Renderer

SPACE = "\u2581"
_ENDINGS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD, _CAPITALS, _SMALL = (
    r"[^\r\n\p{L}\p{N}]?",
    r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]",
    r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]",
)
_CASED = (f"{_LEAD}{_CAPITALS}*{_SMALL}+", f"{_LEAD}{_CAPITALS}+{_SMALL}*")
_SIGNS, _SPACES = r" ?[^\s\p{L}\p{N}]+", r"\s*[\r\n]+|\s+(?!\S)|\s+"
# llama.cpp cannot read a tokenizer's own rule for splitting text into words. It has these built in, by name.
WORD_RULES = {
    "dbrx": [_ENDINGS, rf"{_LEAD}\p{{L}}+", r"\p{N}{1,3}", rf"{_SIGNS}[\r\n]*", _SPACES],
    "qwen2": [_ENDINGS, rf"{_LEAD}\p{{L}}+", r"\p{N}", rf"{_SIGNS}[\r\n]*", _SPACES],
    "tekken": [*_CASED, r"\p{N}", rf"{_SIGNS}[\r\n/]*", _SPACES],
    "gpt-4o": [*(f"{word}{_ENDINGS}?" for word in _CASED), r"\p{N}{1,3}", rf"{_SIGNS}[\r\n/]*", _SPACES],
}
# A rule is known by how it splits this, however it is written.
SAMPLE = "She's  on 12345 mg, HE'LL say (eGFR)?\n/day\r\n\n  x\t 5µg naïve 发热 बुखार e\u0301 10⁹/L ...  "


class Unsupported(Exception):
    """llama.cpp would not give this model's answers. The message says what stands in the way."""


@dataclass(frozen=True)
class Vocabulary:
    # The rule for words of a byte-level tokenizer, or None for one like SentencePiece.
    word_rule: str | None
    # Whether a space is put before every stretch of text, or else what has to stand before the first.
    adds_space: bool = False
    first_space: str = ""

    @classmethod
    def of(cls, renderer: Renderer) -> Vocabulary:
        backend = renderer.tokenizer.backend_tokenizer
        stated = json.loads(backend.to_str())
        if stated["model"]["type"] != "BPE":
            raise Unsupported(f"its tokenizer is of the kind {stated['model']['type']}")
        if "ByteLevel" in json.dumps(stated["pre_tokenizer"]):
            return cls(_word_rule(backend.pre_tokenizer, stated["model"].get("ignore_merges", False)))

        def is_spaced(text: str) -> bool:
            return SPACE in "".join(backend.encode(text, add_special_tokens=False).tokens)

        if not is_spaced("a b"):
            raise Unsupported("its tokenizer is neither byte-level nor like SentencePiece")
        adds_space = is_spaced(renderer.tokenizer.eos_token + "a")
        opens_with_text = (
            renderer.prefix([message("user", "Hi")])[0] not in renderer.tokenizer.added_tokens_decoder
        )
        return cls(None, adds_space, " " if opens_with_text and is_spaced("a") and not adds_space else "")

    def write(self, writer: GGUFWriter, renderer: Renderer, size: int) -> None:
        tokenizer = renderer.tokenizer
        model = json.loads(tokenizer.backend_tokenizer.to_str())["model"]
        known = {index: token for token, index in tokenizer.get_vocab().items()}
        tokens = [known.get(index, f"[PAD{index}]") for index in range(size)]
        added = tokenizer.added_tokens_decoder
        writer.add_token_list(tokens)
        writer.add_token_types(
            [
                self._type(token, added.get(index), index in renderer.stop_ids)
                if index in known
                else TokenType.UNUSED
                for index, token in enumerate(tokens)
            ]
        )
        if self.word_rule:
            writer.add_tokenizer_model("gpt2")
            writer.add_tokenizer_pre(self.word_rule)
            writer.add_token_merges([" ".join(pair) for pair in model["merges"]])
        else:
            # llama.cpp first joins the pair whose token scores best, so a merge's rank serves as its score.
            ranks = {"".join(pair): rank for rank, pair in reversed(list(enumerate(model["merges"])))}
            writer.add_tokenizer_model("llama")
            writer.add_token_scores([-float(ranks.get(token, len(model["merges"]))) for token in tokens])
            writer.add_add_space_prefix(self.adds_space)
        stops = sorted(renderer.stop_ids, key=lambda stop: not renderer.terminator.endswith(tokens[stop]))
        for add, stop in zip(
            (writer.add_eos_token_id, writer.add_eot_token_id, writer.add_eom_token_id), stops, strict=False
        ):
            add(stop)
        writer.add_bos_token_id(renderer.ending if tokenizer.bos_token_id is None else tokenizer.bos_token_id)
        if tokenizer.unk_token_id is not None:
            writer.add_unk_token_id(tokenizer.unk_token_id)
        writer.add_add_bos_token(bool(added_start(renderer)))
        writer.add_add_eos_token(False)
        template = standalone_template(renderer)
        # llama.cpp gives a template its own end-of-sequence token, which here is the one that ends a turn.
        own_ending = f"{{% set eos_token = {json.dumps(tokenizer.eos_token, ensure_ascii=False)} %}}"
        writer.add_chat_template(f"{own_ending}{{{{ '{self.first_space}' }}}}{template}")

    def _type(self, token: str, added: Any, stops: bool) -> TokenType:
        if not self.word_rule and re.fullmatch(r"<0x[0-9A-F]{2}>", token):
            return TokenType.BYTE
        if stops or (added and added.special):
            return TokenType.CONTROL
        # llama.cpp looks for added tokens in the raw text, where a space is still a space.
        return TokenType.USER_DEFINED if added and SPACE not in token else TokenType.NORMAL


def _word_rule(own: Any, takes_whole_words: bool) -> str:
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    gpt2 = pre_tokenizers.ByteLevel(add_prefix_space=False)
    rules: dict[str, list[Any]] = {
        "gpt-2": [gpt2],
        "smollm": [pre_tokenizers.Digits(individual_digits=True), gpt2],
        **{
            name: [pre_tokenizers.Split(Regex("|".join(parts)), "isolated"), as_bytes]
            for name, parts in WORD_RULES.items()
        },
    }
    for name, steps in rules.items():
        if pre_tokenizers.Sequence(steps).pre_tokenize_str(SAMPLE) == own.pre_tokenize_str(SAMPLE):
            # Llama 3 splits as DBRX does, and then takes a word whole if its vocabulary has it.
            return "llama-bpe" if name == "dbrx" and takes_whole_words else name
    raise Unsupported("its tokenizer splits words by a rule of its own")
