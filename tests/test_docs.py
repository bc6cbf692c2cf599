"""The manual's commands run, with a tiny model and small files in place of the ones that it names."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest
import tiny

import preceptor
from preceptor.cli.app import listed_commands, new_app
from preceptor.cli.main import main
from preceptor.cli.reference import reference
from preceptor.core.replies import Decoding
from preceptor.data.entries import SAMPLES
from preceptor.serve.server import Server
from preceptor.study.store import Study

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODELS = re.compile(r"HuggingFaceTB/[\w.-]+|BASE|MODEL|models/smollm2")
EXAMS = ("pubmedqa", "medqa", "medmcqa", "mmlu")
# These need a cluster, a server or whole public data sets, so only their flags are checked.
ONLY_PARSED = re.compile(
    r"run sections|run diseases|--samples|--processes|http://|meqsum|biomistral|lite-me|align-triage"
    r"|run pubmedqa|runs/notes|runs/sections|runs/diseases"
    r"|benchmarks/|triage eval triage"
)


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("preceptor ")]


@pytest.fixture(scope="module")
def workspace(base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    rows = [[n // 2, f"is {n} mg safe?", f"take {n} mg."] for n in range(20)]
    book = openpyxl.Workbook()
    for row in (["PatientID", "Message", "Reply"], *rows):
        book.active.append(row)
    book.save(folder / "messages.xlsx")
    book = openpyxl.Workbook()
    for row in (["Age", "Letter", "Clinic"], *([n, f"letter {n}", "AB"[n % 2]] for n in range(20))):
        book.active.append(row)
    for name in ("referrals.xlsx", "next-week.xlsx"):
        book.save(folder / name)
    for name in ("train.jsonl", "held-out.jsonl", "medquad.jsonl"):
        tiny.write_jsonl(folder / name, [chat.to_json() for chat in tiny.chats(4).records])
    for name in ("questions.csv", "answers.csv", "forum.csv"):
        (folder / name).write_text(
            f"question,reply\n{'Is this dose safe for me to take? ' * 3},{' '.join(map(str, range(30)))}\n"
        )
    for name in ("guidelines", "pubmed", "letters", "notes"):
        (folder / name).mkdir()
        (folder / name / "one.txt").write_text(f"what the {name} say about aspirin.")
    shutil.copy(SAMPLES / "documents.jsonl", folder / "crawl.jsonl")
    shutil.copy(SAMPLES / "triage.yaml", folder / "scenarios.yaml")
    for name in ("drafts.csv", "rated.csv"):
        lines = (f"Visit {n},Note of visit {n}.,Draft {n}.,{n % 2},{n % 2}\n" for n in range(6))
        (folder / name).write_text("Visit,Note,Draft,Accurate,Good\n" + "".join(lines))
    (folder / "casualties.csv").write_text("patient,description\nAnn,Walking with a cut hand.\n")
    (folder / "choices.csv").write_text("person,scenario,choice\nA,junction,1\n")
    tiny.write_jsonl(
        folder / "exam.jsonl",
        [{"question": f"Which is {n}?", "options": ["x", "y"], "answer": "AB"[n % 2]} for n in range(4)],
    )
    preceptor.curate_corpus(
        [folder / "guidelines", f"web={folder}/crawl.jsonl"],
        folder / "corpus",
        preceptor.CurateSettings(workers=1),
    )
    preceptor.run_recipe(
        "tune",
        folder / "runs/tune",
        data=folder / "messages.xlsx",
        model=base,
        overrides=["dpo.lr=0.05", "pairs.max_new_tokens=4", "eval.max_new_tokens=4"],
    )
    for name in ("sft", "dpo"):
        preceptor.sft(folder / "train.jsonl", base, folder / "runs" / name)
    for name in ("exam-may", "exam-june"):
        preceptor.examine(folder / "exam.jsonl", base, folder / name)
    return folder


def rate_everything(study):
    for token in study.raters().values():
        for position in range(1, study.size + 1):
            # A random model never ends its answer, and one that is cut off is not taught.
            study.judge(token, position, "a", (False, False), "", correction="Rest and drink.")


def stood_in(words, base, encoders):
    swaps = {
        **dict.fromkeys(EXAMS, "exam.jsonl"),
        "medquad": "medquad.jsonl",
        "web=crawl.jsonl.zst": "web=crawl.jsonl",
    }
    if "chat" in words[1:]:
        swaps["pubmedqa"] = "train.jsonl"
    words = [str(base) if MODELS.fullmatch(word) else swaps.get(word, word) for word in words]
    extra = {
        "run": ["--model", base] * ("--model" not in words) + ["--set", f"name_model={encoders['names']}"],
        "curate": ["--name-model", encoders["names"], "--workers", 1],
        **{
            f"triage {name}": ["--entailment-model", encoders["entailment"], "--limit", 1]
            for name in ("decide", "tag")
        },
        **{name: ["--port", 0] * ("--port" not in words) for name in ("serve", "ui", "study serve")},
    }
    more = extra.get(" ".join(words[:2])) or extra.get(words[0], [])
    return ["0" if word == "8000" else word for word in words] + list(map(str, more))


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, workspace, base, encoders, tmp_path, monkeypatch, capsys):
    shutil.copytree(workspace, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("Hello\n"))
    monkeypatch.setattr(Server, "run", lambda *_: None)
    monkeypatch.setattr(Decoding, "of", lambda _, answers=(), task=None: Decoding(4).following(task))
    for words in commands_in(page):
        if ONLY_PARSED.search(" ".join(words)):
            new_app().parse_args([word for word in words if word != "--json"], exit_on_error=False)
            continue
        out = (
            words[words.index("--out") + 1]
            if "--out" in words
            else "runs/tune" * (words[:2] == ["run", "tune"])
        )
        if out and "--dry-run" not in words:
            shutil.rmtree(out, ignore_errors=True)
        assert main(stood_in(words, base, encoders)) == 0, (words, capsys.readouterr().err[-500:])
        if words[:2] == ["study", "serve"]:
            rate_everything(Study(Path(words[2])))


def test_the_python_example_runs(base, tmp_path, monkeypatch, capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    exec(re.sub(r'"HuggingFaceTB/.*?"', json.dumps(str(base)), code), {})
    assert "rougeL_f1" in capsys.readouterr().out


def test_every_function_of_the_api_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    assert all(f"`{name}`" in page and getattr(preceptor, name) for name in preceptor.__all__)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference(), "run `make reference`"


def test_the_examples_in_the_help_are_valid():
    app = new_app()
    for name, *_, example in listed_commands():
        if example:
            assert app.parse_args(shlex.split(example), exit_on_error=False)[0] is app[name].default_command


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings], (
                target
            )


def test_every_place_that_the_architecture_names_exists():
    root = Path(__file__).parent.parent
    named = re.findall(r"`(\w+/[\w/]*(?:\.\w+)?)`", (root / "docs/architecture.md").read_text())
    assert len(named) > 30
    assert [name for name in named if not (any(root.glob(f"src/**/{name}")) or (root / name).exists())] == []
