"""Words that look like people's names and are medicine: eponyms, drugs, and the contexts that mark them."""

import re

from preceptor.core.lexicon import word_set

EPONYMS = word_set(
    """addison alzheimer apgar asperger babinski baker barrett bartholin behcet behçet bell bowen braden
    brugada burkitt caesarean charcot colles coombs creutzfeldt crohn cushing danlos doppler down duchenne
    dupuytren ehlers epley epstein barr fontan foley glasgow gleason graves guillain barré barre hartmann
    hashimoto heimlich hickman hirschsprung hodgkin holter huntington jakob kaposi kawasaki lou gehrig pugh
    kegel klinefelter korsakoff lewy lyme marfan meniere ménière mohs nissen paget pap parkinson raynaud
    ringer romberg sjogren sjögren tourette trendelenburg valsalva wernicke whipple willebrand wilms wolff
    zimmer"""
)
BRANDS = word_set(
    """abilify adderall advair advil aleve ambien aricept ativan augmentin bactrim benadryl botox calpol
    celebrex celexa cialis cipro claritin clexane colace concerta coreg coumadin cozaar creon crestor cymbalta
    decadron depakote dilantin dilaudid dupixent effexor eliquis enbrel entresto epipen farxiga flagyl flomax
    flonase forxiga fosamax gaviscon glucophage haldol herceptin humalog humira imitrex imodium januvia
    jardiance keflex keppra keytruda klonopin lamictal lantus lasix levemir lexapro lipitor lopressor lovenox
    lyrica madopar mirena miralax motrin mounjaro movicol narcan neurontin nexium norco norvasc novolog
    novorapid nurofen oramorph ozempic paxil paxlovid pepcid percocet plaquenil plavix pradaxa prilosec prolia
    protonix prozac reglan remicade ritalin rocephin senna seretide seroquel sinemet singulair spiriva
    suboxone symbicort synthroid tamiflu tazocin tegretol toradol trulicity tylenol valium ventolin viagra
    vicodin voltaren wegovy wellbutrin xanax xarelto zantac zocor zofran zoloft zosyn zyrtec"""
)
# The stems that generic names are built on.
DRUG_ENDING = re.compile(
    r"(?:\w{2}(?:mab|tinib|ciclib|parib)|cillin|mycin|micin|cycline|floxacin|azole|olol|sartan|statin"
    r"|dipine|semide|thiazide"
    r"|\w{3}pril|azepam|azolam|oxetine|triptan|tidine|gliptin|gliflozin|glutide|formin|parin|xaban|farin"
    r"|codone|morphine"
    r"|profen|fenac|caine|isone|olone|asone|\w{3}vir|platin|taxel|rubicin|dopa|apine|idone|pramine|tyline"
    r"|barbital|trexate"
    r"|oxine|terol|setron|dronate|amol|ophen|adol|anyl|pentin|aspirin|insulin|digoxin|amine)$"
)
# After a name, these show that it is a disease, a sign or a device.
EPONYM_CONTEXT = re.compile(
    r"(?:[-–][A-Z][\w'’]+){0,3}(?:['’]s?)?(?: and (?-i:[A-Z])\w+)? (?:(?:[a-z-]+(?:al|ic|ary|ive)|cleft) )?"
    r"(?:diseases?|syndromes?|disorder|palsy|phenomenon|signs?(?! (?:the|a|in|off|up)\b)|reflex|triad"
    r"|lymphoma|sarcoma|tumou?r|ulcer"
    r"|cyst|fracture|contracture|o?esophagus|thyroiditis|encephalopathy|dementia|chorea|ataxia|dystrophy"
    r"|neuroma|diverticulum|virus"
    r"|bod(?:y|ies)|cells?|nodes?|nodules?|spots|score|scale|criteria|classification|grade|stage|index"
    r"|test|man(?:oeuvre|euver)|position"
    r"|procedure|operation|repair|fundoplication|catheter|tube|line|drain|monitor|frame|stain|smear"
    r"|solution|anomaly|malformation"
    r"|\w+(?:otomy|ectomy|plasty|a?emia|itis|osis)|(?:muscular )?dystrophy|technique|reaction|triangle"
    r"|thickness|lamp|lift"
    r"|tear|lesion|purpura|an(?:a)?emia|angina|aphasia|arteritis|tenosynovitis|respirations?|breathing"
    r"|pouch|type|murmur|law|method|point|paresis|paralysis|ring|examination|inventory|questionnaire|incision|shunt|blade|forceps|needle)s?\b",
    re.I,
)
AFTER_TWO_NAMES = re.compile(
    r"(?i) (?:disease|syndrome|virus|criteria|classification|scale|index|lymphoma)\b"
)
# Only these follow a patient's own name so seldom that they outweigh having seen it with a title.
DISEASE_CONTEXT = re.compile(
    r"['’]s? (?:disease|syndrome|palsy|phenomenon|sign|triad|criteria|man(?:oeuvre|euver))\b"
)
ANATOMY_BEFORE = re.compile(
    r"(?i)\b(?:pouch|circle|loop|sphincter|ampulla|ligament|bundle|islets|tetralogy|foramen|angle|duct"
    r"|crypts) of $"
)
DOSE_AFTER = re.compile(
    r" (?:[A-Z]{2} )?\d+(?:[./]\d+)?(?: ?(?:mg|mcg|[µμ]g|g|ml|units?|iu|%|puffs?|tab\w*|po|iv|od|bd|bid"
    r"|tds|tid|qds|qid|prn|daily|nocte)\b|%)",
    re.I,
)
DRUG_CUE = re.compile(
    r"(?i)\b(?:takes|taking|prescribed|started on|allergic to|dose of|mg of|switched to|titrated?) $"
)

# Capitalised at the start of a sentence or in a heading, these need no model to be ruled out.
ORDINARY = word_set(
    """a about after all also although an and any are as ask at attended background be because before both but
    by call called can case cc come conclusion conclusions contact continue could date dear diagnosis did
    discharge discharged do dob does during each email e-mail examination findings follow for from further
    give given had has have he hello her here hi his history home how however i if impression in is it its
    many medication medications methods more most mrn my name nhs no not note of on once one only or other our
    patient patients phone plan please pt re regards results review seen send she should since sincerely so
    some start stop such take tel thank thanks that the their then there these they this those to today
    treatment two until use was we were what when where which while who why with without would write yes you
    your yours monday tuesday wednesday thursday friday saturday sunday january february september october
    november december mr mrs ms miss mx dr prof doctor nurse md rn np gp age sex male female address team
    clinic ward hospital unknown none"""
)
