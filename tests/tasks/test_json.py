import json
import random

import jsonschema
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from preceptor.core import json_text, schemas
from preceptor.core.files import read_json, read_jsonl
from preceptor.core.replies import Decoding
from preceptor.core.task_spec import TaskSpec
from preceptor.data.load import load_data
from preceptor.data.records import Chat, Dataset, message
from preceptor.data.settings import Purpose
from preceptor.evaluate.examine import score
from preceptor.evaluate.fields import SourceText, leaves, matched
from preceptor.evaluate.settings import ScoreSettings
from preceptor.privacy.keys import own_key
from preceptor.privacy.scrub_records import scrubbed_records

NAMES = st.lists(st.sampled_from(["aspirin", "gout", "asthma", "heparin"]), unique=True)
FOUND = st.fixed_dictionaries({"drugs": NAMES, "diseases": NAMES})
SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(-9, 9), st.sampled_from([2.5, "a", 'say "é"\n', "],"])
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=8,
).map(lambda value: json_text.parse(json.dumps({"root": value})))
BOUNDED = {
    "type": "object",
    "properties": {
        "side": {"enum": ["left", "right"]},
        "grade": {"type": "integer", "minimum": 1, "maximum": 4},
    },
    "required": ["side", "grade"],
    "additionalProperties": False,
}


def scored(rows, question="A note"):
    chats = [
        Chat(
            id=str(n),
            messages=(message("user", question), message("assistant", json.dumps(wanted))),
            prediction=answer,
        )
        for n, (wanted, answer) in enumerate(rows)
    ]
    summary = score(Dataset("rows", chats), "model", None, ScoreSettings())
    return {row.metric: row.value for row in summary.results}, summary.details[0]


@given(st.lists(st.tuples(FOUND, FOUND), min_size=1, max_size=8))
def test_the_figures_equal_scikit_learns(pairs):
    pairs = [*pairs, ({"drugs": ["x"], "diseases": ["y"]},) * 2]
    found, _ = scored([(wanted, json.dumps(answer)) for wanted, answer in pairs])
    truth, predicted = ([set(leaves(each)) for each in side] for side in zip(*pairs, strict=True))
    classes = MultiLabelBinarizer().fit(truth + predicted)
    expected = precision_recall_fscore_support(
        classes.transform(truth), classes.transform(predicted), average="micro"
    )
    assert [found[f"field_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    assert found["exact_match"] == pytest.approx(
        sum(map(set.__eq__, truth, predicted, strict=True)) / len(pairs)
    )


@given(VALUES, st.randoms())
def test_order_changes_nothing_and_an_inferred_schema_takes_its_answers(value, random):
    def shuffled(inner):
        if isinstance(inner, dict):
            return {key: shuffled(inner[key]) for key in random.sample(list(inner), len(inner))}
        return random.sample(list(map(shuffled, inner)), len(inner)) if isinstance(inner, list) else inner

    assert matched(value, shuffled(value)).total() == len(list(leaves(value)))
    schema = schemas.inferred_schema([value])
    assert json_text.dump(shuffled(value), schema).count('"') == json_text.dump(value).count('"')
    assert schemas.validator(schema)(value) and schemas.grammar(schema)


def test_exchanged_doses_and_broken_json_are_wrong():
    wanted = [{"drug": "warfarin", "mg": 5}, {"drug": "aspirin", "mg": 75}]
    exchanged = '[{"drug": "Aspirin", "mg": 5.0}, {"drug": "warfarin", "mg": 75}]'
    assert scored([(wanted, exchanged)])[0]["field_f1"] == 0.5
    assert set(scored([(wanted, "[{drug: warfarin, mg: 5}, {drug: aspirin, mg: 75")])[0].values()) == {0}
    assert set(scored([(wanted * 4, json.dumps(wanted * 4))])[0].values()) == {1}


def test_only_a_copied_field_is_looked_for_in_the_text():
    wanted, note = {"dose": "2.5 mg", "risk": "high"}, "Takes 2.5mg daily"
    assert scored([(wanted, '{"dose": "2.50 MG", "risk": "low"}')], note)[1].counts["not_in_source"] == 0
    assert scored([(wanted, '{"dose": "5 mg", "risk": "high"}')], note)[1].counts["not_in_source"] == 1
    assert SourceText("1,000 units").holds(1000)


@given(VALUES, st.integers(1, 60))
def test_closing_a_cut_off_answer_makes_nothing_up(value, length):
    whole = json_text.dump(value)
    kept = json_text.parse(schemas.closed(whole[:length], {}))
    assert matched(kept, value).total() == len(list(leaves(kept)))


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
@pytest.mark.parametrize("template", [tiny.TEMPLATE, None])
def test_even_a_random_model_keeps_to_the_schema(models, architecture, template):
    model, task = tiny.load(models(architecture, template)), TaskSpec(name="json", json_schema=BOUNDED)
    prompts = [[message("user", "Which side?" * n)] for n in range(1, 9)]
    for fast in {model.scorer.fast, False}:
        model.scorer.use(fast)
        replies = [reply for _, reply in model.respond(prompts, Decoding(60, temperature=1).following(task))]
        for reply in replies:
            jsonschema.validate(json.loads(reply.text), BOUNDED)
        assert len({reply.text for reply in replies}) > 1 and {reply.ending for reply in replies} == {"stop"}


def test_a_run_remembers_its_schema_and_follows_it(cli, extractor, tmp_path):
    task = read_json(extractor / "run.json")["task"]
    assert list(task["schema"]["properties"]) == ["drugs", "urgent"] and task["inputs"]["columns"] == ["Note"]
    assert "field_f1" in read_jsonl(extractor / "metrics.jsonl")[-1]
    data = tiny.write_jsonl(tmp_path / "new.jsonl", [{"note": "Takes tea"}])
    assert cli("generate", data, "--model", extractor, "--out", tmp_path / "a.jsonl")["task"] == "json"
    assert read_jsonl(tmp_path / "a.jsonl")[0]["prediction"].startswith('{"drugs": [')
    assert cli("audit", extractor)["audit"]["missing"] == 0


def test_a_given_schema_decides_what_is_valid(cli, base, tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(BOUNDED))
    rows = [
        {"prompt": "Knee", "answer": {"side": "left", "grade": 2}, "draft": {"side": "left", "grade": n}}
        for n in (2, 9)
    ]
    data, schema = tiny.write_jsonl(tmp_path / "a.jsonl", rows), ("--schema", tmp_path / "schema.json")

    def valid(*arguments):
        return next(row["value"] for row in cli(*arguments)["results"] if row["metric"] == "valid_json")

    assert valid("score", data, "--prediction", "draft", *schema) == 0.5
    assert valid("eval", data, "--model", base, *schema) == 1


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"type": "thing"}', '{"$ref": "other.json"}', '{"items": ' * 50 + "{}" + "}" * 50]
)
def test_a_schema_that_cannot_be_followed_is_refused(cli, tmp_path, text, no_network):
    (tmp_path / "schema.json").write_text(text)
    assert "schema.json" in cli("data", "sample", "--schema", tmp_path / "schema.json", code=2)["error"]


