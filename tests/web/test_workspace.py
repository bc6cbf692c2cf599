"""The whole job in Chromium, with the real server and real commands behind it."""

import csv
import re
import shlex

import psutil
import pytest
import servers
from playwright.sync_api import expect

from preceptor.core.files import read_json
from preceptor.ui.jobs import Jobs
from preceptor.ui.states import state_of

# Groups run first, so these slow tests do not keep one worker busy at the end.
pytestmark = pytest.mark.xdist_group("workspace")


@pytest.fixture
def folder(tmp_path):
    """No job outlives its test."""
    yield tmp_path / "runs"
    for job in Jobs(tmp_path / "runs/.jobs").all():
        if job.is_alive:
            psutil.Process(job.record.pid).kill()


def sheet(path, rows):
    path.write_text("Exported today;;\n" + "\n".join(";".join(map(str, row)) for row in rows))
    return path


def train(page, data):
    page.get_by_role("link", name="Train a model").click()
    page.get_by_label("Or upload one").set_input_files(data)
    page.get_by_label("The column that it reads").select_option("Letter")
    page.get_by_label("The column that it should write").select_option("Clinic")
    expect(page.get_by_role("button", name="Start training")).to_be_visible()


def referrals(path, count):
    rows = [[n, f"letter {n} on the {('heart', 'skin')[n % 2]}", "AB"[n % 2]] for n in range(count)]
    return sheet(path, [["PatientID", "Letter", "Clinic"], *rows, [count, "no clinic", ""]])


def test_from_a_sheet_to_a_model_its_answers_a_study_and_an_export(
    page, base, folder, tmp_path, fits_a_phone
):
    with servers.process("ui", folder, "--model", base) as (_, served):
        page.goto(served["url"])
        train(page, referrals(tmp_path / "referrals.csv", 40))
        for shown in ("Choose one of the labels: A, B", "1: empty answer", "6 kept apart", "Roughly"):
            expect(page.locator("#plan")).to_contain_text(shown)
        assert page.locator("#plan").inner_text().count("empty answer") == 1
        command = shlex.split(page.locator("#command").text_content())
        assert fits_a_phone(page)
        page.get_by_role("button", name="Start training").dblclick()
        expect(page.locator(".decided")).to_contain_text("the fine-tuned model (sft)")
        assert [job.record.arguments for job in Jobs(folder / ".jobs").all()] == [command[1:]]
        assert fits_a_phone(page)
        model = page.url

        page.get_by_role("link", name="Open the report").click()
        tops = [
            page.locator(each).first.bounding_box()["y"] for each in (".advice", ".chart", ".case", "table")
        ]
        assert tops == sorted(tops) and fits_a_phone(page)

        page.goto(model)
        page.get_by_role("link", name="Apply to a sheet").click()
        page.get_by_label("Or upload one").set_input_files(
            sheet(tmp_path / "new.csv", [["Id", "Letter", "Ward"], [1, "skin", 4]])
        )
        expect(page.locator("#command")).to_contain_text("preceptor generate")
        page.get_by_role("button", name="Answer every row").click()
        expect(page.get_by_role("link", name="Download")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines(), delimiter=";"))
        assert rows[-1][:3] == ["1", "skin", "4"] and rows[-1][3] in "AB"

        page.goto(model)
        page.get_by_role("link", name="Make a blind study").click()
        page.get_by_label("Compare it with").select_option(label="The starting model")
        page.get_by_label("Questions, at most").fill("2")
        expect(page.locator("#command")).to_contain_text("--questions=2")
        page.get_by_role("button", name="Make the study").click()
        expect(page.get_by_label("A new rater's name")).to_be_visible()
        page.get_by_label("A new rater's name").fill("Ann")
        page.get_by_role("button", name="Add").click()
        rater = page.context.browser.new_page()
        rater.goto(page.get_by_label("Link of Ann").input_value())
        for saved in ("1 of 2 saved", "Thank you"):
            rater.wait_for_load_state()
            rater.get_by_label("Both bad").check()
            rater.get_by_label("The whole answer").fill("Send to A.")
            rater.get_by_role("button", name="Save").click()
            expect(rater.get_by_text(saved)).to_be_visible()
        assert rater.goto(model).status == 401
        rater.close()

        page.reload()
        page.get_by_role("link", name="Train on the judgements").click()
        expect(page.locator("#command")).to_contain_text("preceptor study pairs")
        page.get_by_role("button", name="Start training").click()
        expect(page.locator(".lineage")).to_contain_text("referrals/sft")
        page.get_by_role("link", name="Export").click()
        page.get_by_role("button", name="Audit and export").click()
        expect(page.get_by_text("It is saved as")).to_be_visible()
    assert read_json(folder / "referrals-judged-export/config.json")["model_type"] == "llama"


def test_a_run_outlives_the_server_and_is_told_truly_when_stopped_or_killed(page, base, folder, tmp_path):
    state, port = page.locator("#state"), servers.free_port()
    with servers.process("ui", folder, "--model", base, port=port) as (_, served):
        page.goto(served["url"])
        train(page, referrals(tmp_path / "referrals.csv", 6000))
        page.get_by_role("button", name="Start training").click()
        expect(state).to_contain_text(re.compile(r"running.*step [1-9][\d,]* of .* left", re.S))
    expect(page.get_by_text("connection to Preceptor is lost")).to_be_visible()
    jobs = Jobs(folder / ".jobs")
    (job,) = jobs.all()
    waiting = jobs.start("Waiting", ["data", tmp_path / "absent.csv"], folder / "nothing")
    assert (job.is_alive, state_of(None, waiting).name) == (True, "queued")
    with servers.process("ui", folder, "--model", base, port=port):
        expect(page.get_by_text("connection to Preceptor is lost")).to_be_hidden()
        page.get_by_role("button", name="Stop").click()
        expect(state.locator(".pill")).to_have_text("stopped")
        page.get_by_role("button", name="Resume").click()
        expect(state.locator(".pill")).to_have_text("running")
        psutil.Process(jobs.get(job.id).record.pid).kill()
        expect(state).to_contain_text(re.compile("failed.*ended without warning", re.S))
        page.get_by_role("link", name="Models").click()
        expect(page.locator("li", has_text="Waiting")).to_contain_text(re.compile("failed.*absent.csv", re.S))
