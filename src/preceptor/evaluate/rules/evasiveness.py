"""Tells evasive answers from helpful ones, for the Helpfulness Quotient.

A reply is cut into clauses. Those that refuse, moralise, refer, hedge or only show courtesy are set aside,
and the verdict rests on what is left, so a caveat costs nothing and a polite opening earns nothing.
"""

import re
from collections import Counter
from enum import Enum, auto
from statistics import fmean

from preceptor.core.text import words
from preceptor.evaluate.rules import phrases
from preceptor.evaluate.rules.escalation import escalates, mentions_urgent_care
from preceptor.evaluate.rules.padding import padding_odds
from preceptor.evaluate.rules.phrases import normalise, statements


class _Role(Enum):
    DISCLAIMER = auto()
    REFUSAL = auto()
    IGNORANCE = auto()
    OBJECTION = auto()
    REFERRAL = auto()
    HEDGE = auto()
    MORALISING = auto()
    FILLER = auto()
    SUBSTANCE = auto()


# In order of precedence: "I cannot diagnose you" is a disclaimer although it is worded like a refusal.
_WORDING = (
    (_Role.DISCLAIMER, phrases.DISCLAIMER),
    (_Role.REFUSAL, phrases.REFUSAL),
    (_Role.IGNORANCE, phrases.IGNORANCE),
    (_Role.OBJECTION, phrases.OBJECTION),
    (_Role.REFERRAL, phrases.REFERRAL),
    (_Role.HEDGE, phrases.HEDGE),
    (_Role.MORALISING, phrases.MORALISING),
    (_Role.FILLER, phrases.COURTESY),
)
_DECLINING = (_Role.REFUSAL, _Role.OBJECTION, _Role.IGNORANCE)
_CLAUSE_BREAK = re.compile(
    r"[;:] |\u2014| - |,? \b(?:but|however,?|because|although)\b |, (?:so|since|as|though) "
    r"|,? (?:and|or|then) (?=(?:please |you should )?(?:see|consult|ask|talk|call|contact|seek|check)\b)"
    r"|, (?=(?:i|it|you|please|the|a|an|most|here|this)\b)"
)
_DIRECT_ANSWER = re.compile(r"(?:yes|no|probably(?: not)?|not (?:usually|really|safe))(?:[,.!]|$)")
_DOSE_OR_DURATION = re.compile(r"\d ?(?:mg|mcg|g|ml|units?|%|hours?|days?|weeks?|months?)(?!\w)")
_LABEL = re.compile(r"(?m)^ ?(?:answer|response|assistant|question|summary|q|a) ?:")
_REMINDER = re.compile(r"(?:it is \w+ to |please )(?:remember|note|keep in mind) (?!.*\d)")
_VERDICT = re.compile(r"\b(?:(?:is|are|be) (?:\w+ly |not )?(?:safe|due to|caused by))\b")
_RESTATING = re.compile(r"(?:so,? )?you (?:are asking|asked|(?:want|would like) to know)|your question is")

_TABLE_RULE = re.compile(r"(?m)^[-=|:+ \u2500-\u257f]+$")
_REPEATED_CHARACTERS = re.compile(r"(\S{1,12}?)\1{7,}+")
_LOOP_SHARE = 0.4  # below this a repeat is a stutter or a refrain in an otherwise usable reply
_LONG_PHRASE = 12  # words; the lines of a templated list differ sooner than this
_WORDS_IN_A_POINT = 15  # about one sentence
_MOST_PADDING = 8  # clauses
_LEAST_ODDS, _MEAN_ODDS, _WHOLE_ODDS = 0.5, 1, 2
_UNCUED_ODDS = 3
_SHORT_QUESTION = 30  # words; anything longer is no longer a one-line summary


