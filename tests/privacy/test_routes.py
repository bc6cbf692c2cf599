"""Whatever the recipe, no stage is given an identifier under `scrub`, and none learns from the test."""

import json
import re
from unittest.mock import patch

import tiny
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import preceptor
from preceptor.core.files import read_jsonl
from preceptor.model.render import Renderer

PLANTED = re.compile(rb"(?i)okonjo|7731\d{3}|900123|12 March 2024")
# Each has a place for a source of data.
STAGES = [
    {"pretrain": {"max_steps": 1, "max_length": 256, "validation": 0}},
    {"pretrain": {"max_steps": 1, "max_length": 256, "data": "train", "general": "NOTES"}},
    {"pretrain": {"max_steps": 1, "max_length": 256, "data": "NOTES"}},
    {"curate": {"workers": 1}},
    {"curate": {"workers": 1, "data": ["NOTES", "MORE"]}},
    {"sft": {"max_steps": 1}},
    {"sft": {"max_steps": 1, "data": "SHEET"}},
    {"sft": {"max_steps": 1, "data": ["train", "MORE"]}},
    {"pairs": {"max_new_tokens": 2, "data": "MORE"}},
]
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath"]


def write_data(folder, patients):
    """Every text of a patient holds that patient's word, which scrubbing leaves."""

    def text(patient, kind):
        return f"a {kind} on {WORDS[patient]}x, seen 12 March 2024 by Mrs Okonjo, MRN 7731{patient:03}"

    def rows(kind):
        own = [
            {"mrn": f"7731{n:03}", "prompt": text(n, kind), "answer": "ring 07700 900123"} for n in patients
        ]
        return [{**row, "id": f"7731{n + 500}"} for n, row in enumerate(own)]

    notes = [{"MRN": f"7731 {n:03}", "text": text(n, "note")} for n in patients]
    # With no patient id, these are known only by quoting the sheet.
    notes += [{"text": f"copied: {text(n, 'message')}. ring 07700 900123"} for n in patients]
    files = {"SHEET": rows("message"), "MORE": rows("letter"), "NOTES": notes}
    return {name: tiny.write_jsonl(folder / f"Okonjo {name}.jsonl", own) for name, own in files.items()}


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(STAGES), min_size=1, max_size=3), st.booleans(), st.booleans(), st.integers(0, 9)
)
@example(STAGES, True, True, 0)
@example(STAGES, False, False, 1)
def test_no_identifier_and_no_test_patient_reaches_a_stage(
    base, tmp_path_factory, stages, scrub, has_parent, seed
):
    folder, read = tmp_path_factory.mktemp("routes"), []
    files, model, encode = write_data(folder, range(8)), base, Renderer._as_text
    names = tiny.save_encoder(folder / "names", "names", bias=[50.0, 0.0, 0.0])
    if has_parent:
        earlier = write_data(tmp_path_factory.mktemp("earlier"), range(4))["MORE"]
        model = preceptor.sft(
            earlier, base, folder / "parent", preceptor.TrainSettings(max_steps=1, validation=0)
        )["run"]
    top = {
        "data": "SHEET",
        "seed": seed,
        "scrub": scrub,
        "name_model": str(names),
        "split": {"train": "rest", "test": 2},
    }
    text = json.dumps({**top, "stages": stages})
    (folder / "recipe.yaml").write_text(re.sub("SHEET|MORE|NOTES", lambda name: str(files[name[0]]), text))

    with patch.object(Renderer, "_as_text", lambda self, text: read.append(text) or encode(self, text)):
        preceptor.run_recipe(folder / "recipe.yaml", folder / "run", model=model)

    tested = [
        re.search(r"\w+x", row["messages"][0]["content"])[0]
        for row in read_jsonl(folder / "run/data/test.jsonl")
    ]
    outputs = [file for file in (folder / "run").rglob("*") if file.is_file()]
    by_stages = [
        file.read_text()
        for file in outputs
        if file.suffix == ".jsonl" and file.parts[len(folder.parts) + 1] not in ("data", "scrubbed")
    ]
    given_to_stages = " ".join(read + by_stages)
    assert len(tested) == 2 and re.search(r"on \w+x", given_to_stages)
    assert not [word for word in tested if word in given_to_stages]
    assert not (has_parent and set(tested) & {f"{word}x" for word in WORDS[:4]})
    if scrub:
        assert not PLANTED.search(given_to_stages.encode())
        texts = [file for file in outputs if file.suffix != ".safetensors"]
        leaks = [
            (
                file,
                PLANTED.search(
                    re.sub(rb"[0-9a-f]{12,}|\.\d+|base64,[^\"]*", b"", bytes(file) + file.read_bytes())
                ),
            )
            for file in texts
        ]
        assert not [each for each in leaks if each[1]]
