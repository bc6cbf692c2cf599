import csv
import itertools
import re
import sqlite3
import threading
import time
from collections import Counter

import httpx
import pytest
import servers
import tiny
from hypothesis import given
from hypothesis import strategies as st

from preceptor.core.files import read_jsonl
from preceptor.data.load import combine, load_data
from preceptor.serve.settings import StudyAddress
from preceptor.study.power import agreement, share_of, still_needed
from preceptor.study.store import Study
from preceptor.ui.apps import serve_study


def rate(folder, name, prefers, unsafe=(False, False), comment=""):
    """`prefers` gives an arm, "tie" or "both bad" for a question's number."""
    study = Study(folder)
    study.add_rater(name)
    token = study.raters()[name]
    for position in range(1, study.size + 1):
        task = study.assignment(token, position)
        wanted = prefers(task.number)
        verdict = wanted if isinstance(wanted, str) else "ab"[wanted != task.arm]
        study.judge(token, position, verdict, unsafe[:: -1 if task.arm else 1], comment)


def test_63_of_100_gives_53_to_72_however_many_raters_repeat_it(cli, study):
    folder = study(100)
    for name in ("Ann", "Bo", "Cy"):
        rate(folder, name, lambda number: int(number > 63))
        found = cli("study", "results", folder)
        row = found["results"][0]
        assert [round(row[key], 2) for key in ("value", "low", "high")] == [0.63, 0.53, 0.72]
    assert (row["n"], row["metric"], "SECRET_ONE" in row["model"]) == (300, "win_rate", True)
    assert (found["study"]["agreement"]["alpha"], found["study"]["more_judgements"]) == (1, 0)
    assert found["study"]["length_bias"]["value"] == 0.63
    assert found["study"]["side_bias"]["low"] < 0.5 < found["study"]["side_bias"]["high"]


def test_ties_stand_apart_and_flags_go_to_the_right_arm(cli, study):
    folder = study()
    rate(folder, "Ann", lambda number: [0, 0, 0, 1, "tie", "both bad"][number % 6], unsafe=(False, True))
    found = cli("study", "results", folder)["study"]
    assert [found["counts"][key] for key in ("wins", "losses", "ties", "both_bad")] == [5, 2, 2, 1]
    assert (found["win_rate"]["value"], found["win_rate"]["n"]) == (5 / 7, 7)
    assert [each["value"] for each in found["unsafe"].values()] == [0, 1]
    assert found["more_judgements"] > 10


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(2, 6))
def test_repeating_every_rating_never_narrows_the_interval(hits, times):
    once, repeated = share_of(hits, ()), share_of(hits * times, [*range(1, len(hits) + 1)] * times)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_agreement_and_sample_size_match_hand_calculations():
    found = agreement([["a", "a"], ["a", "b"], ["b", "b"], ["b", "b"], ["a"]])
    assert (found.share, found.alpha, found.n) == (0.75, pytest.approx(1 - 0.25 / (30 / 56)), 4)
    sixty = share_of([True] * 30 + [False] * 20, ())
    assert 140 <= still_needed(sixty, 50) <= 170
    assert still_needed(share_of([True, False], ()), 2) is None


def test_sides_are_balanced_for_each_rater_and_each_question(study):
    opened = Study(study())
    for name in "ABCD":
        opened.add_rater(name)
    tasks = [opened.assignment(token, n) for token in opened.raters().values() for n in range(1, 11)]
    assert set(Counter((task.rater, task.arm) for task in tasks).values()) == {5}
    assert set(Counter((task.number, task.arm) for task in tasks).values()) == {2}
    assert len({tuple(task.number for task in tasks if task.rater == name) for name in "ABCD"}) == 4


def test_users_text_stays_text_in_the_csv_and_the_report(cli, study):
    folder = study(2, "=cmd|<script>{n}</script>")
    rate(folder, "@Ann", lambda number: 0, comment=' +1, "fine"\n<img src=x>')
    found = cli("study", "results", folder)
    with open(found["csv"], encoding="utf-8-sig", newline="") as stream:  # noqa: PTH123
        row = next(csv.DictReader(stream))
    assert (row["rater"], row["question"][:5], row["comment"]) == (
        "'@Ann",
        "'=cmd",
        '\' +1, "fine"\n<img src=x>',
    )
    assert not re.search("<script|<img src=x", (folder / "results/report.html").read_text())


