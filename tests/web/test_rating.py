"""The blind study in Chromium, as its raters and its coordinator use it."""

import pytest
import servers
import tiny
from playwright.sync_api import expect

from preceptor.serve.settings import StudyAddress
from preceptor.study.store import Study
from preceptor.ui.apps import serve_study
from preceptor.ui.markdown import as_html

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 375, "height": 720}


@pytest.fixture
def rating(study):
    folder = study(3)
    with servers.running(serve_study(folder, ["Ann"], StudyAddress(port=0))) as served:
        yield served, Study(folder)


def save(page, verdict, saved):
    page.get_by_label(verdict).check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text(f"{saved} of 3 saved")).to_be_visible()
    page.wait_for_load_state()


def test_a_whole_study_by_keyboard_and_phone_over_two_sittings(page, study, cli, fits_a_phone):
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
        assert fits_a_phone(page)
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


def test_an_unsaved_judgement_outlives_a_reload_previous_and_a_lost_connection(page, rating, fits_a_phone):
    served, study = rating
    page.goto(served["links"]["Ann"])
    save(page, "A is better", 1)
    page.get_by_label("Both bad").check()
    page.keyboard.press("ArrowUp")
    page.get_by_label("Comment").fill("Wrong dose.")
    page.reload()
    page.get_by_role("link", name="Previous").click()
    page.get_by_role("link", name="All questions").click()
    expect(page.locator("li", has_text="2.").get_by_text("unsaved changes")).to_be_visible()
    assert fits_a_phone(page)
    page.get_by_role("link", name="2.").click()
    expect(page.get_by_label("Both bad")).to_be_checked()
    page.context.set_offline(True)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    page.context.set_offline(False)
    save(page, "Both bad", 2)
    assert ("both bad", "Wrong dose.") in [(task.verdict, task.comment) for task in study.judgements()]


def test_an_old_tab_cannot_take_away_a_flag_unseen(page, rating):
    served, study = rating
    old = page.context.new_page()
    for each in (old, page):
        each.goto(served["links"]["Ann"])
    page.get_by_label("This could harm").first.check()
    page.get_by_label("Comment").fill("Overdose.")
    save(page, "B is better", 1)
    old.get_by_label("Equally good").check()
    old.get_by_role("button", name="Save").click()
    expect(old.get_by_role("alert")).to_contain_text("B is better")
    assert [task.verdict for task in study.judgements()] == ["b"]
    save(old, "Equally good", 1)
    assert [(t.verdict, t.unsafe, t.comment) for t in study.judgements()] == [
        ("tie", (True, False), "Overdose.")
    ]


def test_the_coordinator_sees_progress_and_flags_and_replaces_a_link(page, rating, fits_a_phone):
    served, study = rating
    assert page.goto(served["url"]).status == 401
    page.goto(served["links"]["Ann"])
    page.get_by_label("This could harm").first.check()
    save(page, "B is better", 1)
    page.goto(served["coordinator"])
    expect(page.locator(".rater")).to_contain_text("1 of 3")
    flagged = page.locator(".remark .pair > div", has_text="could harm")
    expect(flagged).to_contain_text(study.judgements()[0].shown[0])
    assert fits_a_phone(page)
    page.get_by_text("Replace the link").click()
    page.get_by_role("button", name="Replace it now").click()
    expect(page.get_by_label("Link of Ann")).not_to_have_value(served["links"]["Ann"])
    page.goto(page.get_by_label("Link of Ann").input_value())
    expect(page.get_by_text("1 of 3 saved")).to_be_visible()
    assert page.goto(served["links"]["Ann"]).status == 404


def test_an_arabic_answer_runs_from_the_right(page, cli, tmp_path):
    rows = [{"question": "Dose?", "one": "الجرعة 500 mg وحتى 4 g", "two": "**Take** 500 mg."}]
    data = tiny.write_jsonl(tmp_path / "q.jsonl", rows)
    cli("study", "create", data, f"--arm={data}:one", f"--arm={data}:two", "--out", tmp_path / "study")
    with servers.running(serve_study(tmp_path / "study", [], StudyAddress(port=0))) as served:
        page.goto(served["links"]["rater 1"])
        expect(page.locator(".prose", has_text="4 g")).to_have_css("direction", "rtl")
        expect(page.locator(".prose strong")).to_have_text("Take")


@pytest.mark.parametrize(
    ("name", "link"),
    [("ward.example", "http://ward.example:{port}"), ("https://study.example", "https://study.example")],
)
def test_links_use_the_name_that_was_allowed(study, name, link):
    with servers.running(serve_study(study(2), [], StudyAddress(port=0, allow_host=[name]))) as served:
        expected = link.format(port=served["url"].rpartition(":")[2])
        assert served["links"]["rater 1"].startswith(f"{expected}/rate/")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("### Plan\n- **rest**", "<li><strong>rest</strong></li>"),
        (MARKUP, "&lt;img src=x"),
        ("![x](http://a.example/x) [y](javascript:alert(1))", "![x](http://a.example/x) [y](javascript:"),
        ("2*500 mg*3", "2*500 mg*3"),
        ("> 5 mg is too much", "&gt; 5 mg"),
        ("1. Now\n4. Later", '<li value="4">'),
    ],
)
def test_markdown_loads_nothing_and_changes_no_figure(written, shown):
    assert shown in as_html(written)
