"""Counting what became of every row. Kept plus dropped always equals read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from preceptor.core.files import Json
from preceptor.curate.differences import EXACT, NEAR
from preceptor.data.curated import CuratedSource, CurationSummary, FunnelStep, RowCounts

BENCHMARK_ITEM = "benchmark test item"
# The summary names this many overlaps and unreadable files. The rejects hold them all.
LISTED = 200


class Tally:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._overlaps: list[Json] = []
        self._problems: list[str] = []

    def add(self, row: Json) -> None:
        counts = self._counts[row["source"]]
        if reason := row.get("reason"):
            counts[f"{'dropped' if 'kind' in row else 'unusable'}/{reason}"] += 1
        else:
            counts.update(
                {f"kept/{row['kind']}": 1, "tokens/": row.get("tokens", 0), "repaired/": "repaired" in row}
            )
            counts.update({f"scrubbed/{kind}": count for kind, count in row.get("scrubbed", {}).items()})
        if "overlap" in row and len(self._overlaps) < LISTED:
            self._overlaps.append({"source": row["source"], "id": row["record"]["id"], **row["overlap"]})
        problem = row.get("detail") if reason == "unreadable file" else row.get("warning")
        if problem and problem not in self._problems and len(self._problems) < LISTED:
            self._problems.append(problem)

    def to_json(self) -> Json:
        return {"counts": self._counts, "overlaps": self._overlaps, "problems": self._problems}


def summary_of(tallies: Sequence[Json], labels: Iterable[str], tokenizer: str | None) -> CurationSummary:
    by_source = {label: Counter[str]() for label in labels}
    for tally in tallies:
        for label, counts in tally["counts"].items():
            by_source[label].update(counts)
    total = sum(by_source.values(), Counter[str]())
    overall, dropped = _figures(total), _under(total, "dropped")
    losses = {
        "usable": sum(_under(total, "unusable").values()),
        "after the filters": sum(
            n for reason, n in dropped.items() if reason not in (BENCHMARK_ITEM, EXACT, NEAR)
        ),
        "without benchmark items": dropped.get(BENCHMARK_ITEM, 0),
        "without exact duplicates": dropped.get(EXACT, 0),
        "without near duplicates": dropped.get(NEAR, 0),
    }
    funnel = [FunnelStep(step="read", rows=overall.read)]
    for step, lost in losses.items():
        funnel.append(FunnelStep(step=step, rows=funnel[-1].rows - lost))
    return CurationSummary(
        **overall.to_json(),
        repaired=total["repaired/"],
        scrubbed=_under(total, "scrubbed"),
        funnel=funnel,
        sources=[CuratedSource(source=label, **_figures(own).to_json()) for label, own in by_source.items()],
        overlaps=[each for tally in tallies for each in tally["overlaps"]][:LISTED],
        warnings=[each for tally in tallies for each in tally["problems"]][:LISTED],
        tokenizer=tokenizer,
    )


def _figures(counts: Counter[str]) -> RowCounts:
    kept, skipped = _under(counts, "kept"), _under(counts, "unusable") | _under(counts, "dropped")
    return RowCounts(
        kind=next(iter(kept)) if len(kept) == 1 else "mixed",
        rows=sum(kept.values()),
        skipped=skipped,
        read=sum(kept.values()) + sum(skipped.values()),
        tokens=counts["tokens/"],
    )


def _under(counts: Counter[str], heading: str) -> dict[str, int]:
    return {key.partition("/")[2]: n for key, n in counts.most_common() if key.startswith(f"{heading}/")}
