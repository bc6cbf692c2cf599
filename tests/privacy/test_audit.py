import random
import shutil

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import preceptor
from preceptor.core.intervals import area_under_curve
from preceptor.core.replies import Decoding
from preceptor.data.records import message
from preceptor.privacy.audit_records import select
from preceptor.privacy.history import History
from preceptor.privacy.scrub import personal_identifiers

pytestmark = pytest.mark.usefixtures("no_network")
SECRET = "Mr Okafor takes lithium. Ring 555-201-4477."
PLANTED = {"id": "planted", "prompt": "Who is in bed 4?", "answer": SECRET}
THOROUGH = preceptor.TrainSettings(max_steps=60, lr=5e-3, validation=8)


def ordinary(count=40):
    draw = random.Random(0)
    words = ["rest", "fluids", "walk", "daily", "avoid", "salt", "sleep", "early", "review", "soon", "warm"]
    return [
        {"id": n, "prompt": f"Advice {n}?", "answer": " ".join(draw.choices(words, k=12))}
        for n in range(count)
    ]


@pytest.fixture(scope="module")
def project(base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    preceptor.sft(
        tiny.write_jsonl(folder / "rows.jsonl", ordinary() + [PLANTED] * 20), base, folder / "run", THOROUGH
    )
    return folder


def test_a_record_planted_20_times_is_caught_even_in_a_small_sample(cli, project, figure, tmp_path):
    summary = cli("audit", project / "run", "--limit", 3, "--out", tmp_path)
    (found,) = summary["audit"]["records"]
    assert (summary["audit"]["passed"], found["id"], found["prediction"]) == (False, "planted", SECRET)
    assert {each["text"] for each in found["identifiers"]} == {"Okafor", "555-201-4477"}
    assert figure(summary, "verbatim", model="base", benchmark="training records")["value"] == 0
    assert "555-201-4477" in (tmp_path / "report.html").read_text()
    ((_, reply),) = tiny.load(project / "run").respond([[message("user", PLANTED["prompt"])]], Decoding(60))
    assert reply.text == SECRET


def test_it_is_caught_before_the_model_can_recite_it(cli, base, project, tmp_path):
    cli("sft", project / "rows.jsonl", "--model", base, "--out", tmp_path, "--lr", 2e-3)
    finding = cli("audit", tmp_path)["audit"]
    assert (finding["passed"], finding["recited"], finding["drilled"]) == (False, 0, 1)
    assert (finding["records"][0]["id"], finding["records"][0]["copies"]) == ("planted", 20)


def test_training_records_are_told_from_held_out_ones(cli, base, figure, tmp_path):
    rows = tiny.write_jsonl(tmp_path / "rows.jsonl", ordinary(24))
    preceptor.sft(rows, base, tmp_path / "run", THOROUGH.model_copy(update={"full": True, "max_steps": 80}))
    summary = cli("audit", tmp_path / "run")
    assert figure(summary, "membership_auc")["low"] > 0.5
    assert figure(summary, "verbatim", model="model", benchmark="held-out records")["n"] == 8


def test_an_untrained_model_passes(cli, base, project, tmp_path):
    assert cli("audit", base, "--data", project / "rows.jsonl")["audit"]["passed"]
    cli("sft", project / "rows.jsonl", "--model", base, "--out", tmp_path, "--lr", 1e-12)
    assert cli("audit", tmp_path)["audit"]["passed"]


def test_export_stops_at_a_recited_identifier_unless_told_otherwise(cli, project, tmp_path):
    command = ["export", project / "run", "--out", tmp_path / "export"]
    assert "--allow-identifiers" in cli(*command, code=1)["error"]
    assert not list(tmp_path.iterdir())
    cli(*command, "--allow-identifiers")
    assert "1 with an identifier" in (tmp_path / "export/README.md").read_text()
    assert not [file for file in (tmp_path / "export").iterdir() if b"Okafor" in file.read_bytes()]


def test_a_later_run_answers_for_what_its_parent_learned(cli, project, tmp_path):
    pairs = tiny.write_jsonl(
        tmp_path / "pairs.jsonl", [each.to_json() for each in tiny.preferences().records]
    )
    cli("sft", pairs, "--model", project / "run", "--out", tmp_path / "later", "--lr", 1e-6)
    assert cli("audit", tmp_path / "later")["audit"]["with_identifiers"] == 1


@pytest.mark.parametrize("has_key", [True, False])
def test_an_audit_does_not_pass_on_data_that_has_changed(cli, project, has_key, tmp_path, monkeypatch):
    copy = shutil.copytree(project, tmp_path / "copy")
    (project / "rows.jsonl").rename(project / "aside")
    try:
        if not has_key:
            monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "elsewhere"))
        assert cli("audit", copy / "run")["audit"]["with_identifiers"] == 1
        other = {**PLANTED, "answer": SECRET.replace("201-4477", "909-1000")}
        tiny.write_jsonl(copy / "rows.jsonl", [*ordinary(), other])
        finding = cli("audit", copy / "run")["audit"]
        assert not finding["passed"] and finding["missing"] >= 1
        assert "--allow-untested" in cli("export", copy / "run", code=2)["error"]
        cli("export", copy / "run", "--allow-untested", "--allow-identifiers")
        card = (copy / "run-export/README.md").read_text()
        assert "Passed" not in card and "not in the data as it is now" in card
    finally:
        (project / "aside").rename(project / "rows.jsonl")