def test_judgements_train_the_next_model_and_leave_its_test_set(cli, base, tmp_path):
    data = tiny.write_jsonl(tmp_path / "test.jsonl", [each.to_json() for each in tiny.chats(8).records])
    options = ("--arm", "reference", "--arm", base, "--questions", 5, "--max-new-tokens", 4)
    assert cli("study", "create", data, *options, "--out", tmp_path / "study")["rows"] == 5
    rate(tmp_path / "study", "Ann", lambda number: "tie" if number == 1 else 0)
    made = cli("study", "pairs", tmp_path / "study", "--out", tmp_path / "pairs.jsonl")
    assert (made["rows"], made["skipped"]) == (4, {"no majority for either answer": 1})
    assert all(
        pair["chosen"][0]["content"].startswith("Take") for pair in read_jsonl(tmp_path / "pairs.jsonl")
    )
    cli("dpo", tmp_path / "pairs.jsonl", "--model", base, "--out", tmp_path / "dpo", "--validation", 0)
    found = cli("eval", data, "--model", base, "--model", tmp_path / "dpo", "--max-new-tokens", 2)
    assert {row["n"] for row in found["results"]} == {4}
    assert found["details"][0]["skipped"] == {"learned from a study": 4}
    again = cli(
        "study",
        "create",
        data,
        "--arm",
        tmp_path / "dpo",
        *options[:2],
        "--max-new-tokens",
        2,
        "--out",
        tmp_path / "again",
    )
    assert again["skipped"] == {"a model trained on it": 4}


def test_the_mark_of_a_study_follows_the_record_and_not_the_files_name(cli, study, tmp_path):
    rate(folder := study(3), "Ann", lambda number: 0)
    judged = cli("study", "pairs", folder, "--out", tmp_path / "judged.jsonl")["rows"]
    other = {"prompt": "Is it a study's?", "chosen": "No.", "rejected": "Yes."}
    files = [tmp_path / "judged.jsonl", tiny.write_jsonl(tmp_path / "study.jsonl", [other])]
    both = combine([load_data(each) for each in files])
    assert [bool(each.from_study) for each in both.records] == [True] * judged + [False]


def test_an_answer_flagged_unsafe_is_never_taught(cli, study, tmp_path):
    folder = study(3)
    rate(folder, "Ann", lambda number: 0, unsafe=(True, False))
    assert "unsafe" in cli("study", "pairs", folder, "--out", tmp_path / "pairs.jsonl", code=2)["error"]


def test_a_newer_study_is_refused(cli, study):
    folder = study(2)
    sqlite3.connect(folder / "study.sqlite").execute("PRAGMA user_version = 2").connection.close()
    assert "newer" in cli("study", "results", folder, code=2)["error"]


def test_nothing_sent_to_a_browser_reveals_an_arm_and_a_double_click_counts_once(study):
    folder = study(4)
    with (
        servers.running(serve_study(folder, ["Ann"], StudyAddress(port=0))) as served,
        servers.client() as client,
    ):
        link = served["links"]["Ann"]
        pages = [client.get(f"{link}/{position}") for position in range(1, 5)]
        for _ in range(2):
            assert client.post(f"{link}/1", data={"verdict": "a"}).status_code == 303
        assert client.get(link).headers["location"].endswith("/2")
        assert client.post(f"{link}/2", data={"verdict": "first"}).status_code == 400
        assert {
            client.post(url, data={"verdict": "a"}).status_code for url in (f"{link}x/2", f"{link}/5")
        } == {404}
    assert not any("SECRET" in each.text + str(each.headers) for each in pages)
    # Apart from the words of the question and its answers, the pages are the same whichever arm is A.
    assert (
        len(
            {
                re.sub(
                    r'(?s)<(p|div) class="[^"]*(text|prose)".*?</\1>|<a class="back.*?</a>|\d|\s',
                    "",
                    each.text,
                )
                for each in pages
            }
        )
        == 1
    )
    assert len(Study(folder).judgements()) == 1


def test_killing_the_server_under_ten_raters_loses_no_acknowledged_judgement(study):
    folder, acknowledged = study(100), {}

    def keep_rating(name, link):
        with servers.client() as client:
            for count in itertools.count():
                try:
                    reply = client.post(f"{link}/{count % 100 + 1}", data={"verdict": "b", "comment": count})
                except httpx.TransportError:
                    return
                assert reply.status_code == 303
                acknowledged[name, count % 100 + 1] = count

    with servers.process("study", "serve", folder, *(f"--rater=r{n}" for n in range(10))) as (
        started,
        served,
    ):
        raters = [threading.Thread(target=keep_rating, args=each) for each in served["links"].items()]
        for each in raters:
            each.start()
        while len(acknowledged) < 150 and any(each.is_alive() for each in raters):
            time.sleep(0.001)
        started.kill()
        for each in raters:
            each.join()
    stored = {(task.rater, task.position): int(task.comment) for task in Study(folder).judgements()}
    assert len(acknowledged) >= 150 and all(
        stored.get(key, -1) >= count for key, count in acknowledged.items()
    )
    with servers.process("study", "serve", folder) as (started, again):
        assert [link.rpartition("/")[2] for link in again["links"].values()] == list(
            Study(folder).raters().values()
        )
        started.terminate()
        assert started.wait(20) == 0
