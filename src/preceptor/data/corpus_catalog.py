"""The catalog's corpora and instruction sets: Lite-Me-LLaMA's public sources, and three small ones."""

from typing import Any

from preceptor.data.entries import Entry, File, github

TERMS = "see its page"
MEDICAL_QUESTION = "Answer this medical question accurately."
PATIENT_QUESTION = "Answer this patient's question in plain words."
# These sets repeat one instruction in every row, and the task prompt takes its place.
_INPUT_AND_OUTPUT = {"prompt": "input", "answer": "output"}


def _on_hub(description: str, repository: str, files: str = "*", **details: Any) -> Entry:
    return Entry(
        description,
        TERMS,
        f"https://huggingface.co/datasets/{repository}",
        hub=(repository, files),
        **details,
    )


def _pile(description: str, subset: str) -> Entry:
    whole = f"{description}, from The Pile, all of which is downloaded (hundreds of GB)"
    return _on_hub(whole, "monology/pile-uncopyrighted", "train/*", marked=f'"{subset}"}}')


def _meadow(description: str, name: str, instruction: str) -> Entry:
    return _on_hub(
        f"{description} (Han et al., 2023)",
        f"medalpaca/medical_meadow_{name}",
        columns=_INPUT_AND_OUTPUT,
        instruction=instruction,
    )


def _bc5cdr(name: str, sha256: str) -> File:
    url = github(
        "microsoft/BioGPT", "648f7d6503c038b44e70b7510bf431c7be94e891", f"data/BC5CDR/raw/{name}.json"
    )
    return File(f"corpus/bc5cdr/{name}.json", url, sha256)


CORPORA = {
    "sample-documents": Entry(
        "13 invented ward notices with planted copies and faults, model-written for the demo",
        "Apache-2.0",
        "bundled",
        {"train": (File("documents.jsonl"),)},
    ),
    "bc5cdr": Entry(
        "1,500 PubMed abstracts on drugs and diseases, as text (Li et al., BioCreative V)",
        "public domain",
        "https://ftp.ncbi.nlm.nih.gov/pub/lu/BC5CDR/",
        {
            "train": (
                _bc5cdr("train", "f0bf995e30faed6f4016e9868345bb9759b29c57622871c383dc9755edc9fa1c"),
                _bc5cdr("valid", "cf299b8a72780d5f5e450d65c0f2c977da20a7458b5d71a795466a35172f515d"),
                _bc5cdr("test", "9072c3a3dbf641e9f667c05a8b8b14c91cd7b71980c077e7e67b4b16429b825f"),
            )
        },
    ),
    "c4-sample": Entry(
        "300 general web pages from C4 (Raffel et al., 2020)",
        TERMS,
        "https://huggingface.co/datasets/allenai/c4",
        {
            "train": (
                File(
                    "corpus/c4_demo.jsonl",
                    github(
                        "hiyouga/LLaMA-Factory",
                        "ff6d4d12eeb035d6ce06805a5733dd7b29f2ac30",
                        "data/c4_demo.jsonl",
                    ),
                    "f51528081ef22279f2840c02c4cd7cdfc372138be0817c5b8714d200af692b78",
                ),
            )
        },
    ),
    "medquad": Entry(
        "Questions and answers from NIH websites, in XML for `curate` (Ben Abacha and Demner-Fushman, 2019)",
        "CC BY 4.0",
        "https://github.com/abachaa/MedQuAD",
        {
            "train": (
                File(
                    "medquad",
                    "https://github.com/abachaa/MedQuAD/archive/577bd37b96c02d1833b2c9eed2de9f96964e96cb.zip",
                ),
            )
        },
        instruction=PATIENT_QUESTION,
    ),
    "pile-pmc": _pile("PubMed Central articles", "PubMed Central"),
    "pile-pubmed": _pile("PubMed abstracts", "PubMed Abstracts"),
    "pile-nih": _pile("NIH grant abstracts", "NIH ExPorter"),
    "healix-shot": _on_hub("Medical text from many sources", "health360/Healix-Shot"),
    "guidelines": _on_hub(
        "Clinical guidelines, as collected for Meditron",
        "epfl-llm/guidelines",
        columns={"text": "clean_text"},
    ),
    "fineweb": _on_hub(
        "General web text: FineWeb's sample of 10 billion tokens", "HuggingFaceFW/fineweb", "sample/10BT/*"
    ),
    "flashcards": _meadow("Anki medical flashcards", "medical_flashcards", MEDICAL_QUESTION),
    "wikidoc": _meadow("Questions on WikiDoc's textbook", "wikidoc", MEDICAL_QUESTION),
    "wikidoc-patient": _meadow(
        "Questions on WikiDoc's patient pages", "wikidoc_patient_information", PATIENT_QUESTION
    ),
    "mmlu-instructions": _meadow(
        "MMLU's test questions as instructions; `curate --against mmlu` removes them",
        "mmmlu",
        "Answer with the letter of the right option.",
    ),
    "mediqa": _on_hub(
        "Consumer health questions with context (Han et al., 2023)",
        "medalpaca/medical_meadow_mediqa",
        instruction="Answer the question from the text that follows it.",
    ),
    "liveqa": _on_hub(
        "Consumer health questions from TREC 2017, in a third party's copy",
        "truehealth/liveqa",
        instruction=PATIENT_QUESTION,
    ),
    "medicationqa": _on_hub(
        "690 questions on medicines, in a third party's copy",
        "truehealth/medicationqa",
        instruction="Answer this question about a medicine.",
    ),
    "forum": _on_hub(
        "Patients' questions and doctors' replies from HealthCareMagic",
        "lavita/ChatDoctor-HealthCareMagic-100k",
        columns=_INPUT_AND_OUTPUT,
        instruction=PATIENT_QUESTION,
    ),
    "medinstruct": _on_hub(
        "52,000 model-written medical instructions, from AlpaCare",
        "lavita/AlpaCare-MedInstruct-52k",
        instruction="Carry out this medical task.",
    ),
    "dolly": _on_hub(
        "15,000 general instructions (Conover et al., 2023)",
        "databricks/databricks-dolly-15k",
        instruction="Carry out this task.",
    ),
}