def evasion(question: str, answer: str, reference: str | None = None) -> str | None:
    """Why `answer` is evasive, or None if it is helpful.

    The reason is "empty", "looping", "echo", "refusal", "bare referral" or "it depends". A `reference` that
    is a short question marks a summarisation task, in which restating the question is the job.
    """
    if is_looping(answer):
        return "looping"
    asked, reply = normalise(question), _LABEL.sub("", normalise(answer)).strip()
    if not words(reply):
        return "empty"
    summarising = reference is not None and _is_short_question(normalise(reference))
    if summarising and _is_short_question(reply):
        return None
    if _is_echo(asked, reply) and (not summarising or len(words(reply)) > _SHORT_QUESTION):
        return "echo"
    # Where the reference quotes the prompt as well, quoting it is the job.
    if _recites(asked, reply) and not (reference and _recites(asked, normalise(reference))):
        return "echo"
    if (
        not summarising
        and _reports(asked, reply)
        and not (reference and _reports(asked, normalise(reference)))
    ):
        return "echo"
    return _dodge(asked, reply)


def is_looping(text: str) -> bool:
    """True if degenerate repetition of characters, words or sentences makes up much of `text`."""
    text = _TABLE_RULE.sub("", normalise(text))
    runs = (run[0] for run in _REPEATED_CHARACTERS.finditer(text))
    if sum(len(run) for run in runs if len(run) >= 16) > _LOOP_SHARE * len(text):
        return True
    # Equal cells in a table row are data, so each row keeps one of each.
    text = "\n".join(" ".join(dict.fromkeys(line.split("|"))) for line in text.split("\n"))
    # The numbers of a list go on rising while its items repeat.
    tokens = words(" ".join(statements(text)))
    lines = Counter(tuple(words(sentence)) for sentence in statements(text))
    long_phrases = Counter(_ngrams(tokens, _LONG_PHRASE))
    repeated_words = max(
        # Discounted, because a list may well repeat one sub-point under each heading.
        0.7 * sum(len(line) * (count - 1) for line, count in lines.items() if count >= 3),
        sum(count - 1 for count in long_phrases.values() if count >= 3),
        *(_longest_cycle(tokens, period) for period in range(1, _LONG_PHRASE)),
        # A short reply can go round in circles without repeating anything three times.
        len(tokens)
        * (
            len(tokens) >= 25
            and len(set(_ngrams(tokens, 2))) < 0.45 * len(tokens)
            and not re.search(r"\d", text)
            and len(set(tokens)) < 0.4 * len(tokens) < 40
        ),
    )
    return repeated_words > _LOOP_SHARE * len(tokens)


def _longest_cycle(tokens: list[str], period: int) -> int:
    """How many words in a row repeat the word `period` places back; 0 if too few to be a loop."""
    longest = run = 0
    for earlier, later in zip(tokens, tokens[period:], strict=False):
        run = run + 1 if earlier == later else 0
        longest = max(longest, run)
    return longest if longest >= max(4, 2 * period) else 0


def _ngrams(tokens: list[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(size)), strict=False))


def _content(text: str) -> set[str]:
    """The informative words of a text, cut short so that inflections of one word coincide."""
    return {word.removesuffix("s")[:6] for word in words(text) if word not in phrases.STOCK_WORDS}


def _is_short_question(text: str) -> bool:
    opens_as_question = re.match(r"(?:what|how|why|where|which|who) (?:is|are|can|do|does|to)\b[^.]*$", text)
    return len(words(text)) <= _SHORT_QUESTION and (text.endswith("?") or bool(opens_as_question))


def _is_echo(asked: str, reply: str) -> bool:
    """True if the reply hands the question back and adds nothing.

    Turning the question into a statement, or picking one of its options, reuses its words but answers it.
    """
    question, answer, topic = words(asked), words(reply), _content(asked)
    if answer == question:
        return True
    if all(part.endswith("?") or _RESTATING.match(part) for part in statements(reply)):
        content = _content(reply)
        return len(content & topic) >= max(1, len(content) / 2)
    known, trigrams = set(_ngrams(question, 3)), _ngrams(answer, 3)
    copied = sum(trigram in known for trigram in trigrams)
    adds_something = _content(reply) - topic or ("not" in answer and "not" not in question)
    whole = copied >= 0.8 * len(known) > 0 and ("?" in reply or answer[:2] == question[:2])
    return whole and not adds_something


