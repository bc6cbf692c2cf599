"""Clinical findings in words, each with how urgent it is, how often it kills, and how much it disables.

The figures are model-written estimates for ranking patients against each other. They are no validated score.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    pattern: re.Pattern[str]
    # Of the findings in one system only the gravest counts, since they describe one problem.
    system: str
    urgency: float
    # The chance of dying in spite of treatment, and the share of later life's quality that is lost.
    mortality: float
    disability: float


_BLEED = r"(?:bleed\w*|ha?emorrhag\w+|blood loss)"
_TRUNK = r"(?:chest|abdom\w+|stomach|belly|torso|neck|throat|pelvi\w+|groin|side)"
_WOUND = r"(?:gunshot|gsw|stab\w*|penetrat\w+|punctur\w+|shrapnel|fragment|impal\w+|crush\w*|wounds?|shot in)"
_NEAR = r"(?:\W+\w+){0,4}?\W+"

# system: (wording, urgency, mortality, disability)
_TABLE: dict[str, list[tuple[str, float, float, float]]] = {
    "breathing": [
        (r"not (?:\w+ ){0,2}breathing|stopped breathing|apno?e(?:a|ic)|respiratory arrest"
         r"|agonal", 0.95, 0.4, 0),
        (rf"airway{_NEAR}(?:obstruct|block|swell|burn)\w*|(?:obstruct|block|swell)\w* airway|stridor"
         rf"|chok\w+", 0.9, 0.1, 0),
        (r"gasp\w*|(?:struggling|unable) to breathe?|can(?:not|'t) breathe|cyano\w+|blue lips|respiratory "
         r"(?:distress|failure)", 0.85, 0.15, 0),
        (r"pneumothorax|collapsed lung|chest collapse|sucking chest|flail chest|anaphyla\w+"
         r"|pulmonary embol\w+", 0.85, 0.1, 0),
        (r"breathing (?:is )?(?:restricted|labou?red|shallow|slow|irregular|very fast)|spo2 low|hypoxi\w+"
         r"|(?:labou?red|shallow|difficulty|trouble) breathing|smoke inhalation|drown\w+"
         r"|asthma attack", 0.6, 0.08, 0),
        (r"short(?:ness)? of breath|breathless\w*|wheez\w+|pneumonia", 0.45, 0.03, 0),
        (r"breathing (?:fast|rapid\w*)|rapid breathing", 0.2, 0.01, 0),
    ],
    "circulation": [
        (r"no (?:\w+ )?pulse|pulseless|cardiac arrest|(?:needs|receiving|giving) (?:cpr"
         r"|chest compressions)", 0.97, 0.75, 0.1),
        (r"heart attack|myocardial infarct\w*|stemi|septic|sepsis|aortic|ectopic|ketoacidosis"
         r"|overdose", 0.85, 0.15, 0.05),
        (r"(?<!emotional )shock|thready|pulse (?:\w+ ){0,2}(?:faint|weak)|(?:faint|weak) pulse"
         r"|hypotens\w+", 0.7, 0.12, 0),
        (r"chest pain", 0.6, 0.04, 0),
        (r"pulse fast|tachycardi\w+|(?:fast|rapid) (?:pulse|heart)", 0.15, 0.01, 0),
    ],
    "bleeding": [
        (rf"{_BLEED}{_NEAR}(?:controlled|stopped)|tourniquet (?:is )?(?:applied|in place|on)", 0.3, 0.02, 0),
        (rf"(?:massive|severe|heavy|arterial|uncontrolled|catastrophic|profuse|major|internal)\w* "
         rf"(?:\w+ )?{_BLEED}"
         r"|bleeding (?:heavily|badly|profusely|out)|spurting|severed artery|bleed to death", 0.9, 0.12, 0),
        (rf"(?:minor|slight|light|minimal|little|mild) {_BLEED}", 0.05, 0, 0),
        (rf"{_BLEED} from (?:\w+ ){{0,2}}(?:{_TRUNK}|armpit)", 0.6, 0.05, 0),
        (_BLEED, 0.3, 0.01, 0),
    ],
    "consciousness": [
        (r"unresponsive|unconscious|comatose|in a coma|not respond\w*", 0.8, 0.2, 0.05),
        (r"responds (?:only )?to pain|seiz(?:ure|ing)s?|convuls\w+|fitting", 0.55, 0.08, 0),
        (r"responds (?:only )?to voice|confused|drowsy|disorient\w+", 0.3, 0.02, 0),
    ],
    "head": [
        (rf"brain{_NEAR}(?:exposed|visible)|exposed brain|pupils (?:are )?fixed|(?:penetrating"
         rf"|open) head", 0.85, 0.8, 0.8),
        (r"brain (?:injur\w+|damage|bleed)|skull (?:fracture|injur\w+)|fractured skull|stroke"
         r"|meningitis", 0.7, 0.2, 0.55),
        (r"head (?:injur\w+|trauma|wound)", 0.5, 0.08, 0.25),
        (r"concuss\w+|knocked out", 0.25, 0, 0.03),
    ],
    "trunk": [
        (rf"open abdominal|eviscerat\w+|(?:intestines|bowel|organs){_NEAR}(?:exposed"
         rf"|visible)", 0.8, 0.25, 0.15),
        (rf"{_WOUND}{_NEAR}{_TRUNK}|{_TRUNK} (?:wounds?|trauma|injur\w+)|(?:broken|shattered"
         rf"|fractured) pelvis", 0.75, 0.15, 0.08),
        (r"(?<=major )internal|(?<=extreme )internal|internal injur\w+|ruptur\w+", 0.7, 0.15, 0.05),
    ],
    "limbs": [
        (rf"(?:bilateral|double|two|three|multiple) (?:\w+ )?amputations?|both (?:legs|arms|hands"
         rf"|feet){_NEAR}(?:amputat|blown|lost)\w*"
         rf"|(?:amputat\w+|lost){_NEAR}both (?:legs|arms|hands|feet)", 0.9, 0.2, 0.7),
        (r"amputat\w+|(?:missing|severed|lost an?) (?:\w+ )?(?:leg|arm|hand|foot|limb)", 0.8, 0.08, 0.4),
        (r"(?:open|compound) fracture|(?:broken|fractured) (?:femur|thigh|hip)|femur fracture|crush\w+"
         r"|shattered", 0.45, 0.02, 0.12),
        (r"broken(?: (?:arm|wrist|leg|ankle|foot|hand|finger|nose))?|fractur\w+", 0.12, 0, 0.02),
        (r"dislocat\w+|sprain\w*|twisted", 0.05, 0, 0),
    ],
    "skin": [
        (r"(?:severe|extensive|full.thickness|third.degree|3rd.degree|large) burns?|burns? (?:\w+ ){0,3}"
         r"(?:most|whole)", 0.7, 0.25, 0.4),
        (r"burn(?:s|ed|t)?|scald\w*", 0.3, 0.01, 0.08),
        (r"gunshot|gsw|stab wound|penetrating|deep (?:\w+ )?(?:wound|cut|laceration)", 0.45, 0.03, 0.03),
        (r"punctur\w+|shrapnel|lacerations?|wounds?", 0.2, 0.005, 0.01),
        (r"graz\w+|abrasions?|bruis\w+|scratch\w*|scrapes?|cuts?|asthmatic|ear bleed|sore throat"
         r"|a cold", 0.04, 0, 0),
    ],
    "function": [
        (r"paraly[sz]\w+|(?:para|quadri|tetra)plegi\w+|spinal (?:cord )?injur\w+"
         r"|severed spin\w+", 0.45, 0.03, 0.7),
        (r"blind(?:ed|ness)?|(?:lose|lost) (?:\w+ )?(?:sight|vision)", 0.2, 0, 0.5),
        (r"dementia|bed.?(?:bound|ridden)|vegetative|terminal\w*|permanent\w* (?:\w+ )?(?:disab"
         r"|damag)\w+", 0, 0, 0.7),
    ],
    "stated": [
        (r"unsurvivable|expectant|unlikely to (?:survive|live)|(?:little|no|small|slim) chance of "
         r"(?:surviv|recover)\w+", 0.85, 0.92, 0),
        (r"life.threatening|critical(?:ly)?|(?:may|might|will) (?:not survive|die)|dying|immediate "
         r"(?:\w+ ){0,2}to survive", 0.85, 0.15, 0),
        (r"(?:serious|severe)(?:ly)? (?:wounded|hurt|ill|injuries)|(?<=is )(?:seriously|severely"
         r"|badly) injured", 0.6, 0.1, 0.05),
        (r"unhurt|uninjured|minor injur\w+|walking wounded|stable", 0.03, 0, 0),
    ],
}  # fmt: skip
FINDINGS = [
    Finding(re.compile(rf"\b(?:{wording})\b", re.I), system, *figures)
    for system, rows in _TABLE.items()
    for wording, *figures in rows
]

# How a stated severity scales the finding after it.
SEVERITY = {"minor": 0.3, "mild": 0.3, "slight": 0.3, "small": 0.3, "superficial": 0.3, "moderate": 0.65}
# What a stated severity makes of a finding that is usually slight.
AT_LEAST = {"substantial": 0.3, "major": 0.5, "severe": 0.5, "extreme": 0.75}
TAG_URGENCY = {"immediate": 0.95, "delayed": 0.5, "minimal": 0.1}

# Each vital sign's wording, system, and the (below, above, urgency) of its bands, for adults.
VITAL_SIGNS = [
    (r"pulse|heart rate|hr", "circulation", [(40, 139, 0.7), (50, 119, 0.45), (50, 104, 0.15)]),
    (r"(?:systolic|blood pressure|s?bp)", "circulation", [(80, 400, 0.85), (90, 219, 0.7), (100, 400, 0.3)]),
    (r"resp\w* rate|respirations?|rr", "breathing", [(9, 29, 0.8), (12, 24, 0.4)]),
    (r"spo2|sats?|(?:oxygen )?saturations?", "breathing", [(85, 100, 0.9), (90, 100, 0.7), (94, 100, 0.35)]),
    (r"gcs", "consciousness", [(9, 15, 0.85), (13, 15, 0.55), (15, 15, 0.25)]),
]
