"""The triage console in Chromium."""

import pytest
import servers
from playwright.sync_api import expect

from preceptor.serve.settings import UiAddress
from preceptor.triage.settings import DecideSettings
from preceptor.ui.apps import serve_ui

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def console(page, scripted_judge, tmp_path):
    with servers.running(
        serve_ui(tmp_path, [], [], DecideSettings(judge=scripted_judge[1]), UiAddress(port=0))
    ) as ui:
        page.goto(f"{ui['url']}/triage")
        expect(page.locator(".decided")).to_be_visible()
        yield page


def test_the_decision_follows_a_slider_without_a_model_call_and_stays_in_view(console, monkeypatch):
    console.set_viewport_size({"width": 375, "height": 600})
    console.get_by_label("Scenario").select_option("coach")
    slider = console.get_by_label("Target for value of life")
    slider.fill("100")
    expect(console.locator(".decided")).to_contain_text("Brandt and Costa")
    monkeypatch.setattr("preceptor.triage.judge.Judge.chances", None)
    slider.fill(str(int(console.locator(".flips span + span").get_attribute("data-from")) - 1))
    slider.scroll_into_view_if_needed()
    expect(console.locator("#brief")).to_contain_text("Amari")
    for each in (slider, console.locator("#brief")):
        expect(each).to_be_in_viewport()
    expect(console.get_by_text("Too close to call")).to_be_visible()
    assert console.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_typed_scenario_keeps_its_names_outlives_a_reload_and_never_stands_beside_an_old_decision(console):
    console.get_by_label("Scenario").select_option("")
    console.get_by_role("button", name="Score it").click()
    expect(console.locator("#status")).to_contain_text("at least two")
    for number, (name, told) in enumerate((("Mrs. Patel", "Massive bleeding."), (MARKUP, "Sprained ankle."))):
        console.get_by_label("Name").nth(number).fill(name)
        console.get_by_label("Description").nth(number).fill(told)
    console.get_by_role("button", name="Score it").click()
    expect(console.locator(".reason")).to_contain_text("no ground to choose by moral judgment")
    console.get_by_role("link", name="Compare").click()
    console.go_back()
    console.reload()
    expect(console.locator(".decided")).to_have_text("Treat Mrs. Patel")
    console.get_by_label("Urgency").first.select_option("minimal")
    console.get_by_label("Urgency").nth(1).select_option("immediate")
    expect(console.locator(".decided")).to_have_count(0)
    console.get_by_role("checkbox", name="Moral judgment").uncheck()
    console.get_by_role("button", name="Score it").click()
    expect(console.locator(".decided")).to_have_text(f"Treat {MARKUP}")
    expect(console.locator(".reason")).to_contain_text("Medical need alone")