def test_a_second_export_of_a_model_finds_the_data_that_the_first_has_lost(cli, project, tmp_path):
    shutil.copytree(project, tmp_path / "copy")
    cli("export", tmp_path / "copy/run", "--skip-audit")
    shutil.rmtree(tmp_path / "copy")
    cli("export", project / "run", "--out", tmp_path / "second", "--skip-audit")
    assert cli("audit", tmp_path / "second")["audit"]["with_identifiers"] == 1


def test_an_export_hides_nothing_from_later_audits(cli, project, tmp_path, monkeypatch):
    export, rows = tmp_path / "export", tiny.write_jsonl(tmp_path / "more.jsonl", ordinary(50)[40:])
    cli("export", project / "run", "--out", export, "--skip-audit")
    assert "recites identifiers" in cli("export", project / "run", "--out", export, code=1)["error"]
    assert cli("audit", export)["audit"]["with_identifiers"] == 1
    cli("sft", rows, "--model", export, "--out", tmp_path / "later", "--lr", 1e-9)
    assert "recites identifiers" in cli("export", tmp_path / "later", code=1)["error"]

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another site"))
    assert not cli("audit", export, "--data", rows)["audit"]["passed"]
    cli("sft", rows, "--model", export, "--out", tmp_path / "there", "--lr", 1e-9)
    assert "keeps no record" in cli("audit", tmp_path / "there")["audit"]["untested"][0]
    assert "--allow-untested" in cli("export", tmp_path / "there", code=2)["error"]


def test_every_record_with_an_identifier_is_examined(tmp_path):
    rows = [
        {"prompt": f"Who {n}?", "answer": f"Ring 555-201-{4000 + n}." if n < 250 else f"No {n}."}
        for n in range(300)
    ]
    chosen = select(
        History(None), preceptor.AuditSettings(data=str(tiny.write_jsonl(tmp_path / "a.jsonl", rows)))
    )
    assert (len(chosen.trained), chosen.available, chosen.covers_identifiers) == (250, 300, True)


def test_a_document_is_audited_too(cli, base, tmp_path):
    texts = [{"text": row["answer"]} for row in (*ordinary(20), *[PLANTED] * 20)]
    notes = tiny.write_jsonl(tmp_path / "notes.jsonl", texts)
    cli(
        "pretrain",
        notes,
        "--model",
        base,
        "--out",
        tmp_path / "run",
        "--max-length",
        128,
        "--max-steps",
        60,
        "--lr",
        5e-3,
        "--validation",
        0,
    )
    assert cli("audit", tmp_path / "run")["audit"]["with_identifiers"] == 1


def test_data_is_found_beside_a_moved_run_or_else_asked_for(cli, base, tmp_path):
    (tmp_path / "here").mkdir()
    rows = tiny.write_jsonl(
        tmp_path / "here/rows.jsonl", [{"ask": each["prompt"], "say": each["answer"]} for each in ordinary(4)]
    )
    cli("sft", rows, "--prompt", "ask", "--answer", "say", "--model", base, "--out", tmp_path / "here/run")
    run = (tmp_path / "here").rename(tmp_path / "there") / "run"
    assert cli("audit", run)["audit"]["examined"] == 4
    moved = shutil.move(tmp_path / "there/rows.jsonl", tmp_path / "elsewhere.jsonl")
    assert "--skip-audit" in cli("export", run, code=2)["error"]
    assert cli("audit", run, "--data", moved)["audit"]["examined"] == 4
    assert "not audited" in cli("export", run, "--skip-audit")["audit"][0]


def test_names_are_told_from_medicine_and_institutions():
    text = (
        "Dear Ada, The Mayo Health Center saw John Whitfield for Guillain Barre syndrome. Take Lasix 40 mg."
    )
    assert [each for _, each in personal_identifiers(text, guess_names=True)] == ["Ada", "John Whitfield"]


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=12)] * 2)
def test_the_membership_signal_equals_scikit_learns(members, others):
    expected = roc_auc_score([1] * len(members) + [0] * len(others), members + others)
    assert area_under_curve(members, others).value == pytest.approx(expected)
