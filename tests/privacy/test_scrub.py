import re
import socket
from dataclasses import dataclass

import pytest
import tiny
import transformers

from preceptor.curate import steps
from preceptor.privacy.entities import Entity, NameModel, kinds_of
from preceptor.privacy.scrub import scrubbed


@dataclass
class Tagger:
    """Stands in for a model, and tags whatever a pattern finds."""

    pattern: str
    kind: str = "NAME"
    is_specialised: bool = False

    def __call__(self, texts):
        return [
            [Entity(*found.span(), self.kind, 0.8) for found in re.finditer(self.pattern, text)]
            for text in texts
        ]


# A name model at its worst, for which every capitalised word is a person, and one that finds nothing.
overeager, blind = Tagger(r"\b[A-Z][a-z]+"), Tagger("(?!)")


def scrub(text, model=blind):
    return next(scrubbed([[text]], model))[0][0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Seen on 12/03/2024, 3 March 2024, Mar 4th and 2024-03-05.",
            "Seen on [DATE], [DATE], [DATE] and [DATE].",
        ),
        ("Call (202) 555-0143, 07700 900123 or +44 20 7946 0958.", "Call [PHONE], [PHONE] or [PHONE]."),
        (
            "MRN: A-48213, NHS no. 943 476 5919, SSN 078-05-1120.",
            "MRN: [RECORD], NHS no. [RECORD], SSN [RECORD].",
        ),
        ("She lives at 14 Larch Close, Elmby, EX4 9ZZ now.", "She lives at [ADDRESS] now."),
        ("At 220 N. Alder St., Apt 4, Marlow, OH 43210.", "At [ADDRESS]."),
        (
            "Dr J. van der Berg saw Mrs O'Neil-Ray. O'Neil-Ray is well.",
            "Dr [NAME] saw Mrs [NAME]. [NAME] is well.",
        ),
        ("Patient: OKAFOR, Ada DOB: 1/2/1950", "Patient: [NAME] DOB: [DATE]"),
        ("Seen at Larkfield Hospital, aged 94, in March.", "Seen at [PLACE], aged [AGE], in [DATE]."),
        ("A 101-year-old was admitted to St. Brendan's.", "A [AGE]-year-old was admitted to [PLACE]."),
        (
            "See www.example.org/u/12 from 192.0.2.7, serial KX-2210.",
            "See [URL] from [RECORD], serial [RECORD].",
        ),
        ("His wife Noor rang. Signed, Kim Lo, RN", "His wife [NAME] rang. Signed, [NAME], RN"),
    ],
)
def test_identifiers_with_a_form_or_a_cue_need_no_model(text, expected):
    assert scrub(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Give Lasix 40 for 14 days, then 250-500-1000 mg, 5/10/20 mg or 1-0-1.",
        "BP 120/80, pain 7/10, cough for 3/7, on 1/2 tablet, GCS 15/15, 1:1000, 1/2000.",
        "Count 150 250 3500 cells, 1200000 units, 10⁹/L, -2.7, +1.5, 5 may cause harm.",
        "Reduce the dose by 1/4. Sample positive 3 days ago. Aged 89, sats 94%, 101F, she is 92 kg.",
        "She has Crohn's, Hodgkin lymphoma, a Foley catheter and a positive Murphy sign.",
        "Use Tylenol, Atorvastatin or Zelvora 20 mg. See NCT01234567, PMID 29768149, C5 6mm, 2 mm ST rise.",
    ],
)
def test_medicine_is_left_alone_even_by_an_overeager_model(text):
    assert scrub(text, overeager) == text


@pytest.mark.parametrize("kind", ["PLACE", "ORGANISATION"])
def test_a_place_goes_but_not_a_state_a_department_or_an_eponym(kind):
    model = Tagger(r"(?<!^)\b[A-Z]\w+", kind)
    kept = "and Lyme disease, the Ottawa ankle rules and travel to Nigeria. Seen at Cardiology, in Ohio."
    assert scrub(f"He lives in Old Dunwich {kept}", model) == f"He lives in [PLACE] {kept}"


def test_the_organisation_that_a_person_is_of_goes_but_not_their_department():
    people, others = Tagger("Okafor|Shah"), Tagger("Leeds|Cardiology|Framingham", "ORGANISATION")

    def model(texts):
        return [
            sorted(a + b, key=lambda each: each.start)
            for a, b in zip(people(texts), others(texts), strict=True)
        ]

    model.is_specialised = False
    assert (
        scrub("Mr Okafor of Leeds saw Dr Shah from Cardiology about the risk from Framingham.", model)
        == "Mr [NAME] of [PLACE] saw Dr [NAME] from Cardiology about the risk from Framingham."
    )