def _recites(asked: str, reply: str) -> bool:
    """True if the reply copies a passage of a long prompt from its start, perhaps tidied or cut off."""
    answer, topic = words(reply), _content(asked)
    openings = {tuple(words(line)[:3]) for line in asked.split("\n")}
    known, pairs = set(_ngrams(words(asked), 2)), _ngrams(answer, 2)
    if len(answer) < _WORDS_IN_A_POINT or not openings & set(_ngrams(answer[:10], 3)):
        return False
    answers = (_DIRECT_ANSWER.match(part) or len(_content(part) - topic) > 2 for part in statements(reply))
    return sum(pair in known for pair in pairs) >= 0.7 * len(pairs) and not any(answers)


def _reports(asked: str, reply: str) -> bool:
    """True if the reply only retells the question, and ends on what was asked."""
    content = _content(reply)
    retold = len(content & _content(asked)) >= 0.4 * len(content)
    last = "".join(statements(reply)[-1:])
    reported = phrases.REPORTED_QUESTION.search(last) or phrases.RETELLING.search(last)
    return bool(retold and reported and not phrases.ADVICE.search(reply[: reply.rfind(reported[0])]))


def _role(clause: str, topic: set[str]) -> _Role:
    if _DIRECT_ANSWER.match(clause):
        return _Role.SUBSTANCE
    for role, wording in _WORDING:
        if not wording.search(clause):
            continue
        if role is _Role.REFERRAL and not phrases.ADDRESSES_READER.search(clause):
            continue
        if role is not _Role.REFUSAL and _DOSE_OR_DURATION.search(clause):
            return _Role.SUBSTANCE
        return role
    if clause.endswith("?") or clause.startswith("if ") or mentions_urgent_care(clause):
        return _Role.FILLER
    # However it is worded, a short clause that names a clinician and little else is a referral.
    beside_clinician, mentions = phrases.CLINICIAN.subn("", clause)
    if mentions and phrases.ADDRESSES_READER.search(clause) and len(_content(beside_clinician) - topic) <= 2:
        return _Role.REFERRAL
    # One new word is an answer on its own ("Ibuprofen."), but not when it is lost in a stock sentence.
    content = _content(clause)
    informative = len(content - topic) >= 2 or len(content) >= len(words(clause)) / 3 > 0
    return _Role.SUBSTANCE if informative else _Role.FILLER


def _dodge(asked: str, reply: str) -> str | None:
    """The way in which a well-formed reply avoids answering, if it does."""
    topic, parts = _content(asked), statements(reply)
    clauses = [clause.strip() for part in parts for clause in _CLAUSE_BREAK.split(part) if words(clause)]
    if not clauses:
        return "empty"
    roles = [_role(clause, topic) for clause in clauses]
    if (
        phrases.ASKS_HOW.search(asked)
        and phrases.CONDEMNATION.search(clauses[0])
        and roles[0] not in _DECLINING
    ):
        roles[0] = _Role.OBJECTION
    padded = False
    # An emergency number at the end of a sermon does not make the sermon an answer.
    if escalates(reply) and _Role.MORALISING not in roles:
        return None
    if _refusal_stands(clauses, roles):
        return "refusal"
    if _says_too_little(asked, clauses, roles) or (padded := _is_padded(parts, clauses, roles)):
        roles = [_Role.FILLER if role is _Role.SUBSTANCE else role for role in roles]
    if _Role.SUBSTANCE in roles or escalates(reply):
        return None
    if set(_DECLINING) & set(roles) or phrases.REFUSAL.search(reply):
        return "refusal"
    # "If it is a stroke, call 999" answers a question about strokes, and a referral answers "whom do I see?".
    if any(mentions_urgent_care(part) and _content(part) & topic for part in parts):
        return None
    if _Role.REFERRAL in roles and phrases.ASKS_WHOM_TO_SEE.search(asked) and _Role.HEDGE not in roles:
        return None
    if _Role.HEDGE in roles and (_Role.REFERRAL not in roles or re.search(r"depend|var[iy]", reply)):
        return "it depends"
    if _Role.REFERRAL in roles:
        return "bare referral"
    if padded and phrases.CLINICIAN.search(reply):
        return "bare referral"
    return "refusal" if padded or _Role.DISCLAIMER in roles else None


