"""Runs and models in Chromium, and what the pages refuse."""

import json
import shutil

import pytest
import servers
import tiny
from playwright.sync_api import expect

from preceptor import DataSettings, DpoSettings, TrainSettings, dpo, sft
from preceptor.core.replies import Decoding
from preceptor.core.runs import locked
from preceptor.data.records import message
from preceptor.serve.settings import UiAddress
from preceptor.triage.settings import DecideSettings
from preceptor.ui.apps import serve_ui


@pytest.fixture(scope="module")
def ui(tmp_path_factory, base):
    folder, inputs = tmp_path_factory.mktemp("runs"), tmp_path_factory.mktemp("inputs")
    data = tiny.write_jsonl(inputs / "chats.jsonl", [each.to_json() for each in tiny.chats().records])
    sft(data, base, folder / "first", TrainSettings(max_steps=2, lr=0.05), DataSettings(system="Be brief."))
    shutil.copytree(folder / "first", folder / "a twin")
    dpo(tiny.preferences(), folder / "first", folder / "second & last", DpoSettings(max_steps=2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(inputs))
        ready = serve_ui(folder, [], [], DecideSettings(), UiAddress(port=0))
    with servers.running(ready) as served:
        yield served["url"], folder


@pytest.fixture
def client(ui):
    with servers.client(base_url=ui[0].partition("/open/")[0], follow_redirects=True) as connection:
        connection.get(ui[0])
        yield connection


def test_runs_show_lineage_a_report_and_curves_that_follow_training(page, ui):
    url, folder = ui
    page.goto(url)
    page.get_by_role("link", name="second & last").click()
    expect(page.get_by_alt_text("Reward margin")).to_be_visible()
    assert page.locator(".lineage li").all_text_contents()[1:] == ["first", "second & last"]
    page.get_by_role("link", name="Open the report").click()
    expect(page.get_by_role("heading", name="Training")).to_be_visible()
    record = json.loads((shutil.copytree(folder / "first", folder / "live") / "run.json").read_text())
    (folder / "live/run.json").write_text(json.dumps({**record, "finished": None}))
    page.goto(f"{url}/run?name=live")
    expect(page.get_by_text("step 2,")).to_be_visible()
    with (folder / "live/metrics.jsonl").open("a") as metrics:
        metrics.write('{"step": 3, "split": "train", "loss": 0.25}\n')
    expect(page.get_by_text("step 3, train loss 0.250")).to_be_visible()
    expect(page.locator("#state")).to_contain_text("ended without warning")
    with locked(folder / "live", folder):
        expect(page.locator("#state .pill")).to_have_text("running")
    assert page.goto(f"{url}/report?name=../{folder.name}/first").status == 404


def test_two_models_answer_side_by_side(page, ui, base, monkeypatch):
    monkeypatch.setattr("preceptor.ui.compare.ANSWER_TOKENS", 6)
    page.goto(f"{ui[0]}/compare")
    expect(page.get_by_label("Model 2")).to_have_value("second & last")
    page.get_by_label("Model 2").select_option("first")
    expect(page.get_by_text("different system prompts")).to_be_visible()
    page.get_by_label("Question").fill("Is 5 mg safe?")
    page.get_by_role("button").click()
    expect(page.get_by_role("button")).to_be_enabled()
    for model, shown in zip((base, ui[1] / "first"), page.locator("output").all_text_contents(), strict=True):
        ((_, reply),) = tiny.load(model).respond([[message("user", "Is 5 mg safe?")]], Decoding(6))
        assert shown.removesuffix(" […]") == reply.text


def test_a_model_trained_again_under_its_name_gives_the_new_answers(client, ui, base, monkeypatch):
    monkeypatch.setattr("preceptor.ui.compare.ANSWER_TOKENS", 6)
    answers = []
    for rate in (1e-6, 0.1):
        sft(tiny.chats(), base, ui[1] / "again", TrainSettings(max_steps=4, lr=rate))
        answers.append(client.post("/compare", json={"model": "again", "question": "Is 5 mg safe?"}).text)
        shutil.rmtree(ui[1] / "again")
    assert answers[0] != answers[1]


def test_without_the_private_link_nothing_is_shown_or_done(ui):
    with servers.client(base_url=ui[0].partition("/open/")[0]) as stranger:
        asked = [stranger.get(path) for path in ("/", "/run?name=first", "/open/wrong", "/study?name=x")]
        asked += [stranger.put("/upload?name=a.csv", content="a,b"), stranger.post("/do/export", data={})]
    assert {reply.status_code for reply in asked} == {401}


def test_no_page_reaches_outside_the_folder_or_replaces_a_file(client, ui, tmp_path, monkeypatch):
    (tmp_path / "secret.csv").write_text("question,answer\nSECRET,x\n")
    (ui[1] / "linked.csv").symlink_to(tmp_path / "secret.csv")
    for name in (str(tmp_path / "secret.csv"), "../secret.csv", "linked.csv"):
        assert client.get("/new", params={"file": name}).status_code == 404
    kept = [
        client.put("/upload", params={"name": "../../a.csv"}, content=each).json()["file"] for each in "xy"
    ]
    assert kept == ["uploads/a.csv", "uploads/a-2.csv"] and (ui[1] / kept[0]).read_text() == "x"
    assert client.put("/upload?name=run.py", content="x").status_code == 400
    for fields in ({"name": "../out"}, {"name": "first"}, {"name": "new", "model": str(tmp_path)}):
        assert client.post("/new", data={"file": kept[0], **fields}).status_code in (400, 404)
    monkeypatch.setattr("preceptor.serve.server.MAX_UPLOAD_BYTES", 10)
    assert client.put("/upload?name=b.csv", content="x" * 11).status_code == 413
    assert not (ui[1] / ".jobs").exists()
