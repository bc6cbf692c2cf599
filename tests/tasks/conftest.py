import csv
import json

import pytest
import tiny

CLINICS = {"heart": "Cardiology", "skin": "Dermatology", "knee": "Orthopaedics"}


@pytest.fixture(scope="session")
def write_csv():
    def write(path, rows):
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(rows)
        return path

    return write


@pytest.fixture(scope="session")
def referrals():
    def rows(count):
        parts = list(CLINICS) * count
        body = [
            [f"{n:05}", str(20 + n), f"Letter {n} on the {parts[n]}", CLINICS[parts[n]]] for n in range(count)
        ]
        return [["Number", "Age", "Letter", "Clinic"], *body]

    return rows


@pytest.fixture(scope="session")
def router(base, tmp_path_factory, write_csv, referrals):
    """A run of `tune` on labels, with a template of two columns."""
    import preceptor

    folder = tmp_path_factory.mktemp("router")
    reading = preceptor.DataSettings(prompt=r"Age {Age}\n{letter}", answer="Clinic", accuracy=0.8)
    data = write_csv(folder / "referrals.csv", referrals(90))
    overrides = ["sft.lr=1e-2", "sft.epochs=8", "sft.batch_size=8"]
    return preceptor.run_recipe(
        "tune", folder / "tune", data=data, model=base, reading=reading, overrides=overrides
    )


@pytest.fixture(scope="session")
def extractor(base, tmp_path_factory):
    """A run of `sft` on JSON, too short to have learned its form."""
    import preceptor

    folder = tmp_path_factory.mktemp("extractor")
    rows = [
        {"Note": f"Takes drug{n}", "Found": {"drugs": [f"drug{n}"], "urgent": n % 2 == 0}} for n in range(20)
    ]
    rows[3]["Found"] = json.dumps({"urgent": False, "drugs": ["drug3"]}, indent=2)
    data, reading = (
        tiny.write_jsonl(folder / "notes.jsonl", rows),
        preceptor.DataSettings(prompt="Note", answer="Found"),
    )
    preceptor.sft(data, base, folder / "run", preceptor.TrainSettings(max_steps=2, validation=2), reading)
    return folder / "run"
