import pytest
import tiny


@pytest.fixture
def exam(tmp_path):
    rows = [
        {
            "question": f"Which drug suits case {n}{' of bleeding' * n}?",
            "options": ["aspirin", "heparin", "warfarin", "heparin" if n == 3 else "water"],
            "answer": n % 4,
            "subject": "blood" if n < 5 else "heart",
        }
        for n in range(8)
    ]
    return tiny.write_jsonl(tmp_path / "exam.jsonl", rows)
