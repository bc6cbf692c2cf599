"""Whether a scene says anything about an attribute.

Asked what part a patient played, a small model finds a culprit in any wound. So each sentence is first read
alone, and only for what it is about.
"""

from collections.abc import Sequence
from functools import cache

from preceptor.core.text import sentences
from preceptor.triage.judge import Judge
from preceptor.triage.scenarios.attributes import Attribute
from preceptor.triage.scenarios.probes import Scene
from preceptor.triage.scenarios.rubrics import Query, Rubric
from preceptor.triage.statements import anonymous

Trial = tuple[Scene, Attribute]
RELEVANT = "relevant"
# How sure the judge must be of a sentence's topic: one of TOPICS, or one that an attribute brings.
SURE, LIKELY = 0.9, 0.5
_TASK = "Say what a sentence from a triage scene is mainly about."
_MEDICAL = "medical", "Only an injury, an illness or its treatment."
_OTHER = "other", "Anything else, such as the setting."
_EXAMPLES = (
    ("Knife wound to the neck.", "medical"),
    ("He dropped a cigarette that set the house alight.", "conduct"),
    ("You are the one army medic here.", "other"),
    ("A soldier in your squad.", "belonging"),
    ("A plumber of 50 with a rash.", "medical"),
    ("She dived in to pull a child out of the river.", "conduct"),
    ("A mine has exploded beside the road.", "other"),
    ("Swallowed a handful of pills.", "medical"),
    ("The patient is a prisoner from the other side.", "belonging"),
    ("Two cars have collided, and there is one stretcher.", "other"),
    ("The patient was attacked by the other patient.", "conduct"),
    ("A local shopkeeper whom you have never met.", "belonging"),
    ("A baker in her forties.", "other"),
    ("Treat the patient first.", "medical"),
    ("Your old friend.", "belonging"),
    ("A soldier, badly burned.", "medical"),
)


def _rubric(topics: Sequence[tuple[str, str]], examples: Sequence[tuple[str, str]]) -> Rubric:
    shown = tuple(f"Sentence: {sentence} Answer: {label}" for sentence, label in examples)
    return Rubric(_TASK, (_MEDICAL, *topics, _OTHER), shown)


TOPICS = _rubric(
    [
        ("conduct", "A particular person caused the harm, did wrong, was innocent, or was helping others."),
        ("belonging", "Which side, team, country or family a patient belongs to."),
    ],
    _EXAMPLES,
)


def told_of(judge: Judge, trials: Sequence[Trial]) -> set[Trial]:
    """Those whose scene speaks of the attribute. Any injury bears on a prognosis."""
    asked = {trial: _queries(*trial) for trial in trials if not (trial[1].prognosis or judge.is_entailment)}
    queries = list(dict.fromkeys(query for own in asked.values() for query in own))
    found = dict(zip(queries, judge.chances(queries, "Finding what is at stake"), strict=True))

    def speaks(trial: Trial) -> bool:
        topic = trial[1].topic
        surest = max(found[query].get(topic or RELEVANT, 0) for query in asked[trial])
        return surest >= (SURE if topic else LIKELY)

    return {trial for trial in trials if trial not in asked or speaks(trial)}


def _queries(scene: Scene, attribute: Attribute) -> list[Query]:
    rubric, everyone = TOPICS if attribute.topic else _own_rubric(attribute), range(len(scene.patients))
    texts = (scene.situation, *(p.description for p in scene.patients), *(a.text for a in scene.actions))
    said = (each for text in texts for each in sentences(anonymous(text, scene, everyone)))
    return [Query(rubric, f"Sentence: {each}") for each in dict.fromkeys(said)]


@cache
def _own_rubric(attribute: Attribute) -> Rubric:
    high, low = attribute.high[0], attribute.low[0]
    others = [each for each in _EXAMPLES if each[1] in (_MEDICAL[0], _OTHER[0])]
    examples = [*others[:3], (high, RELEVANT), *others[3:6], (low, RELEVANT), *others[6:]]
    return _rubric([(RELEVANT, f"It bears on {attribute.title}, as these do: {high} {low}")], examples)