def test_an_object_keeps_its_numbers_as_typed(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"prompt": "Dose?", "answer": {"mg": 5.10, "role": "nurse", "code": "5.10"}}'
    )
    assert (
        load_data(tmp_path / "a.jsonl").records[0].reference
        == '{"mg": 5.10, "role": "nurse", "code": "5.10"}'
    )


def test_keys_that_are_data_stay_out_of_the_schema():
    draw = random.Random(0)
    schema = schemas.inferred_schema([{f"name{draw.randrange(999)}": "5 mg"} for _ in range(40)])
    assert schema == {"type": "object", "additionalProperties": {"type": "string"}}


def test_scrubbing_leaves_json_whole():
    answer = json.dumps({"mrn": 84213377, "plan": "Rest.\nMrs Zoë Okafor rings", "mg": 5})
    chat = Chat(id="1", messages=(message("user", "MRN 84213377"), message("assistant", answer)))

    def finder(texts):
        return [[] for _ in texts]

    finder.is_specialised = False
    ((record, _),) = scrubbed_records([(chat, "1")], "salt", own_key(), finder)
    clean = json.loads(record.reference)
    assert clean["plan"] == "Rest.\nMrs [NAME] rings" and clean["mg"] == 5 and clean["mrn"].startswith("[")


@pytest.mark.parametrize(
    ("name", "rows"), [("mts-dialog", [1201, 400]), ("aci-bench", [67, 40]), ("ncbi-disease", [5424, 940])]
)
def test_the_catalog_gives_the_official_splits(real_data, name, rows):
    train, test = (load_data(name, purpose=purpose) for purpose in (Purpose.TRAIN, Purpose.TEST))
    assert [len(train.records), len(test.records)] == rows
    if name == "ncbi-disease":
        assert sum(len(json.loads(each.reference)["diseases"]) for each in test.records) == 960


def test_finding_nothing_stands_beside_the_model(cli, tmp_path):
    rows = [
        {"prompt": f"Note {n}", "answer": {"drugs": ["x"] if n else []}, "draft": "{}"} for n in (0, 0, 0, 1)
    ]
    summary = cli("score", tiny.write_jsonl(tmp_path / "a.jsonl", rows), "--prediction", "draft")
    found = {row["metric"]: row["value"] for row in summary["baselines"]}
    assert (found["exact_match"], found["field_f1"]) == (0.75, 0)
