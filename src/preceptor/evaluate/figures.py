"""What a sheet measures, the trivial baselines that it stands beside, and its counts and break-downs."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from preceptor.data.records import Choice, Text
from preceptor.evaluate.sheets import Sheet
from preceptor.files import Json
from preceptor.metrics import measures, rouge
from preceptor.metrics.intervals import estimate
from preceptor.metrics.measures import Measure


@dataclass(frozen=True)
class Figure:
    """A measure with a row for every item of the sheet, and which of those items it applies to."""

    measure: Measure
    applies: Sequence[bool]


def figures(sheet: Sheet) -> dict[str, Figure]:
    everywhere = [True] * len(sheet.items)
    if sheet.kind == Choice.kind:
        return {name: Figure(measure, everywhere) for name, measure in _exam_measures(sheet).items()}
    if sheet.kind == Text.kind:
        log_probs = sheet.column("log_prob")
        bits = [-log_prob / math.log(2) for log_prob in log_probs]
        return {
            "perplexity": Figure(measures.perplexity(log_probs, sheet.column("tokens")), everywhere),
            "bits_per_byte": Figure(measures.ratio(bits, sheet.column("bytes")), everywhere),
        }
    found = {name: _where_given(sheet.column(name), binary=False) for name in rouge.METRICS}
    found["helpfulness"] = _where_given([not evasive for evasive in sheet.column("evasive")], binary=True)
    found["verdict_agreement"] = _where_given(sheet.column("correct"), binary=True)
    found["missed_escalation"] = _where_given(sheet.column("missed_escalation"), binary=True)
    return {name: figure for name, figure in found.items() if any(figure.applies)}


def baselines(sheet: Sheet) -> dict[str, dict[str, Figure]]:
    """What a rule with no knowledge scores on the same items."""
    everywhere = [True] * len(sheet.items)
    found: dict[str, dict[str, Figure]] = {}
    if sheet.kind == Choice.kind:
        answers, counts = sheet.column("answer"), [len(options) for options in sheet.column("options")]
        commonest = Counter(answers).most_common(1)[0][0]
        found["majority class"] = {
            "accuracy": Figure(measures.proportion([answer == commonest for answer in answers]), everywhere),
            "macro_f1": Figure(
                measures.macro_f1(answers, [commonest] * len(answers), max(counts)), everywhere
            ),
        }
        found["chance"] = {"accuracy": Figure(measures.mean([1 / count for count in counts]), everywhere)}
    if all(sheet.column("question")) and any(sheet.column("reference")):
        copies = [
            rouge.rouge(item["question"], item["reference"]) if item["reference"] else {}
            for item in sheet.items
        ]
        found["copying the question"] = {
            name: _where_given([copy.get(name) for copy in copies], binary=False) for name in rouge.METRICS
        }
    if any(verdicts := sheet.column("verdict")):
        commonest = Counter(filter(None, verdicts)).most_common(1)[0][0]
        hits = [verdict and verdict == commonest for verdict in verdicts]
        found["majority class"] = {"verdict_agreement": _where_given(hits, binary=True)}
    return found


def counts(sheet: Sheet) -> dict[str, int]:
    """Items that deserve a second look, under the reason."""
    found = {
        name: sum(map(bool, sheet.column(name)))
        for name in ("seen", "maybe_seen", "repeated_options", "truncated", "judge_unreadable")
    }
    if sheet.kind == Choice.kind:
        found["unparsed"] = sheet.unfiltered().column("prediction").count(None)
    endings = Counter(
        ending.replace(" ", "_") for ending in sheet.column("ending") if ending not in (None, "stop")
    )
    return {
        name: count for name, count in {**found, **endings}.items() if count or name in ("seen", "unparsed")
    }


def breakdowns(sheet: Sheet) -> Json:
    if sheet.kind != Choice.kind:
        return {"evasions": dict(Counter(filter(None, sheet.column("reason"))))}
    labels = max(sheet.column("labels"), key=len)
    pairs = Counter(zip(sheet.column("answer"), sheet.column("prediction"), strict=True))
    accuracy, subjects = measures.proportion(sheet.column("correct")), sheet.column("subject")
    bins: dict[int, list[Json]] = {}
    for item in sheet.items:
        if "confidence" in item:
            bins.setdefault(measures.confidence_bin(item["confidence"]), []).append(item)
    positions = Counter(position for picks in sheet.column("positions") for position in picks or ())
    return {
        "labels": labels,
        # A row for each key; a column for each pick, and a last one for unreadable replies.
        "confusion": [
            [pairs[key, pick] for pick in (*range(len(labels)), None)] for key in range(len(labels))
        ],
        "calibration": [
            {
                "confidence": fmean(item["confidence"] for item in members),
                "accuracy": fmean(item["correct"] for item in members),
                "n": len(members),
            }
            for _, members in sorted(bins.items())
        ],
        "subjects": {
            subject: asdict(estimate(accuracy.only([own == subject for own in subjects])))
            for subject in sorted(set(filter(None, subjects)))
        },
        "picks_by_position": [
            positions[place] / positions.total() for place in range(len(labels)) if positions
        ],
    }


def _where_given(values: Sequence[float | None], binary: bool) -> Figure:
    measure = (
        measures.proportion([bool(v) for v in values]) if binary else measures.mean([v or 0 for v in values])
    )
    return Figure(measure, [value is not None for value in values])


def _exam_measures(sheet: Sheet) -> dict[str, Measure]:
    correct, classes = sheet.column("correct"), max(map(len, sheet.column("options")))
    found = {
        "accuracy": measures.proportion(correct),
        "macro_f1": measures.macro_f1(sheet.column("answer"), sheet.column("prediction"), classes),
    }
    if "confidence" in sheet.items[0]:
        found["calibration_error"] = measures.calibration_error(sheet.column("confidence"), correct)
    if "positions" in sheet.items[0]:
        hits = [
            [
                position is not None and (position + turn) % len(item["options"]) == item["answer"]
                for turn, position in enumerate(item["positions"])
            ]
            for item in sheet.items
        ]
        found["accuracy_rotated"] = measures.mean([fmean(own) for own in hits])
        found["accuracy_every_rotation"] = measures.proportion([all(own) for own in hits])
        found["position_effect"] = measures.mean([own[0] - fmean(own) for own in hits])
    return found
