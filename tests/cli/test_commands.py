import json
import re
import subprocess
import sys

import openpyxl
import pytest
import tiny

from preceptor.cli.main import main
from preceptor.core.files import read_jsonl
from preceptor.data.records import message
from preceptor.model.loading import Model
from preceptor.train.loop import Trainer

SHORT = ["--set", "pairs.max_new_tokens=6", "--set", "eval.max_new_tokens=6"]
MARKUP = "<script>alert(1)</script> [bold] \x1b[2J"
pytestmark = pytest.mark.usefixtures("no_network")


@pytest.fixture
def messages(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Name", "Message", "Reply", "PatientID"])
    for n in range(40):
        book.active.append([f"Secret{n}", f"Is {n} mg safe?", f"Take {n} mg.", n // 2])
    book.save(tmp_path / "messages.xlsx")
    return tmp_path / "messages.xlsx"


def test_a_spreadsheet_becomes_a_compared_model_that_remembers_its_system_prompt(
    cli, base, messages, tmp_path, monkeypatch
):
    out = tmp_path / "tune"
    command = ["run", "tune", "--data", messages, "--model", base, "--out", out, *SHORT]
    command += ["--prompt", "Message", "--answer", "Reply", "--group", "PatientID", "--system", "Be brief."]
    summary = cli(*command)

    results = [row for row in summary["results"] if row["metric"] == "rougeL_f1"]
    assert [(row["model"], row["benchmark"], row["n"]) for row in results] == [
        (name, "messages", 6) for name in ("base", "sft", "dpo")
    ]
    assert all(
        row["low"] <= row["value"] <= row["high"] and row["protocol"]["system"] == "Be brief."
        for row in results
    )
    assert {(row["a"], row["b"]) for row in summary["comparisons"]} == {
        ("sft", "base"),
        ("dpo", "base"),
        ("dpo", "sft"),
    }
    assert not any(row["mismatch"] for row in summary["comparisons"])
    groups = [{row["group"] for row in read_jsonl(path)} for path in (out / "data").iterdir()]
    assert (len(groups), sum(map(len, groups))) == (4, 20)
    test_ids = [row["id"] for row in read_jsonl(out / "data/test.jsonl")]
    assert [item["id"] for item in read_jsonl(out / "items.jsonl")] == test_ids * 3
    assert not [path for path in out.rglob("*") if path.is_file() and b"Secret" in path.read_bytes()]
    for run in (out, out / "sft", out / "dpo"):
        renderer = tiny.load(run).renderer
        assert renderer.decode(renderer.prefix([message("user", "Hi")])) == "Be brief.Hi"

    monkeypatch.setattr(Trainer, "fit", lambda *_: pytest.fail("it trained again"))
    monkeypatch.setattr(Model, "respond", lambda *_: pytest.fail("it generated again"))
    assert cli(*command) == summary
    assert "beta was 0.1, now 0.5" in cli(*command, "--set", "dpo.beta=0.5", code=2)["error"]
    assert "content differs" in cli(*command[:-1], "Be long.", code=2)["error"]


def test_the_demo_shows_answers_and_the_report(base, tmp_path, capsys):
    assert main(["run", "demo", "--model", str(base), "--out", str(tmp_path), *SHORT]) == 0
    printed = capsys.readouterr().out
    assert all(f"{name}  " in printed for name in ("question", "reference", "base", "sft", "dpo"))
    assert f"Report: {tmp_path / 'report.html'}" in printed
    assert printed.index("ROUGE-L") < printed.index("reference  ") < printed.index("aligned model (dpo)")
    page = (tmp_path / "report.html").read_text()
    assert all(
        text in page
        for text in ("Reward margin", "ROUGE-L precision", "dpo against sft", "not a medical device")
    )
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))


def test_the_published_recipe_runs_with_overrides(cli, base, tmp_path):
    sizes = [word for size in ("train=8", "pair=10", "test=4") for word in ("--set", f"split.{size}")]
    summary = cli(
        "run", "biomistral-dpo", "--model", base, "--set", "data=sample", *sizes, *SHORT, "--out", tmp_path
    )
    assert [stage.get("steps") for stage in summary["stages"]] == [2, None, 1, None]
    assert all(row["protocol"]["quantize"] for row in summary["results"])


def test_a_recipe_with_a_control_and_a_second_round(cli, base, tmp_path):
    (tmp_path / "rounds.yaml").write_text(
        "data: sample\nsplit: {train: 8, pair: 10, more: 8, test: 4}\n"
        "stages: [sft, pairs, dpo, control, {pairs: {data: more, max_new_tokens: 4}}, dpo, eval]"
    )
    summary = cli("run", tmp_path / "rounds.yaml", "--model", base, "--out", tmp_path / "out", *SHORT)
    assert {("dpo", "control"), ("dpo2", "dpo")} <= {(row["a"], row["b"]) for row in summary["comparisons"]}
    learned = {name: read_jsonl(tmp_path / "out" / name / "trained_on.jsonl") for name in ("dpo", "control")}
    assert learned["dpo"] == learned["control"]


def test_the_stages_work_one_command_at_a_time(cli, base, messages, tmp_path):
    sft, pairs, dpo, answers = (tmp_path / name for name in ("sft", "pairs.jsonl", "dpo", "answers.jsonl"))
    assert cli("data", messages, "--out", tmp_path / "all.jsonl") == {
        "kind": "chat",
        "rows": 40,
        "skipped": {},
    }
    trained = cli(
        "sft",
        tmp_path / "all.jsonl",
        "--model",
        base,
        "--out",
        sft,
        "--batch-size",
        19,
        "--targets",
        "q_proj",
    )
    assert (trained["run"], trained["steps"], trained["examples"]) == (str(sft), 2, 38)
    made = cli("pairs", "sample", "--limit", 6, "--model", sft, "--out", pairs, "--max-new-tokens", 4)
    assert (made["kind"], made["rows"] + sum(made["skipped"].values())) == ("preference", 6)
    assert {"id", "prompt", "chosen", "rejected"} <= read_jsonl(pairs)[0].keys()
    assert cli("dpo", pairs, "--model", sft, "--out", dpo, "--max-steps", 2)["steps"] == 2
    assert (
        cli("generate", "sample:test", "--model", dpo, "--out", answers, "--max-new-tokens", 4)["rows"] == 24
    )

    scored = cli("score", answers, "--prediction", "prediction")["results"]
    examined = cli("eval", "sample", "--model", dpo, "--max-new-tokens", 4)["results"]
    assert [(row["metric"], row["value"]) for row in scored] == [
        (row["metric"], row["value"]) for row in examined
    ]
    assert cli("report", dpo) == {"report": str(dpo / "report.html")}
    assert "Reward margin" in (dpo / "report.html").read_text()


def test_pairs_leaves_out_what_the_model_gets_right(cli, base, tmp_path):
    rows = [{"prompt": f"Is {n} mg safe?", "answer": "Yes."} for n in range(4)]
    tiny.write_jsonl(tmp_path / "yes.jsonl", rows)
    tiny.write_jsonl(tmp_path / "mixed.jsonl", [*rows[:3], {**rows[3], "answer": "No."}])
    cli(
        "sft",
        tmp_path / "yes.jsonl",
        "--model",
        base,
        "--out",
        tmp_path / "sft",
        "--max-steps",
        40,
        "--lr",
        0.01,
    )
    made = cli(
        "pairs", tmp_path / "mixed.jsonl", "--model", tmp_path / "sft", "--out", tmp_path / "pairs.jsonl"
    )
    assert made["skipped"] == {"the model gave the chosen answer": 3}
    (pair,) = read_jsonl(tmp_path / "pairs.jsonl")
    assert (pair["chosen"], pair["rejected"]) == (
        [message("assistant", "No.")],
        [message("assistant", "Yes.")],
    )


def test_a_model_that_leaves_no_pairs_is_still_evaluated(cli, base, tmp_path):
    data = tiny.write_jsonl(
        tmp_path / "yes.jsonl", [{"prompt": f"Is {n} mg safe?", "answer": "Yes."} for n in range(20)]
    )
    hard = ["--set", "sft.max_steps=60", "--set", "sft.lr=0.01"]
    summary = cli("run", "tune", "--data", data, "--model", base, "--out", tmp_path / "out", *hard, *SHORT)
    assert {row["model"] for row in summary["results"]} == {"base", "sft"}
    assert summary["run"] == str(tmp_path / "out/sft")
    assert "This stage was left out" in (tmp_path / "out/report.html").read_text()


def test_a_dpo_stage_that_ruins_the_text_says_so_and_is_not_the_runs_model(cli, base, tmp_path):
    ruinous = [
        word
        for each in ("sft.max_steps=60", "sft.lr=0.01", "dpo.max_steps=30", "dpo.lr=0.01")
        for word in ("--set", each)
    ]
    rows = [{"prompt": f"Is {n} mg safe?", "chosen": "Yes.", "rejected": "No."} for n in range(12)]
    tiny.write_jsonl(tmp_path / "loops.jsonl", [{**row, "chosen": "no " * 60} for row in rows])
    tiny.write_jsonl(tmp_path / "rows.jsonl", rows)
    (tmp_path / "r.yaml").write_text(
        f"stages: [sft: {{data: {tmp_path}/rows.jsonl}}, dpo: {{data: {tmp_path}/loops.jsonl}}]"
    )
    summary = cli("run", tmp_path / "r.yaml", "--model", base, "--out", tmp_path / "out", *ruinous)
    assert summary["run"] == str(tmp_path / "out/sft")
    assert "against 0 before it" in " ".join(summary["stages"][1]["warnings"])
    assert all(
        "made the text degenerate" in (tmp_path / "out" / name).read_text()
        for name in ("report.html", "dpo/README.md")
    )


def test_scrubbing_leaves_no_identifier_in_the_run_and_counts_placeholders(cli, base, encoders, tmp_path):
    rows = [
        {
            "id": f"MRN{7700000 + n}",
            "patient_id": f"P{n}",
            "prompt": f"is {n} mg safe? my phone is 555-201-{4100 + n}",
            "answer": f"ring 555-301-{5100 + n}",
        }
        for n in range(20)
    ]
    command = [
        "run",
        "tune",
        "--scrub",
        "--data",
        tiny.write_jsonl(tmp_path / "calls.jsonl", rows),
        "--model",
        base,
    ]
    command += ["--out", tmp_path / "out", "--set", "sft.max_steps=80", "--set", "sft.lr=0.01"]
    command += ["--set", f"name_model={tiny.save_encoder(tmp_path / 'names', 'names', bias=[99.0, 0, 0])}"]
    summary = cli(*command, "--set", "eval.max_new_tokens=12")
    assert summary["scrubbed"] == {"PHONE": 40}
    assert "3 of the 3 answers of sft hold a placeholder (3 [PHONE])" in " ".join(
        summary["stages"][-1]["warnings"]
    )
    written = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not [each for each in written if re.search(rb"555-[23]01|MRN77", each)]
    assert cli(*command, "--set", "eval.max_new_tokens=12") == summary
    assert cli("audit", tmp_path / "out")["audit"]["with_identifiers"] == 0
    assert "scrub" in cli(*command[:2], *command[3:], code=2)["error"]


def test_users_text_stays_text_in_the_page_and_the_terminal(tmp_path, capsys):
    file = tiny.write_jsonl(tmp_path / "<b>x.jsonl", [{"prompt": MARKUP, "answer": MARKUP, MARKUP: MARKUP}])
    assert main(["score", str(file), "--prediction", MARKUP, "--out", str(tmp_path / "out")]) == 0
    assert main(["data", str(file)]) == 0
    printed, page = "".join(capsys.readouterr()), (tmp_path / "out/report.html").read_text()
    assert "[bold]" in printed
    assert "\x1b[2J" not in printed
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<b>x" not in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["data", "meqsun"], "Did you mean 'meqsum'"),
        (["data", "sample:tset"], "no split 'tset'"),
        (["data", "sample", "--prompt", "mesage"], "Did you mean 'message'"),
        (["sft", "sample", "--model", "./nowhere", "--out", "x"], "no model folder"),
        (["sft", "sample", "--model", "m", "--out", "x", "--lr", "0"], "--lr"),
        (
            ["sft", "sample", "--model", "m", "--out", "x", "--full", "--quantize"],
            "either --full or --quantize",
        ),
        (["sft", "sample", "--model", "http://127.0.0.1:9/v1", "--out", "x"], "is a URL"),
        (["sft", "sample", "--out", "x"], "--model"),
        (["sft", "--model", "m", "--out", "x"], "Name the data"),
        (["dpo", "sample", "--model", "m", "--out", "x"], "needs preference records"),
        (["data", "sample", "--out", "rows.csv"], "ends in .jsonl"),
        (["run", "tune"], "--data"),
        (["run", "demmo"], "Did you mean 'demo'"),
        (["report", "."], "not a Preceptor run"),
        (["trian"], "trian"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(cli, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in cli(*arguments, code=2)["error"]
    assert not list(tmp_path.iterdir())


def test_help_listings_and_mistakes_never_import_torch():
    script = (
        "import sys; from preceptor.cli.main import main\n"
        "for line in ('--help', 'eval --help', 'data', 'run'):\n"
        "    assert main(line.split()) == 0\n"
        "for line in ('run demo --set sft.epoch=1', 'sft sample --prompt x --model m --out o'):\n"
        "    assert main(line.split()) == 2\n"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode == 0


def test_the_installed_command_prints_one_json_object():
    done = subprocess.run(
        [sys.executable, "-m", "preceptor", "data", "sample", "--json"], capture_output=True, check=True
    )
    assert json.loads(done.stdout) == {"kind": "chat", "rows": 128, "skipped": {}}


def test_a_command_that_loads_a_model_ends_with_its_own_words(base):
    command = [sys.executable, "-m", "preceptor", "chat", base, "--max-new-tokens", "1"]
    done = subprocess.run(command, input="Hi\n", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.stdout.splitlines()[-1] == "Warning: The answer was cut off; --max-new-tokens allows more."
