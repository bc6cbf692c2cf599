"""A data set's test files and test rows are not trained on, however its publisher marks them."""

import json

import datasets
import huggingface_hub
import pytest
import tiny

from preceptor.core.errors import UsageError
from preceptor.data.corpus import find_sources
from preceptor.data.load import load_data
from preceptor.data.records import Record
from preceptor.data.settings import DataSettings, Purpose


def folder_of(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"text\n{name}\n" if name.endswith(".csv") else name)
    return str(folder)


def both_ways(data):
    """The texts to train on, which are the same whether they are loaded or streamed."""
    (source,) = find_sources([data], DataSettings())
    texts = [each.text for each in load_data(data, purpose=Purpose.TRAIN).records]
    assert texts == [each.text for each in source.read() if isinstance(each, Record)]
    return texts


@pytest.mark.parametrize(
    "names",
    [
        ["MTS-TrainingSet.csv", "MTS-TestSet-1-2023.csv", "MTS-ValidationSet.csv"],
        ["trainset.csv", "devset.csv", "taskB_test1.csv", "held-out.csv", "eval.csv"],
        ["Train/a.csv", "Testing/a.csv"],
        ["wiki.train.txt", "wiki.test.txt", "valid.txt"],
        ["notes.csv", "test.csv"],
    ],
)
def test_only_the_train_files_of_a_folder_are_trained_on(names, tmp_path):
    folder = folder_of(tmp_path, *names)
    assert both_ways(folder) == both_ways(f"{folder}:train") == names[:1]
    assert sorted(both_ways(f"{folder}:all")) == sorted(names)


def test_a_word_in_a_documents_name_is_no_split(tmp_path):
    assert len(both_ways(folder_of(tmp_path, "blood test.txt", "training manual.txt", "latest.txt"))) == 3


@pytest.mark.parametrize("names", [["train.csv", "quiz.csv"], ["notes.csv", "blood_test.csv"]])
def test_a_file_of_no_clear_split_stops_training(names, tmp_path):
    with pytest.raises(UsageError, match=f"{names[1]}.*:all"):
        load_data(folder_of(tmp_path, *names), purpose=Purpose.TRAIN)


def test_a_column_of_splits_is_followed(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,Split\na,train\nb,Test\nc,dev\nd,\n")
    assert both_ways(str(path)) == ["a"]
    assert [each.text for each in load_data(path, purpose=Purpose.TEST).records] == ["b"]
    assert (both_ways(f"{path}:validation"), len(load_data(path).records)) == (["c"], 4)


def test_a_folder_that_datasets_saved_is_read(tmp_path):
    parts = {name: datasets.Dataset.from_dict({"text": [name]}) for name in ("train", "test")}
    datasets.DatasetDict(parts).save_to_disk(tmp_path / "both")
    assert both_ways(str(tmp_path / "both")) == both_ways(str(tmp_path / "both/train")) == ["train"]


@pytest.mark.parametrize("has_card", [False, True])
def test_the_subsets_of_a_hub_data_set_are_not_merged(has_card, tmp_path, monkeypatch):
    names = (
        {"en": "en-a.jsonl", "de": "de-a.jsonl"}
        if has_card
        else {"en": "en/train-0.jsonl", "de": "de/train-0.jsonl"}
    )
    configs = [
        {"config_name": name, "data_files": [{"split": "train", "path": f"{name}-*"}]} for name in names
    ]
    (tmp_path / "README.md").write_text(f"---\n{json.dumps({'configs': configs if has_card else []})}\n---\n")

    def download(_, file, **__):
        return (
            tmp_path / file
            if file == "README.md"
            else tiny.write_jsonl(tmp_path / "a.jsonl", [{"text": file}])
        )

    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda *_, **__: ["README.md", *names.values()])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(UsageError, match=r"several subsets.*hf:owner/name/"):
        load_data("hf:owner/name")
    assert [each.text for each in load_data("hf:owner/name/de:train").records] == [names["de"]]


def test_mts_dialog_has_its_published_splits_and_ktas_its_encoding(real_data):
    reading = DataSettings(prompt="dialogue", answer="section_text")
    parts = [
        load_data(f"{real_data}/mts_dialog:{split}", reading) for split in ("train", "validation", "test")
    ]
    assert [len(part.records) + part.skipped["empty answer"] for part in parts] == [1201, 100, 400]
    reading = DataSettings(prompt="Chief_complain", answer="KTAS_expert", encoding="latin-1")
    assert len(load_data(real_data / "ktas/data.csv", reading).records) == 1267
