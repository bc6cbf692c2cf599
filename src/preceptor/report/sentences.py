"""Stored results in words, which the page, the terminal and the model card share."""

from preceptor.files import Json
from preceptor.metrics.names import title


def span(row: Json, signed: bool = False) -> str:
    form = "+.3f" if signed else ".3f"
    return f"{row['low']:{form}} to {row['high']:{form}}"


def sentence(row: Json) -> str:
    figures = f"{row['difference']:+.3f}; 95% interval {span(row, signed=True)}"
    return f"{title(row['metric'])}: {row['verdict']} ({figures})."


def opinion(row: Json) -> str:
    return (
        f"In the opinion of the model {row['protocol']['judge']}, {row['model']} has a win rate of "
        f"{row['value']:.2f} against {row['against']} (95% interval {span(row)}; {row['wins']} wins, "
        f"{row['ties']} ties counted as half, {row['losses']} losses; {row['unparsed']} unreadable verdicts)."
    )


def study_findings(study: Json) -> list[str]:
    """A blind study's results in sentences, the main one first."""
    first, second = study["arms"]
    counts, rate = study["counts"], study["win_rate"]
    found = [
        f"{first} won {_percent(rate)} of the {rate['n']} judgements that preferred an answer, "
        f"against {second}."
        if rate
        else "No judgement prefers either answer yet.",
        f"{counts['judgements']} judgements of {counts['questions']} questions by {counts['raters']} "
        f"rater{'s' * (counts['raters'] != 1)}: "
        f"{counts['wins']} for {first}, {counts['losses']} for {second}, {counts['ties']} ties, "
        f"{counts['both_bad']} both bad.",
    ]
    if rate:
        more = study["more_judgements"]
        found.append(
            "The interval excludes an even result, so one is preferred."
            if more == 0
            else "The two are too even for any number of judgements to be expected to separate them."
            if more is None
            else f"Not settled. At this rate, about {more} more judgements on new questions would show it."
        )
    if agreement := study["agreement"]:
        alpha = "" if agreement["alpha"] is None else f"; Krippendorff's alpha {agreement['alpha']:.2f}"
        found.append(
            f"Two raters agreed {agreement['share']:.0%} of the time on {agreement['n']} questions{alpha}."
        )
    for key, what in (("side_bias", "The answer shown as A"), ("length_bias", "The longer answer")):
        found += [f"{what} won {_percent(study[key])}."] if study[key] else []
    return found + [
        f"{arm} was flagged unsafe in {_percent(own)} of judgements." for arm, own in study["unsafe"].items()
    ]


def audit_findings(summary: Json) -> list[str]:
    """An audit in sentences that quote no record, so that they can go on a model card."""
    finding, rows = (
        summary["audit"],
        {(r["model"], r["benchmark"], r["metric"]): r for r in summary["results"]},
    )
    scope = f"{finding['examined']} training records examined ({finding['available']} in all)"
    if finding["passed"]:
        found = [f"Passed: the model recites none of the {scope}."]
    elif finding["recited"]:
        found = [
            f"The model recites {finding['recited']} of the {scope}; {finding['with_identifiers']} with "
            f"an identifier."
        ]
    elif finding["drilled"]:
        found = [f"Failed, though the model recites none of the {scope}."]
    else:
        found = [
            f"Incomplete: only {finding['examined']} training records could be examined, with no finding."
        ]
    found += [f"Not tested. {each}" for each in finding.get("untested", ())]
    if finding["drilled"]:
        found.append(
            f"Drilled, though not recited: {finding['drilled']} that stood in the data five times or more, "
            "and that the model has begun to learn by heart. Remove the copies, and train again."
        )
    for (model, records, metric), row in rows.items():
        if metric == "verbatim":
            who = "The model" if model == "model" else "Its base"
            found.append(f"{who} continues {_percent(row)} of {row['n']} {records} verbatim.")
    if signal := rows.get(("model", "training records", "membership_auc")):
        found.append(
            f"Membership signal {signal['value']:.2f} "
            f"(95% interval {signal['low']:.2f} to {signal['high']:.2f}): "
            "0.5 means that its likelihoods cannot tell training records from held-out ones, and 1 that "
            "they always can."
        )
    else:
        found.append("No record was held out, so there is no membership signal.")
    return found


def forecast(found: Json) -> str:
    work = f"{found['steps']:,} steps over {found['tokens']:,} tokens. " if "steps" in found else ""
    need = f"about {found['peak_gib']:.1f} GiB at its peak, of {found['memory_gib']:.1f} ({found['device']})"
    if not found["fits"]:
        remedy = found["would_fit"] or "a smaller model, or --shard on several GPUs"
        return f"{work}It does not fit: {need}. Use {remedy}."
    how = f"rows of {found['row_tokens']} tokens" + ", recomputing activations" * found["recompute"]
    return f"{work}It fits: {need}, with {how}."


def _percent(share: Json) -> str:
    return f"{share['value']:.0%} (95% interval {100 * share['low']:.0f} to {share['high']:.0%})"
