import re
import socket

import pytest
import tiny

from preceptor.curate import steps
from preceptor.curate.scrub import scrubbed


def overeager(texts):
    """A name model at its worst: every capitalised word is a person."""
    return [[found.span() for found in re.finditer(r"\b[A-Z][a-z]+", text)] for text in texts]


def blind(texts):
    return [[] for _ in texts]


def scrub(text, model=blind):
    return scrubbed([text], model)[0][0]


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
        "She has Crohn's, Hodgkin lymphoma, a Foley catheter and a positive Murphy sign.",
        "Use Tylenol, Atorvastatin or Zelvora 20 mg. See NCT01234567, PMID 29768149, C5 6mm, 2 mm ST rise.",
    ],
)
def test_medicine_is_left_alone_even_by_an_overeager_model(text):
    def wrong_about_medicine(texts):
        return [
            [span for span in spans if span[0] and "See" not in each[slice(*span)]]
            for each, spans in zip(texts, overeager(texts), strict=True)
        ]

    assert scrub(text, wrong_about_medicine) == text


@pytest.mark.parametrize("model", [blind, overeager])
def test_only_the_patient_called_parkinson_is_replaced(model):
    text = "Mr Parkinson has Parkinson disease; Creutzfeldt-Jakob disease was excluded"
    assert scrub(text, model) == text.replace("Parkinson", "[NAME]", 1)


def test_a_name_found_in_one_turn_goes_from_all():
    texts, counts = scrubbed(["I am Mr Adeyemi.", "Hello Adeyemi, take 5 mg."], blind)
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
    assert curate(tmp_path / "note.txt", "--scrub")["kept"][0]["text"] == "Write to [EMAIL]"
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