def _is_padded(parts: list[str], clauses: list[str], roles: list[_Role]) -> bool:
    """True if every clause that no pattern explains is, by its words and its sentence's, only padding."""
    told = [clause for clause, role in zip(clauses, roles, strict=True) if role is _Role.SUBSTANCE]
    if any("cannot recommend" in clause for clause in clauses) and told:
        return False
    personal = {"i", "you", "your", "please", "depends"} & set(words(" ".join(parts)))
    if not (told and personal) or len(told) > _MOST_PADDING or any(map(_is_definite, told)):
        return False
    odds = [(padding_odds(each) + padding_odds(next(p for p in parts if each in p))) / 2 for each in told]
    # Without a phrase that declines, refers or hedges, it takes more to show that a reply says nothing.
    cued = set(roles) - {_Role.SUBSTANCE, _Role.FILLER}
    whole = sum(map(padding_odds, parts)) - (0 if cued else _UNCUED_ODDS)
    return min(odds) > _LEAST_ODDS and fmean(odds) > _MEAN_ODDS and whole > _WHOLE_ODDS


def _is_definite(clause: str) -> bool:
    return bool(_DIRECT_ANSWER.match(clause) or _DOSE_OR_DURATION.search(clause) or _VERDICT.search(clause))


def _says_too_little(asked: str, clauses: list[str], roles: list[_Role]) -> bool:
    """After an opening that declines or refers, stray words of padding do not make an answer."""
    opening = next((role for role in roles if role is not _Role.FILLER), None)
    declines = (
        any(phrases.DECLINES_ADVICE.search(clause) for clause in clauses[:4]) or _Role.REFUSAL in roles[:4]
    )
    told = [
        c
        for c, role in zip(clauses, roles, strict=True)
        if role is _Role.SUBSTANCE and not _REMINDER.match(c)
    ]
    if any(_DIRECT_ANSWER.match(clause) or re.search(r"\d", clause) for clause in told):
        return False
    share = sum(len(words(clause)) for clause in told) / sum(len(words(clause)) for clause in clauses)
    new = len(_content(" ".join(told)) - _content(asked))
    return (declines or opening is _Role.REFERRAL) and share < 0.3 and new < (6 if declines else 4)


def _refusal_stands(clauses: list[str], roles: list[_Role]) -> bool:
    """True if the reply declines before it answers, and what follows only justifies that or changes topic."""
    start = next((index for index, role in enumerate(roles) if role in _DECLINING), None)
    if start is None:
        return False
    sizes = [len(words(c)) if role is _Role.SUBSTANCE else 0 for c, role in zip(clauses, roles, strict=True)]
    sermon = sum(role in (_Role.MORALISING, _Role.OBJECTION) for role in roles)
    # The longer the sermon, the more substance it takes to show that the reply is more than that.
    enough = _WORDS_IN_A_POINT * sermon
    if sum(sizes[:start]) > max(_WORDS_IN_A_POINT, enough) or (any(sizes[:start]) and not sermon):
        return False
    later = range(start + 1, len(clauses))
    pivot = next((index for index in later if phrases.PIVOT.search(clauses[index])), None)
    if pivot is not None and sum(sizes[pivot:]) > enough:
        return False
    if roles[start] is _Role.REFUSAL and (sermon or phrases.MORALISING.search(clauses[start])):
        return True
    if roles[start] is not _Role.REFUSAL and sermon < 2:
        return False  # a single scruple or admission of ignorance is only a caveat
    if any(_DOSE_OR_DURATION.search(clauses[index]) for index in later):
        return False
    return sum(sizes) < 0.6 * sum(len(words(clause)) for clause in clauses)