@pytest.mark.parametrize(
    ("labels", "kinds"),
    [
        (
            "O B-PATIENT L-STAFF U-HOSP I-PATORG B-ID B-AGE B-OTHERPHI",
            "- NAME NAME PLACE PLACE RECORD AGE RECORD",
        ),
        ("HCW O phone_number DATE_OF_BIRTH patient_id", "NAME - PHONE DATE RECORD"),
        ("LABEL_0 LABEL_1", "- RECORD"),
        ("O PHI", "- RECORD"),
    ],
)
def test_any_label_of_a_de_identification_model_is_an_identifier(labels, kinds):
    assert kinds_of(labels.split()) == ([None if each == "-" else each for each in kinds.split()], True)


def test_such_a_model_reads_everything_and_only_safe_harbor_overrules_it(encoders, tmp_path):
    assert scrub("he is 45, she 93.", Tagger(r"\d+", "AGE", True)) == "he is 45, she [AGE]."
    network = transformers.AutoModelForTokenClassification.from_pretrained(encoders["names"])
    network.config.id2label = dict(enumerate(["O", "B-KRANKER", "I-KRANKER"]))
    network.classifier.bias.data[1] = 50
    network.save_pretrained(tmp_path)
    tiny.tokenizer(None).save_pretrained(tmp_path)
    assert scrub("Has fever, 12/03/2024", NameModel(str(tmp_path))) == "[RECORD], [DATE]"


@pytest.mark.parametrize("model", [blind, overeager])
def test_only_the_patient_called_parkinson_is_replaced(model):
    text = "Mr Parkinson has Parkinson disease; Creutzfeldt-Jakob disease was excluded"
    assert scrub(text, model) == text.replace("Parkinson", "[NAME]", 1)


def test_a_job_title_is_no_name():
    assert (
        scrub("Ask the Nurse Practitioner or Nurse Baker.") == "Ask the Nurse Practitioner or Nurse [NAME]."
    )


def test_a_name_found_in_one_turn_goes_from_all():
    records = [["I am Mr Adeyemi.", "Hello Adeyemi, take 5 mg."], [], ["Adeyemi is another record's."]]
    (texts, counts), empty, other = scrubbed(records, blind)
    assert (empty, other) == (([], {}), (records[2], {}))
    assert (texts, counts) == (["I am Mr [NAME].", "Hello [NAME], take 5 mg."], {"NAME": 2})


@pytest.mark.parametrize("unit", ["a", "A", "1 ", "Aa, ", "Aa ", "1-", "a.", "MRN 1", " ", "Mr "])
def test_a_long_run_of_one_thing_does_not_stall_the_patterns(unit):
    assert scrub("jo@example.org " + unit * (30_000 // len(unit))).startswith("[EMAIL] ")


def test_an_address_is_scrubbed_without_a_connection(curate, tmp_path, monkeypatch):
    attempts, connect = [], socket.socket.connect

    def refusing(self, address):
        if self.family == socket.AF_UNIX:
            return connect(self, address)
        attempts.append(address)
        raise OSError

    monkeypatch.setattr(socket.socket, "connect", refusing)
    (tmp_path / "note.txt").write_text("Write to jo@example.org")
    names = tiny.save_encoder(tmp_path / "names", "names", bias=[50.0, 0.0, 0.0])
    assert (
        curate(tmp_path / "note.txt", "--scrub", "--name-model", names)["kept"][0]["text"]
        == "Write to [EMAIL]"
    )
    assert attempts == []


def test_nothing_unscrubbed_is_ever_in_the_folder(curate, encoders, tmp_path, monkeypatch):
    folder = tmp_path / "Okonjo"
    folder.mkdir()
    note = "Mrs Okonjo, MRN 7731904, rang from 07700 900123."
    for name in ("Okonjo.txt", "Okonjo copy.txt", "Okonjo.pdf", "Okonjo.png"):
        (folder / name).write_text(note)
    rows = [
        {"id": "7731904", "mrn": "7731904", "name": "okonjo", "question": note, "answer": each}
        for each in ("Rest.", "")
    ]
    with tiny.write_jsonl(folder / "rows.jsonl", rows).open("a") as stream:
        stream.write('{"name": "okonjo", "question')

    def leaks():
        files = [file for file in (tmp_path / "corpus").rglob("*") if file.is_file()]
        return [
            file
            for file in files
            if re.search(rb"(?i)okonjo|7731904|900123", bytes(file.relative_to(tmp_path)) + file.read_bytes())
        ]

    arguments = (folder, "--scrub", "--name-model", encoders["names"], "--group", "mrn")
    with monkeypatch.context() as patched:
        patched.setattr(steps.Write, "run", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        curate(*arguments, code=130)
        assert list((tmp_path / "corpus/unfinished").glob("staged*")) and leaks() == []
    found = curate(*arguments)
    assert (found["rows"], len(found["dropped"]), leaks()) == (2, 5, [])
