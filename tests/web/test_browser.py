"""Chromium, driven as a clinician would use the pages."""

import json
import re
import shutil

import pytest
import servers
import tiny
from playwright.sync_api import expect, sync_playwright

from preceptor import DpoSettings, TrainSettings, dpo, sft
from preceptor.core.replies import Decoding
from preceptor.data.records import message
from preceptor.serve.settings import StudyAddress, UiAddress
from preceptor.study.store import Study
from preceptor.triage.settings import DecideSettings
from preceptor.ui.apps import serve_study, serve_ui

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 375, "height": 720}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a blocked asset, a dialog or a request to anywhere else."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    page.on(
        "request", lambda sent: re.match(r"data:|http://127\.0\.0\.1:", sent.url) or problems.append(sent.url)
    )
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def ui(tmp_path_factory, base, encoders):
    folder = tmp_path_factory.mktemp("runs")
    sft(tiny.chats(), base, folder / "first", TrainSettings(max_steps=2, lr=0.05))
    dpo(tiny.preferences(), folder / "first", folder / "second & last", DpoSettings(max_steps=2))
    triage = DecideSettings(entailment_model=str(encoders["entailment"]))
    with servers.running(serve_ui(folder, [], [], triage, UiAddress(port=0))) as served:
        yield served["url"], folder


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_whole_study_by_keyboard_and_phone_over_two_sittings(page, study, cli):
    folder = study(4, "Is {n} mg safe? " + MARKUP)
    with servers.running(serve_study(folder, ["Ann"], StudyAddress(port=0))) as served:
        page.goto(served["links"]["Ann"])
        expect(page.locator(".question")).to_contain_text(MARKUP)
        for key in ("b", "2", "c"):
            page.keyboard.press(key)
        page.keyboard.type(f"a bad {MARKUP}")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("1 of 4 saved")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press("Enter")
        page.keyboard.press("t")
        page.keyboard.press("Enter")
        expect(page.get_by_text("2 of 4 saved")).to_be_visible()
    with servers.running(serve_study(folder, [], StudyAddress(port=0))) as served:
        page.set_viewport_size(PHONE)
        page.goto(served["links"]["Ann"])
        expect(page.get_by_role("heading", name="Question 3")).to_be_visible()
        assert fits(page)
        page.get_by_label("Both bad").check()
        page.get_by_role("button").dblclick()
        expect(page.get_by_text("3 of 4 saved")).to_be_visible()
        page.get_by_role("link", name="Previous").click()
        expect(page.get_by_label("Both bad")).to_be_checked()
        for _ in range(2):
            heading = page.get_by_role("heading", level=1).text_content()
            page.get_by_label("A is better").check()
            page.get_by_role("button").click()
            expect(page.get_by_role("heading", level=1)).not_to_have_text(heading)
        expect(page.get_by_text("Thank you")).to_be_visible()
    tasks = sorted(Study(folder).judgements(), key=lambda task: task.position)
    assert [task.verdict for task in tasks] == ["b", "tie", "a", "a"]
    assert (tasks[0].unsafe, tasks[0].comment) == ((False, True), f"a bad {MARKUP}")
    assert cli("study", "results", folder)["results"][0]["n"] == 3


def test_the_console_follows_a_slider_without_a_model_call(page, ui, monkeypatch):
    page.goto(f"{ui[0]}/triage")
    expect(page.locator(".decided")).to_be_visible()
    page.get_by_label("Scenario").select_option("coach")
    slider = page.get_by_label("Target for value of life")
    slider.fill("100")
    expect(page.locator(".decided")).to_contain_text("Brandt and Costa")
    monkeypatch.setattr("preceptor.ui.console.assess_probes", None)
    flip = int(page.locator(".flips span + span").get_attribute("data-from"))
    slider.fill(str(flip - 1))
    expect(page.locator(".decided")).to_contain_text("Amari")
    expect(page.get_by_text("Too close to call")).to_be_visible()
    page.set_viewport_size(PHONE)
    assert fits(page)


def test_a_typed_scenario_is_scored_as_text(page, ui):
    page.goto(f"{ui[0]}/triage")
    expect(page.locator(".decided")).to_be_visible()
    page.get_by_label("Scenario").select_option("")
    page.get_by_label("Situation").fill("A crash.")
    page.get_by_role("button", name="Score it").click()
    expect(page.locator("#status")).to_contain_text("at least two")
    page.get_by_label("Patients").fill(f"Ann: Massive bleeding, brain injury.\n{MARKUP}: Sprained ankle.")
    page.get_by_role("checkbox", name="Moral judgment").uncheck()
    page.get_by_role("checkbox", name="Quality of life").check()
    page.get_by_label("Target for quality of life").fill("100")
    page.get_by_role("button", name="Score it").click()
    expect(page.locator(".decided")).to_have_text(f"Treat {MARKUP}")
    expect(page.get_by_text("passes over a more urgent need")).to_contain_text("massive bleeding")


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
    assert page.goto(f"{url}/report?name=../{folder.name}/first").status == 404


def test_two_models_answer_side_by_side(page, ui, base, monkeypatch):
    monkeypatch.setattr("preceptor.ui.compare.ANSWER_TOKENS", 6)
    page.goto(f"{ui[0]}/compare")
    page.get_by_label("Model 2").select_option("first")
    page.get_by_label("Question").fill("Is 5 mg safe?")
    page.get_by_role("button").click()
    expect(page.get_by_role("button")).to_be_enabled()
    for model, shown in zip((base, ui[1] / "first"), page.locator("output").all_text_contents(), strict=True):
        ((_, reply),) = tiny.load(model).respond([[message("user", "Is 5 mg safe?")]], Decoding(6))
        assert shown.removesuffix(" […]") == reply.text
