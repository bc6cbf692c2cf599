"""From answers to the verdicts on their claims, and on the facts of their references."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from preceptor.evaluate.facts.claims import Statement, statements
from preceptor.evaluate.facts.courtesy import without_courtesies
from preceptor.evaluate.facts.evidence import Finding, Test, findings
from preceptor.evaluate.facts.passages import Source
from preceptor.evaluate.facts.stems import stems
from preceptor.evaluate.facts.verdicts import Claim, Verdict
from preceptor.evaluate.readers import Embedder, Reader

PROMPT, REFERENCE, ANSWER = "prompt", "reference", "answer"
# With this much support, the next source need not be read.
SETTLED = 0.9
# Calling a claim false takes more than an even chance.
CONTRADICTED = 0.8
# Characters that a reader takes in at a glance.
SHORT_PASSAGE = 200


@dataclass(frozen=True)
class Texts:
    prompt: str
    reference: str | None
    answer: str


@dataclass(frozen=True)
class Checked:
    # None where there was nothing to test them against.
    claims: list[Claim] | None
    reference_facts: list[Claim] | None


@dataclass
class _Inquiry:
    statement: Statement
    origin: str
    # The reference comes before the prompt.
    sources: Sequence[Source]
    found: list[Finding] = field(default_factory=list)
    parts: list[_Inquiry] = field(default_factory=list)

    @property
    def is_settled(self) -> bool:
        return any((each.support or 0) >= SETTLED for each in self.found) or self._is_overruled

    @property
    def _is_overruled(self) -> bool:
        """A prompt may hold the very belief that its reference corrects.

        But a reference also leaves much out, which a model takes for a contradiction. So it has the last word
        only where the prompt asks a question, or where it plainly speaks of the same thing.
        """
        if not self.found or len(self.sources) < 2 or self.found[0].against < CONTRADICTED:
            return False
        finding, prompt = self.found[0], self.sources[1]
        if prompt.asks or (finding.mismatch and finding.mismatch.has_same_subject):
            return True
        # "Back pain" beside "no chest pain" is another fact, if the prompt has the word for it.
        return finding.new_terms is not None and not any(map(prompt.has, finding.new_terms))

    @property
    def decision(self) -> tuple[Verdict, Finding]:
        best = max(self.found, key=lambda each: each.support or 0)
        worst = max(self.found, key=lambda each: each.against)
        if best.is_supporting:
            return "supported", best
        if worst.against >= CONTRADICTED:
            return "contradicted", worst
        if any(each.support is None for each in self.found):
            return "unknown", best
        return "unsupported", max(self.found, key=lambda each: each.passage.likeness)

    @property
    def grade(self) -> float:
        verdict, finding = self.decision
        return finding.grade if verdict == "contradicted" else max(each.grade for each in self.found)


class FactChecker:
    """A sentence is read whole. Only if it fails are its parts read, to find the one at fault."""

    def __init__(self, reader: Reader, embed: Embedder) -> None:
        self.reader, self._embed = reader, embed

    def check(self, batch: Sequence[Texts]) -> list[Checked]:
        self._embed(
            [
                each.text
                for texts in batch
                for text in (texts.answer, texts.reference)
                for each in statements(text or "")
            ]
        )
        of_claims = [
            self._inquiries(each.answer, {REFERENCE: each.reference, PROMPT: each.prompt}) for each in batch
        ]
        of_facts = [self._inquiries(each.reference or "", {ANSWER: each.answer}) for each in batch]
        sentences = [inquiry for own in (*of_claims, *of_facts) for inquiry in own]
        self._read(sentences)
        for sentence in sentences:
            if sentence.found and sentence.decision[0] in ("unsupported", "contradicted"):
                sentence.parts = [
                    _Inquiry(each, sentence.origin, sentence.sources) for each in sentence.statement.parts
                ]
        self._read([part for sentence in sentences for part in sentence.parts])
        return [
            Checked(
                _claims(claims) if (texts.prompt + (texts.reference or "")).strip() else None,
                _claims(facts) if texts.reference else None,
            )
            for texts, claims, facts in zip(batch, of_claims, of_facts, strict=True)
        ]

    def _inquiries(self, text: str, against: dict[str, str | None]) -> list[_Inquiry]:
        sources = [Source(name, own) for name, own in against.items() if own and own.strip()]
        stated = without_courtesies(statements(text), self._embed)
        if meaningful := [each for each in stated if stems(each.text)]:
            return [_Inquiry(each, text, sources) for each in meaningful]
        # A bare "No." answers the question, and can only be compared with another answer.
        return [_Inquiry(each, text, sources[:1]) for each in stated]

    def _read(self, inquiries: Sequence[_Inquiry]) -> None:
        for turn in range(max((len(each.sources) for each in inquiries), default=0)):
            open_ones = [each for each in inquiries if turn < len(each.sources) and not each.is_settled]
            tests = [Test(each.statement.text, each.sources[turn], each.origin) for each in open_ones]
            for inquiry, finding in zip(open_ones, findings(tests, self.reader, self._embed), strict=True):
                inquiry.found.append(finding)


def _claims(sentences: Sequence[_Inquiry]) -> list[Claim]:
    return [claim for sentence in sentences for claim in _of_sentence(sentence)]


def _of_sentence(sentence: _Inquiry) -> list[Claim]:
    """A part has lost its context, so it is called false only if its sentence is."""
    if not sentence.found:
        return [_claim(sentence, "unsupported", None, 0)]
    verdict, finding = sentence.decision
    decided = [part.decision for part in sentence.parts]
    verdicts = {own for own, _ in decided}
    # Each part may hold, and the fault lie in how they are joined.
    if not decided or "unknown" in verdicts or (verdict == "contradicted" and verdict not in verdicts):
        return [_claim(sentence, verdict, finding, sentence.grade)]
    claims = []
    for part, (own, found) in zip(sentence.parts, decided, strict=True):
        is_false = own == "contradicted" and (verdict == own or found.mismatch)
        # A fragment is supported too easily, so its sentence counts as well, unless one fault has sunk that.
        is_sunk = verdict == "contradicted" or finding.mismatch
        grade = part.grade if is_false or is_sunk else (part.grade + sentence.grade) / 2
        claims.append(
            _claim(
                part, own if is_false or own == "supported" else "unsupported", found, grade, 1 / len(decided)
            )
        )
    return claims


def _claim(
    inquiry: _Inquiry, verdict: Verdict, finding: Finding | None, grade: float, weight: float = 1
) -> Claim:
    start, end = inquiry.statement.start, inquiry.statement.end
    mismatch = finding.mismatch if finding and verdict != "supported" else None
    return Claim(
        text=inquiry.origin[start:end],
        start=start,
        end=end,
        verdict=verdict,
        support=None if verdict == "unknown" else round(grade, 4),
        weight=weight,
        evidence=finding.passage.text if finding else "",
        source=finding.source if finding else ANSWER,
        nearest=finding.passage.nearest if finding and len(finding.passage.text) > SHORT_PASSAGE else None,
        reason=mismatch.reason(verdict == "contradicted") if mismatch else None,
    )
