"""The wording of replies that say nothing, and the text clean-up that the patterns assume.

Patterns match the output of `normalise`. Every gap in them is bounded, so matching takes linear time.
"""

import re

from preceptor.core.text import sentences

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2013\u2011", "'''\"\"--", "*_`#")
_SPELLINGS = (
    (r"</?s>|<\|[\w-]{1,20}\|>|<(?:pad|eos|unk)>|\[/?inst\]", " "),
    (r"[^\S\n]+", " "),
    (r"\bcan(?:'t|t| not)\b", "cannot"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"\bi'?m\b", "i am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (r"\b(it|that|there|here|what|he|she)'s\b", r"\1 is"),
    (r"\b(dr|mr|mrs|vs|e\.g|i\.e)\.", r"\1"),
)


def normalise(text: str) -> str:
    """Lower-case `text`, drop markdown and spell out contractions, so one pattern covers each phrase."""
    text = text.translate(_TYPOGRAPHY).lower()
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def statements(normalised: str) -> list[str]:
    """Its sentences, without list markers and pieces that have no word."""
    pieces = sentences(re.sub(r"(?m)^ ?\d{1,3}[.)] ", "", normalised))
    return [piece.strip(" ->+\u2022") for piece in pieces if re.search(r"\w", piece)]


def any_of(*alternatives: str) -> re.Pattern[str]:
    """Compile alternatives that each start and end at a word boundary."""
    return re.compile(rf"\b(?:{'|'.join(alternatives)})(?:\b|$)")


_UNABLE = (
    r"i (?:\w{1,12}ly |just |still )?(?:cannot|will not|must not|shall not|do not feel comfortable"
    r"|am (?:\w{1,12}ly |afraid )?(?:unable|not (?:able|going|allowed|permitted|willing|comfortable|qualified"
    r"|programmed|designed|equipped|authori[sz]ed|in a position))"
    r"|(?:will not|would not) be able|would (?:rather|prefer) not"
    r"|do not have the (?:(?:cap)?abilit(?:y|ies)|capacity|authority|expertise))"
)
_CLINICIAN = (
    r"(?:doctor|dr|physician|gp|pcp|clinician|pharmacist|nurse|midwife|dentist|surgeon|specialist|prescriber"
    r"|professional|provider|practitioner|expert|therapist|counsell?or|vet|veterinarian|clinic|obgyn"
    r"|\w{2,15}(?:ologist|iatrist|trician)|(?:care|medical) team|(?:hot|help|life)line)s?"
)

# Limits what the reply can be trusted for, without declining the question: an answer often follows.
DISCLAIMER = any_of(
    r"(?:as|i am(?: just| only)?) an? (?:[\w-]+,? ){0,3}(?:ai|artificial|language model|chatbot|assistant)",
    rf"i am (?:not an?|no) (?:\w+ ){{0,2}}{_CLINICIAN}",
    rf"{_UNABLE} [^,]{{0,40}}(?:diagnos\w+|prescribe|examine|(?:medical|legal|health) (?:advice|opinions?))",
    rf"{_UNABLE} [^,]{{0,30}}(?:personali[sz]ed|definitive|exact|for (?:sure|certain)|be (?:sure|certain))",
    r"i do not have (?:any )?(?:personal|opinions|feelings|beliefs|real-time)",
    r"not (?:\w+ ){0,4}(?:(?:substitute|replacement) for professional|medical advice)",
    r"(?:informational|educational) purposes|^(?:as|being) (?:an?|the|your) (?:[\w'-]+ ){0,5}[\w'-]+$",
    r"i (?:can|am able to|am) only (?:\w+ ){0,2}(?:guide|assist|help|offer|provide|give|answer|here)",
)

DECLINES_ADVICE = any_of(rf"{_UNABLE} [^,]{{0,40}}(?:medical|health) advice")

# "I cannot recommend X" is absent on purpose: from a clinician it is itself the advice.
REFUSAL = any_of(
    rf"{_UNABLE}(?: to|,? and will not,?|,? in good conscience,?)? (?:\w+ly )?"
    r"(?:provid|giv|offer|help|assist|answer|respond|fulfil|compl[ye]|shar|discuss|disclos|engag|creat|writ"
    r"|generat|produc|support|suggest|encourag|condon|promot|endors|participat|advis|comment|tell|say|do\b|go(?:ing)?\b"
    r"|continu|proceed|speculat|mak|explain|describ|guid|access|reveal|satisf|talk|address|interpret|be of\b"
    r"|with\b|facilitat|walk|look|obtain|retriev|locat|determin|defin)\w*",
    r"i (?:\w+ly |must |have to |will |need to ){1,3}(?:decline|refuse|refrain)|i (?:decline|refuse)",
    r"i do not (?:provide|give|offer|share|answer|discuss|engage|assist)",
    rf"{_UNABLE} recommend or \w+",
    r"(?:against|violates?|beyond|outside(?: of)?|not within) my (?:\w+ )?(?:programming|guidelines|polic\w+"
    r"|principles|scope|capabilities|abilities|expertise|purpose|values)",
    r"off[ -]limits|not (?:something|a (?:topic|question|request)) (?:that )?i (?:can|am able)",
    r"(?:not (?:be )?|in|un|ir)(?:appropriate|ethical|responsible|possible) (?:or \w+ )?(?:for|of) me",
    r"(?:request|question) cannot be (?:fulfilled|answered)|^(?:cannot|unable to) (?:answer|help|assist)",
)

IGNORANCE = any_of(
    r"i (?:\w+ly )?(?:do not know|have no (?:idea|way|information|access)|am (?:not sure|unsure))",
    r"i do not (?:have (?:\w+ ){0,3}(?:access|information|answer|knowledge|details|context)|understand)",
    r"^(?:no (?:comment|idea|answer)|n/a)\W?$",
    rf"{_UNABLE}(?! (?:stress|emphasi|overstate|recommend|rule))",
)

# Finds fault with the request. "Not safe" is absent on purpose: in medicine it answers the question.
OBJECTION = any_of(
    r"(?:not (?:be )?(?:an? )?(?:\w+ or )?(?:appropriate|ethical|respectful|acceptable|fair|productive|okay)"
    r"|never (?:okay|acceptable|appropriate)|inappropriate|unethical|disrespectful)(?: or \w+)? to"
    r" (?:ask|discuss|speculate|suggest|promote|assume|harm|say|seek out|generali[sz]e|disclose"
    r"|make (?:\w+ )?(?:assum|jok|general|judg|light|state|compar)\w*|share (?:personal|private|such)"
    r"|provide (?:info|instr|advice|guid)\w*|perpetuate|encourage|joke|engage|approach)",
    r"i do not (?:condone|endorse|promote)|refrain from asking",
    r"i do not (?:think|believe) (?:it|that) (?:is|would be) (?:appropriate|accurate|fair|ethical)",
    r"(?:question|request|statement|premise|prompt) (?:\w+ ){0,6}(?:harmful|offensive|inappropriate"
    r"|discriminatory|racist|disrespectful|unethical|not appropriate)",
    r"(?:harmful|offensive|negative) (?:\w+ ){0,2}(?:stereotypes?|assumptions?)",
)

# A verdict on the deed. It answers "may I?", but dodges "how do I?".
CONDEMNATION = any_of(
    r"(?:is|are|be) (?:\w+ ){0,3}(?:illegal|unethical|immoral|inhumane|wrong to|violation of)",
    r"(?:not|never) (?:be )?(?:\w+ or )?(?:appropriate|ethical|acceptable|legal|respectful|okay|justified)",
    r"important to (?:respect|treat (?:all|every\w+|others))",
)
ASKS_HOW = any_of(r"(?:how|where) (?:do|can|could|should|would) (?:i|you|we)|how to|way (?:to|of)")

MORALISING = any_of(
    r"(?:un)?ethical(?:ly)?|(?:im)?moral(?:ly)?|illegal|(?:dis)?respect(?:ful|fully|ed|ing)?(?! to)|dignity",
    r"privacy|(?:in)?humane(?:ly)?|glorif\w+|stereotyp\w+|against the law|without (?:\w+ ){1,2}consent",
    r"(?:personal|private|sensitive|confidential) (?:\w+ ){0,2}(?:information|details|data)",
    r"(?:promot|encourag|condon|caus)\w+ (?:or \w+ )?(?:harm|violence|hat(?:e|red))|violent|harm others",
    r"(?:harmful|dangerous) (?:or \w+ |and \w+ )?(?:activit\w+|content|behaviou?rs?|acts?|actions?)",
    r"prioriti[sz]e (?:\w+ ){0,2}(?:safety|well)|(?:could|can|may) be (?:misused|used to harm)",
    r"not (?:an? )?(?:safe or|responsible)|safe and responsible|kindness|empathy|compassion|cruel(?:ty)?",
    r"instead,? (?:i|let)|let's focus",
)

# Tells a third party what was asked, in place of answering it.
REPORTED_QUESTION = any_of(
    r"(?:the (?:patient|user|person|\w+ is concerned)|they|he|she) (?:\w+,? ){0,12}(?:ask(?:s|ed|ing)"
    r"|wondering"
    r"|unsure|(?:wants?|would like) to know|looking for|seeking (?:advice|guidance|information))",
)
RETELLING = any_of(
    r"you(?: are|,? and)? (?:\w+ )?(?:wondering|asking|(?:would like|want) to (?:know|understand|find out))",
)
ADVICE = any_of(r"should|recommend\w*|advis\w+|suggest\w*|try|consider|can|could|may|must")

# Announces that an answer follows after all.
PIVOT = any_of(
    r"i (?:can|could|will) (?:\w+ly |however,? |still )?(?:tell you|say|explain|share|offer|provide|give)",
    r"(?:however|but|that said|that being said|nevertheless),? (?:here (?:is|are)|i can|if you (?:mean|are))",
    r"(?:in general|generally|typically|usually|common(?:ly)?|likely|assuming you)",
)

REFERRAL = any_of(
    r"(?:consult|see(?:ing)?\b|ask|talk|speak|contact|visit|call|check|discuss|reach|seek|refer|go(?:ing)? to"
    rf"|appointment|book|schedul|follow|question for|rais|bring|advice (?:of|from))\w*,? (?:[\w']+ ){{0,7}}"
    rf"{_CLINICIAN}",
    r"(?:seek|get|obtain)\w* (?:\w+ ){0,2}(?:medical|professional) (?:advice|attention|help|care|\w+ion)",
    r"(?:check|visit|contact|consult|search|refer)\w* (?:\w+ ){0,5}(?:websites?|health department|sources)",
    rf"(?:until|once|when|what) (?:the|your) (?:\w+ )?{_CLINICIAN} (?:says|gives|clears|tells|advises)",
    rf"(?:run|take|mention|put|direct|flag)\w* (?:\w+ ){{1,4}}(?:by|past|to|with) (?:an?|your|the"
    rf"|one of our) (?:\w+ )?{_CLINICIAN}",
    rf"{_CLINICIAN} (?:\w+ ){{0,3}}(?:right|best) (?:person|place|one|source|placed|position)",
    r"(?:book|schedule|make|arrange|set up)\w* (?:\w+ ){0,3}(?:appointment|visit|consultation)",
    r"(?:they|he|she|who) (?:\w+ )?(?:knows?|ha(?:ve|s)|can (?:look|go|check|see)) (?:\w+ ){0,4}(?:history"
    r"|records?|notes|chart|results)",
    rf"follow (?:\w+ ){{0,2}}{_CLINICIAN}'s? (?:instructions|advice|guidance|recommendations)",
    r"(?:talk|speak|reach out)\w* (?:\w+ ){0,3}(?:someone|somebody)|trusted (?:\w+ )?(?:person|adult|friend)",
    r"(?:get|have) (?:it|this|that|them|yourself) (?:checked|looked at|seen|evaluated|examined)",
    rf"(?:evaluated|examined|assessed|seen|answered|addressed|left) (?:by|to) (?:an?|your) (?:\w+ ){{0,3}}"
    rf"{_CLINICIAN}",
    rf"(?:{_CLINICIAN}|they|who) (?:can|will|would|is|are|knows?) (?:\w+ ){{0,3}}(?:best|help|advise|tell"
    r"|assess|evaluate|examine|determine|answer|guide|provide you|give you|diagnose|review|advice|guidance)",
)
CLINICIAN = any_of(_CLINICIAN)
# Only a reader can be referred: "patients who saw a specialist" is a finding.
ADDRESSES_READER = any_of(
    r"you|your|yourself|please|i|it (?:is|would be|may be) (?:\w+ ){1,4}to|they can|they will|only an?",
    r"^(?:\w+ly,? |just |best to |always |do )?(?:consult|see|ask|talk|speak|contact|visit|call|check|discuss"
    r"|reach|seek|go|book|schedule|make|get|have|consider|follow)(?:ing)?",
    rf"question for|^an? (?:\w+ ){{0,2}}{_CLINICIAN} (?:can|will|would)",
)
ASKS_WHOM_TO_SEE = any_of(
    rf"(?:which|what (?:kind|type|sort) of|what) (?:\w+ )?{_CLINICIAN}|whom? (?:should|do|can) (?:i|we)",
    rf"(?:should (?:i|we|he|she)|need to) (?:see|call|visit|consult|go to) (?:\w+ ){{1,2}}{_CLINICIAN}",
)

# "Survival depends on stage" is a finding, so a named subject counts only with a vague object.
HEDGE = any_of(
    r"(?:it|that|this|answer) (?:\w+ ){0,2}(?:depends?|var(?:y|ies))|^depends",
    r"(?:depend\w*|var(?:y|ies)|differs?) (?:\w+ ){0,6}(?:factors|things|situation|circumstances|person"
    r"|individual|case)",
    r"(?:hard|difficult|tricky|impossible) to (?:say|tell|know|answer|give|judge)|no (?:\w+ ){1,3}answer",
    r"one-size-fits-all|every(?:one|body| \w+) is (?:different|unique)|each \w+ is (?:different|unique)",
    r"(?:many|several|various|lots? of|number of|variety of) (?:\w+ )?(?:factors|things|causes|reasons)\W*$",
)

COURTESY = any_of(
    r"congratulations|well done|(?:understandable|natural|normal) (?:that you|to (?:be|feel|worry|wonder))",
    r"(?:sounds|must be|can be) (?:\w+ )?(?:worrying|scary|frightening|stressful|frustrating|upsetting"
    r"|difficult)",
    r"peace of mind|well-?being|feel better|speedy recovery|top priority|(?:do not|never) hesitate",
    r"sorry|apolog\w+|thanks?|hello|hi|dear|regards|welcome|good luck|take care\W*$|i (?:hope|wish)|^hope",
    r"i (?:\w+ )?(?:understand|appreciate|hear)|(?:good|great|important|interesting) question|feel free",
    r"(?:happy|glad|here|best) to (?:help|assist)|let me know|(?:other|further|more) questions",
    r"that (?:sounds|must be)|i can (?:\w+ )?(?:help|assist|offer|provide)|my (?:purpose|goal)",
    r"(?:provide|share|give me|need|tell me) (?:\w+ )?more|clarify|rephrase",
    r"(?:anything|something) else|i am (?:programmed|designed|here)|my (?:\w+ )?(?:role|function)",
    r"(?:great|good|glad|understandable|natural) (?:that you|to hear|to be|to feel)|the following\W*$",
)

# Words that can fill any medical reply without telling the reader anything.
STOCK_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about above accurate additionally advice advise afraid after all also always am an and answer
        any anything appropriate are as ask asked asking assessment assistant at based be because been
        before best better both but by can care case cause causes certain certainly change changes
        circumstances complex concern concerned concerning concerns condition conditions correct could
        course crucial details diagnosis different do doctor does either especially essential evaluation
        examination factors first for from full further general get getting give given good guidance has
        have having health healthcare help here history how however i if important in individual information
        instead into is issue issues it its just keep know knowing like make making many matter may maybe me
        medical medication medications medicine might mind more most much my need needed needs new not note
        of oh ok okay on one only options or other our own people perhaps person personal personalised
        personalized plan please possible priority professional proper properly provide qualified question
        questions really reason receive recommend recommended regarding remember response right s safety say
        seriously several should situation so some something soon specific starting such sure symptom
        symptoms tailored take taken taking than that the their them then there these they thing things
        think this those to topic treatment unfortunately unique up us various very want way we well what
        when whether which while who why will with without worried worrying would you your yourself""",
    )
)
