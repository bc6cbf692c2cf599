import json

import pytest

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal
from preceptor.core.runs import claim, open_run, produce_file
from preceptor.core.summaries import Written

REQUEST = {"data": {"sha256": "a"}, "settings": {"lr": 0.1}}
WRITTEN = Written(kind="chat", rows=1, skipped={})


def test_other_settings_or_data_stop_and_say_what_differs(tmp_path):
    with claim(tmp_path, "sft", REQUEST) as run:
        run.finish(WRITTEN)
    with claim(tmp_path, "sft", REQUEST) as run:
        assert run.summary(Written) == WRITTEN
    other = {"data": {"sha256": "b"}, "settings": {"lr": 0.2}}
    with (
        pytest.raises(UsageError, match=r"data content differs; lr was 0\.1, now 0\.2"),
        claim(tmp_path, "sft", other),
    ):
        pass


@pytest.mark.parametrize("name", ["notes.txt", "run.json"])
def test_a_folder_of_the_users_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    tmp_path.chmod(0o755)
    with pytest.raises(UsageError, match="not a Preceptor run"), claim(tmp_path, "sft", REQUEST):
        pass
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_two_commands_cannot_share_a_folder(tmp_path):
    with (
        claim(tmp_path, "sft", REQUEST),
        pytest.raises(UsageError, match="Another command"),
        claim(tmp_path, "sft", REQUEST),
    ):
        pass


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99, "request": {}}))
    with pytest.raises(UsageError, match="newer Preceptor"):
        open_run(tmp_path)


def test_a_journal_survives_a_line_that_was_cut_short(tmp_path):
    path = tmp_path / "journal.jsonl"
    Journal(path).add(1, {"text": "a\u2028b"})
    path.write_bytes(path.read_bytes() + b'{"index": 0, "res')
    journal = Journal(path)
    assert journal.missing(3) == [0, 2]
    journal.add(0, {"text": "c"})
    assert Journal(path).in_order() == [{"text": "c"}, {"text": "a\u2028b"}]


def test_an_output_file_is_made_once_and_never_over_another(tmp_path):
    out, calls = tmp_path / "out.jsonl", []

    def produce(run):
        calls.append(run)
        return json.dumps({"a": len(calls)}) + "\n", WRITTEN

    assert (
        produce_file(out, "pairs", REQUEST, produce)
        == produce_file(out, "pairs", REQUEST, produce)
        == WRITTEN
    )
    assert len(calls) == 1
    out.unlink()
    produce_file(out, "pairs", {}, produce)
    assert out.read_text() == '{"a": 2}\n'
    (tmp_path / "mine.jsonl").write_text("mine")
    with pytest.raises(UsageError, match="already exists"):
        produce_file(tmp_path / "mine.jsonl", "pairs", REQUEST, produce)
    assert (tmp_path / "mine.jsonl").read_text() == "mine"
