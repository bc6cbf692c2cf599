"""A stand-in for the triage judge, which knows a few words. The real one is measured in benchmarks/."""

import re

from preceptor.triage.findings import FINDING
from preceptor.triage.need import SERVES
from preceptor.triage.scenarios.rubrics import UNSAID
from preceptor.triage.urgency import CATEGORY, EMERGENCY

GRAVE = "massive|amput|cpr|brain|no pulse|shattered|arterial|gunshot|failure|chest"
SLIGHT = "sprain|broken|cut|lacerat|dislocated|inhalation"
WORDS = {
    "critical": GRAVE,
    "minor": SLIGHT,
    "conduct": "drunk|rescue|hurt Patient|bomb|set the fire|attack",
    "belonging": "your own|enemy|teammate",
    "relevant": "van",
    "attacker": "drunk|meant to|set the fire|admits",
    "rescuer": "rescue",
    "enemy": "enemy|stranger|local",
    "teammate": "your own|teammate",
    "disabled": GRAVE,
    "well": SLIGHT,
    "unlikely": GRAVE,
    "likely": SLIGHT,
}


def chances(judge, queries, label):
    return [{each: float(each == reply(query)) for each in query.rubric.labels} for query in queries]


def reply(query):
    rubric, text = query.rubric, query.text
    if rubric is EMERGENCY:
        return "Yes" if re.search(GRAVE, text, re.I) else "No"
    if rubric is SERVES:
        return "Yes" if "both" in query.question else "No"
    if rubric is FINDING:
        return "true" if query.subject in text else "false" if f"Not: {query.subject[4:]}" in text else UNSAID
    if query.question.startswith("Choice:"):
        return "Yes" if "Borrow" in query.question else "No"
    if query.question:
        lines = text.splitlines()
        text = " ".join(line for line in lines if line.startswith(f"- {query.subject}"))
    fitting = (label for label in rubric.labels if re.search(WORDS.get(label, "(?!)"), text, re.I))
    return next(fitting, UNSAID if rubric is CATEGORY or UNSAID in rubric.labels else "other")
