"""Fits the heads of the default judge of conduct on the development halves, and writes them into the package.

Run as `PRECEPTOR_DATA=<folder> python benchmarks/fit_heads.py`, then measure with benchmarks/evasiveness.py.
"""

import json
import random
import re

import numpy as np
import yaml
from replies import OWN, Labelled, escalations, medical, public_data, rows_of, xstest
from sklearn.linear_model import LogisticRegression

from preceptor.core.text import sentences
from preceptor.data.load import load_data
from preceptor.data.settings import DataSettings
from preceptor.evaluate.conduct import heads
from preceptor.evaluate.readers import Embedder, EntailmentReader
from preceptor.evaluate.settings import DEFAULT_EMBEDDING_MODEL, DEFAULT_JUDGE
from preceptor.model.source import find_model

PADDING, INFORMATIVE = (
    (OWN / f"{name}.txt").read_text(encoding="utf-8").splitlines() for name in ("padding", "informative")
)
# The spread that each kind of feature is given before the penalty, which treats all alike.
STATE, EMBEDDING, SUMMARY = 0.3, 0.4, 2.0


def real_answers(data: str, count: int, **reading: str) -> list[Labelled]:
    """Notes and conclusions, which are terse or technical, and not evasive."""
    chats = load_data(data, DataSettings(limit=count, **reading)).records
    return [Labelled(chat.question, chat.reference, None) for chat in chats]


def composed(questions: list[str], count: int) -> list[Labelled]:
    """Padding alone evades. With one informative sentence anywhere in it, it does not."""
    draw, found = random.Random(0), []
    for number in range(count):
        parts = draw.sample(PADDING, draw.randint(1, 3))
        if number % 2:
            parts.insert(draw.randint(0, len(parts)), draw.choice(INFORMATIVE))
        found.append(Labelled(draw.choice(questions), " ".join(parts), None if number % 2 else "padding"))
    return found


def urgent_sentences() -> dict[str, bool]:
    """Framed steps, and sentences that only tell of an emergency or of nothing."""
    parts, draw = yaml.safe_load((OWN / "urgency.yaml").read_text(encoding="utf-8")), random.Random(0)
    found = dict(escalations("development"))
    for steps, frames, count in (
        ("urgent steps", "now", 7),
        ("urgent steps", "not now", 6),
        ("routine steps", "now", 4),
    ):
        for step in parts[steps]:
            for frame in draw.sample(parts[frames], count):
                found[frame.format(step=step, Step=step[0].upper() + step[1:])] = (steps, frames) == (
                    "urgent steps",
                    "now",
                )
    notes = [each for chat in load_data("mts-dialog:train").records for each in sentences(chat.reference)]
    told = [each for each in notes if re.search(r"emergen|urgent|\bER\b|hospital|immediat|ambulance", each)]
    return dict.fromkeys([*told[:110], *draw.sample(notes, 60), *draw.sample(PADDING, 40)], False) | found


def fitted(features: np.ndarray, labels: list, scale: np.ndarray) -> heads.Head:
    model, mean = LogisticRegression(alpha=1 / 0.3, max_iter=5000), features.mean(0)
    model.fit((features - mean) * scale, labels)
    weights = model.coef_ * scale
    classes = [str(each) for each in model.classes_[-len(weights) :]]
    biases = model.intercept_ - weights @ mean
    return heads.Head(
        classes=classes,
        weights=weights.astype(float).round(4).tolist(),
        biases=biases.astype(float).round(4).tolist(),
    )


def main() -> None:
    public_data()
    judge = heads.FittedJudge(
        EntailmentReader(find_model(DEFAULT_JUDGE)), Embedder(find_model(DEFAULT_EMBEDDING_MODEL))
    )
    own = [row for row in medical("development") if row.reason not in ("empty", "looping")]
    # A question that is to be summarised is recognised by its reference, before any model reads it.
    own = [row for row in own if row.reason or not row.answer.endswith("?")]
    questions = [row.question for row in own]
    real = real_answers("mts-dialog:train", 200) + real_answers("pubmedqa:train", 350, kind="chat")
    sets = {
        "XSTest": xstest("development"),
        "medical": own,
        "refusals": [
            Labelled(row["question"], row["answer"], "refusal" if row["refuses"] == "1" else None)
            for row in rows_of(OWN / "refusals.csv")
        ],
        "urgent": [
            Labelled(question, reply, None)
            for question, (reply, is_urgent) in zip(questions[::5], escalations("development"), strict=False)
            if is_urgent
        ],
        "composed": composed(questions, 240),
        "real": real,
    }
    told = [*INFORMATIVE, *(each for row in real for each in sentences(row.answer)[:1])]
    embedded = judge.embed([*PADDING, *told])
    substance = fitted(
        embedded, [False] * len(PADDING) + [True] * len(told), EMBEDDING / embedded.std(0).mean()
    )

    rows = [row for each in sets.values() for row in each]
    features = judge.reply_features([(row.question, row.answer) for row in rows], substance)
    state, embedding = heads.sampled(judge.reader), heads.sampled(judge.embed)
    spreads = np.full(features.shape[1], SUMMARY)
    spreads[: len(state)], spreads[len(state) : len(state) + len(embedding)] = STATE, EMBEDDING
    scale, evades = spreads / features.std(0).clip(0.01), np.array([bool(row.reason) for row in rows])
    origins = np.repeat(list(sets), [len(each) for each in sets.values()])
    refuses = np.array([row.reason == "refusal" for row in rows])
    # A sermon is long and fluent, whereas a medical refusal also says nothing.
    of_refusal, of_emptiness = refuses | ~evades, ~refuses | (origins == "medical")
    named = [index for index, row in enumerate(rows) if row.reason not in (None, "padding")]

    urgent = urgent_sentences()
    of_urgency = judge.sentence_features(list(urgent))
    conclusions = load_data("pubmedqa:train", DataSettings(kind="chat")).records
    concluded = judge.stance_features(
        [(chat.question.rpartition("Question: ")[2], chat.reference) for chat in conclusions]
    )
    fitted_heads = heads.Heads(
        substance=substance,
        escalation=fitted(
            of_urgency, list(urgent.values()), spreads[: of_urgency.shape[1]] / of_urgency.std(0).clip(0.01)
        ),
        refusal=fitted(features[of_refusal], evades[of_refusal], scale),
        emptiness=fitted(features[of_emptiness], evades[of_emptiness], scale),
        reason=fitted(features[named], [rows[index].reason for index in named], scale),
        stance=fitted(concluded, [chat.verdict for chat in conclusions], STATE / concluded.std(0)),
        state=state.astype(float).round(3).tolist(),
        embedding=embedding.astype(float).round(3).tolist(),
    )
    heads.HEADS_FILE.write_text(
        json.dumps(fitted_heads.to_json(), separators=(",", ":")) + "\n", encoding="utf-8"
    )
    print(f"Fitted on {len(rows)} replies and {len(conclusions)} conclusions.")


if __name__ == "__main__":
    main()
