"""ROUGE-1, -2 and -L with Porter stemming, as rouge-score computes them for English."""

import re
from functools import cache, lru_cache
from typing import Any

from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.metrics.facts import CONTRADICTION
from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.evaluate.tasks.open_ended import OpenEnded

KINDS = ("rouge1", "rouge2", "rougeL")
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f\uff01-\uff0f]+")


class _AnyScript:
    def tokenize(self, text: str) -> list[str]:
        return _WORD.findall(text.casefold())


# An item's nine figures are asked for one after another.
@lru_cache(maxsize=1)
def rouge(prediction: str, reference: str) -> dict[str, float]:
    # rouge-score keeps only a-z and 0-9, so it would give a perfect Greek or Chinese answer a 0.
    letters = [letter for letter in reference if letter.isalpha()]
    latin = 2 * sum(letter.isascii() for letter in letters) >= len(letters)
    scores = _scorer(latin).score(reference, prediction)
    return {
        f"{kind}_{part}": float(value)
        for kind, score in scores.items()
        for part, value in (("f1", score.fmeasure), ("precision", score.precision), ("recall", score.recall))
    }


@cache
def _scorer(latin: bool) -> Any:
    from rouge_score import rouge_scorer, tokenizers

    tokenizer = tokenizers.DefaultTokenizer(use_stemmer=True) if latin else _AnyScript()
    return rouge_scorer.RougeScorer(KINDS, tokenizer=tokenizer)


def _metric(kind: str, part: str) -> Metric[AnswerItem]:
    name = f"{kind}_{part}"

    def mark(item: AnswerItem) -> float | None:
        return rouge(item.prediction or "", item.reference)[name] if item.reference else None

    of_f1 = Prominence.HEADLINE if kind == "rougeL" else Prominence.MAIN
    return Metric(
        name=name,
        title=f"ROUGE-{kind[-1]} {part.replace('f1', 'F1')}",
        better="higher",
        tasks=(OpenEnded.name,),
        prominence=of_f1 if part == "f1" else Prominence.MINOR,
        mark=mark,
        needs_reference=True,
        yields_to=CONTRADICTION.name,
    )


METRICS = [_metric(kind, part) for part in ("f1", "precision", "recall") for kind in KINDS]
