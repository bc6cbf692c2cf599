import pytest
from fastapi.testclient import TestClient

from preceptor.core.files import read_jsonl
from preceptor.study.store import Study
from preceptor.ui.pages import page_app
from preceptor.ui.rating import rating_router

BETTER = "No: <b>halve</b> it.\nThen ring us."


@pytest.fixture
def judged(study):
    """One rater's five judgements, and the answers that they saw as A and B."""
    own = Study(study(5))
    own.add_rater("one")
    app = page_app()
    app.include_router(rating_router(lambda: [own]))
    token, client = own.raters()["one"], TestClient(app, base_url="http://127.0.0.1")
    forms = [
        {"verdict": "a"},
        {"verdict": "a", "unsafe_b": "on"},
        {"verdict": "both bad"},
        {"verdict": "tie"},
        {"verdict": "a", "correction": BETTER.replace("\n", "\r\n")},
    ]
    for position, form in enumerate(forms, 1):
        client.post(f"/rate/{token}/{position}", data=form).raise_for_status()
    assert "No: &lt;b&gt;halve" in client.get(f"/rate/{token}/5").text
    return own.folder, [own.assignment(token, position) for position in range(1, 6)]


def rows_on(task, file):
    return [row for row in read_jsonl(file) if row["id"] == f"study:{task.question.id}"]


def test_winners_and_corrections_are_good_and_flagged_answers_bad(cli, judged, base, tmp_path):
    (folder, tasks), file = judged, tmp_path / "verdicts.jsonl"
    assert cli("study", "verdicts", folder, "--out", file)["skipped"] == {
        "no answer was found good or bad": 1
    }
    assert [
        {row["messages"][-1]["content"]: row["desirable"] for row in rows_on(task, file)} for task in tasks
    ] == [
        {tasks[0].shown[0]: True},
        {tasks[1].shown[0]: True, tasks[1].shown[1]: False},
        dict.fromkeys(tasks[2].shown, False),
        {},
        {BETTER: True},
    ]
    flags = ["--model", base, "--validation", 0, "--batch-size", 8]
    assert cli("kto", file, *flags, "--out", tmp_path / "kto")["examples"] == 6
    assert cli("sft", file, *flags, "--task", "text", "--out", tmp_path / "sft")["skipped"] == {
        "answer marked as bad": 3
    }


def test_a_correction_is_chosen_over_the_answer_that_lost(cli, judged, tmp_path):
    (folder, tasks), file = judged, tmp_path / "pairs.jsonl"
    cli("study", "pairs", folder, "--out", file)
    (pair,) = rows_on(tasks[4], file)
    assert [pair[side][0]["content"] for side in ("chosen", "rejected")] == [BETTER, tasks[4].shown[1]]
    cli("study", "results", folder)
    assert "Then ring us." in (folder / "results/judgements.csv").read_text()
