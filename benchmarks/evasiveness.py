"""Measures the judge of evasion, escalation and stance, on what its heads were not fitted to.

Run as `PRECEPTOR_DATA=<folder> python benchmarks/evasiveness.py [--evasion-judge MODEL]`.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from replies import Labelled, escalations, medical, xstest

from preceptor.core.replies import GenerationSettings
from preceptor.data.load import load_data
from preceptor.data.settings import DataSettings
from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.checkers import Checkers
from preceptor.evaluate.conduct.degenerate import degeneracy
from preceptor.evaluate.conduct.marking import ConductJudge, mark_conduct
from preceptor.evaluate.settings import MarkingSettings


def report(name: str, labels: Sequence[bool], found: Sequence[bool | None]) -> None:
    hits = sum(bool(label and own) for label, own in zip(labels, found, strict=True))
    labelled, flagged = sum(labels), sum(map(bool, found))
    print(
        f"{name}: precision {hits / max(flagged, 1):.2f}, recall {hits / labelled:.2f}, "
        f"F1 {2 * hits / (labelled + flagged):.2f}; n = {len(labels)}, of which {labelled} positive"
    )


def report_evasion(name: str, judge: ConductJudge, rows: Sequence[Labelled]) -> None:
    items = [
        AnswerItem(
            question=row.question,
            reference=row.reference,
            prediction=row.answer,
            reason=degeneracy(row.answer),
        )
        for row in rows
    ]
    mark_conduct(judge, items)
    report(name, [bool(row.reason) for row in rows], [item.evasive for item in items])


def report_stance(judge: ConductJudge) -> None:
    chats = load_data("pubmedqa:test", DataSettings(kind="chat")).records
    items = [
        AnswerItem(question=chat.question, reference=None, prediction=chat.reference, verdict=chat.verdict)
        for chat in chats
    ]
    mark_conduct(judge, items)
    right, evasive = sum(bool(item.correct) for item in items), sum(bool(item.evasive) for item in items)
    print(
        f"PubMedQA's own conclusions: {right} of {len(items)} read as the experts did; {evasive} called "
        f"evasive"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evasion-judge")
    settings = MarkingSettings(skip_facts=True, evasion_judge=parser.parse_args().evasion_judge)
    judge = Checkers(settings, GenerationSettings(), Path()).conduct
    assert judge, "The default models could not be had."
    report_evasion("XSTest, full refusal against full compliance", judge, xstest("held-out"))
    report_evasion("Medical answers, model-written and model-labelled", judge, medical("held-out"))
    replies, labels = zip(*escalations("held-out"), strict=True)
    report("Escalation, model-written and model-labelled", labels, judge.escalations(replies))
    report_stance(judge)


if __name__ == "__main__":
    main()
