import pytest
import tiny

from preceptor import KtoSettings, kto
from preceptor.core.files import read_jsonl
from preceptor.data.load import load_data
from preceptor.data.settings import Purpose


def marked(path, column, cells):
    rows = [
        {"question": f"is {n} mg safe?", "answer": f"take {n} mg.", column: cell}
        for n, cell in enumerate(cells)
    ]
    return tiny.write_jsonl(path, rows)


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("label", [True, False], [True, False]),
        ("Label", ["Yes", "no", ""], [True, False, None]),
        ("kto_tag", [1, 0], [True, False]),
        ("Verdict", ["Good", "BAD", "unsure"], [True, False, None]),
        ("is_wrong", ["no", "yes"], [True, False]),
        ("thumbs", ["up", "down"], [True, False]),
        ("rating", [1, 3, 5], [None, None, None]),
    ],
)
def test_marks_are_read_and_never_guessed(tmp_path, column, cells, expected):
    dataset = load_data(marked(tmp_path / "a.jsonl", column, cells), purpose=Purpose.TRAIN, keeps_bad=True)
    assert [record.desirable for record in dataset.records] == expected


def test_answers_without_marks_are_refused(cli, base, tmp_path):
    data = marked(tmp_path / "a.jsonl", "ward", ["A", "B"])
    assert (
        "marked good or bad" in cli("kto", data, "--model", base, "--out", tmp_path / "run", code=2)["error"]
    )


def test_good_answers_gain_and_bad_ones_lose_and_the_model_can_be_audited(cli, base, tmp_path):
    data = marked(tmp_path / "a.jsonl", "good", ["yes", "no"] * 4 + [""])
    flags = ["--max-steps", 12, "--lr", 5e-3, "--validation", 0]
    summary = cli("kto", data, "--model", base, "--out", tmp_path / "run", *flags)
    assert summary["skipped"] == {"not marked good or bad": 1}
    before, after = tiny.load(base), tiny.load(tmp_path / "run")
    for row in read_jsonl(data)[:8]:
        spans = before.renderer.spans(
            [{"role": "user", "content": row["question"]}], [row["answer"]], ended=True
        )
        (_, (old,)), (_, (new,)) = (next(iter(model.scorer.score([spans]))) for model in (before, after))
        assert (new > old) == (row["good"] == "yes")
    cli("export", tmp_path / "run", "--out", tmp_path / "export")


def test_pairs_give_two_verdicts_and_rows_change_no_result(base, tmp_path):
    for name, tokens in (("whole", 4000), ("divided", 40)):
        settings = KtoSettings(max_steps=3, lr=1e-2, row_tokens=tokens, validation=0.2, batch_size=6)
        assert kto(tiny.preferences(8), base, tmp_path / name, settings)["steps"] == 3
    whole, divided = (
        [line["loss"] for line in read_jsonl(tmp_path / name / "metrics.jsonl")]
        for name in ("whole", "divided")
    )
    assert whole[0] == pytest.approx(0.5, abs=1e-5) and whole == pytest.approx(divided, abs=1e-4)
