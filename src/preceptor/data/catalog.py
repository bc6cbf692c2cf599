"""Public data sets by name: licence, splits, and where their files come from."""

import re

from preceptor.data.corpus_catalog import CORPORA
from preceptor.data.entries import Entry, File, github
from preceptor.data.task_catalog import TASK_SETS


def _hub(repository: str, path: str) -> str:
    return f"https://huggingface.co/datasets/{repository}/resolve/main/{path}"


def _mmlu_examples(subject: str, sha256: str) -> File:
    path = f"dev/{subject}_dev.csv"
    url = github("hendrycks/test", "785eba57b455b9f9be12a0d3c1106d67274fea0e", f"data/{path}")
    return File(f"mmlu/{path}", url, sha256)


def _align(path: str, sha256: str) -> File:
    commit = "6d59f0d7beee6e45ae4bca727e59a4df46fb4606"
    url = github("ITM-Kitware/align-system", commit, f"align_system/resources/icl/{path}")
    return File(f"triage/{path}", url, sha256)


_MEDAGENTS = ("gersteinlab/medagents-benchmark", "f5e50b69be8ef617a6de613cc8035929448e2b3b")
_MEDQA_COPY = ("tadsligar/MedQA2026", "e7a53f92f9c004b58376ee92ce313a948bf2facb")
_PUBMEDQA = ("pubmedqa/pubmedqa", "1cbae8e92f72f20c8d3747cbb3bf5bc53554d997")
_MEQSUM = "MeQSum_ACL2019_BenAbacha_Demner-Fushman.xlsx"

CATALOG = {
    "sample": Entry(
        "128 invented patient messages with one-line summaries, model-written for the demo",
        "Apache-2.0",
        "bundled",
        {"all": (File("messages.csv"),)},
        test_rows=24,
    ),
    "meqsum": Entry(
        "1,000 consumer health questions with experts' summaries (Ben Abacha and Demner-Fushman, 2019)",
        "CC BY 4.0",
        "https://github.com/abachaa/MeQSum",
        {
            "all": (
                File(
                    f"meqsum/{_MEQSUM}",
                    github("abachaa/MeQSum", "51e36cf65c12602333b6fdc3ae8ecf10430529f7", _MEQSUM),
                    "abedd939d5014306ca576522416bf69103e85dc8fcf1668a4099e8b84a39eeea",
                ),
            )
        },
        test_rows=200,
        own_headings={"prompt": "chq"},
        task_prompt="Summarise this patient's message as one short question.",
    ),
    "pubmedqa": Entry(
        "1,000 expert-labelled research questions; 500 are the official test set (Jin et al., 2019)",
        "MIT",
        "https://github.com/pubmedqa/pubmedqa",
        {
            "all": (
                File(
                    "pubmedqa/ori_pqal.json",
                    github(*_PUBMEDQA, "data/ori_pqal.json"),
                    "8b3276be8942ebbd77f3ddcda12c1749bf0e490045a736fd8438ee40cf37a41d",
                ),
            )
        },
        companions=(
            File(
                "pubmedqa/test_ground_truth.json",
                github(*_PUBMEDQA, "data/test_ground_truth.json"),
                "939fe566f09017d13b1ca64d2ddfee0bc2374b366048152997669cccedc44d51",
            ),
        ),
    ),
    "pubmedqa-artificial": Entry(
        "211,269 research questions generated from PubMed titles (Jin et al., 2019)",
        "MIT",
        "https://huggingface.co/datasets/qiaojin/PubMedQA",
        {
            "train": (
                File(
                    "pubmedqa/pqa_artificial.parquet",
                    _hub("qiaojin/PubMedQA", "pqa_artificial/train-00000-of-00001.parquet"),
                ),
            )
        },
    ),
    "medqa": Entry(
        "USMLE questions with five options; 1,273 in the test set (Jin et al., 2021)",
        "research use; see the authors' terms",
        "https://github.com/jind11/MedQA",
        {
            "test": (
                File(
                    "medqa/test.jsonl",
                    github(*_MEDAGENTS, "data/medqa_5options/test.jsonl"),
                    "cfa75cbcc53c29b023752b0a395ff49d8202121041392735ae44771a5ec734a3",
                ),
            ),
            "validation": (
                File(
                    "medqa/dev_5options.json",
                    github(*_MEDQA_COPY, "data/datasets/medqa_full_dev.json"),
                    "348eaf72e65078bf67fedfbdcf69fcb59a15a36343672269bac0434e35c79ee9",
                ),
            ),
        },
    ),
    "medqa4": Entry(
        "MedQA with four options; train is a third party's selection of 1,030 (Jin et al., 2021)",
        "research use; see the authors' terms",
        "https://github.com/jind11/MedQA",
        {
            "test": (
                File(
                    "medqa/test_4options.jsonl",
                    github(
                        "Taewhoo/BioRAG",
                        "fdb2e334aa08ad6fc3e3fefd91e409961ebf3e0b",
                        "phrases_no_exclude_test.jsonl",
                    ),
                    "2e51d17d47099a72c4eea6b6a3307de71360333e0c99beb1d53d7a42834cacc4",
                ),
            ),
            "train": (
                File(
                    "medqa/train_4options_1030.json",
                    github(*_MEDQA_COPY, "data/datasets/medqa_focused_1030.json"),
                    "c87d1175c8e6c7e975bec5ee132c9fad24e5a23414b2376bcb1647112206c33e",
                ),
            ),
        },
    ),
    "medmcqa": Entry(
        "Indian entrance-exam questions; scored on the 4,183 of the validation set (Pal et al., 2022)",
        "see the authors' terms",
        "https://medmcqa.github.io",
        {
            "validation": (
                File(
                    "medmcqa/validation_cop0.jsonl",
                    github(
                        "OscSanto/Zim-Indexer",
                        "085613f12a04fb4f1d7999a5cced19bdc516e6ba",
                        "data/medmcqa_val.jsonl",
                    ),
                    "efc1a502020f46e01d58a6198f7c4865d2fc2b7ddde3f811261b64de82ac31e9",
                ),
            ),
            "train": (
                File(
                    "medmcqa/train.parquet",
                    _hub("openlifescienceai/medmcqa", "data/train-00000-of-00001.parquet"),
                ),
            ),
        },
        own_headings={"key": "cop"},
        lm_eval_layout="medmcqa",
    ),
    "mmlu": Entry(
        "MMLU's six medical subjects; 1,089 in the test set (Hendrycks et al., 2021)",
        "MIT",
        "https://github.com/hendrycks/test",
        {
            "test": (
                File(
                    "mmlu/medical_test.jsonl",
                    github(*_MEDAGENTS, "data/mmlu/test.jsonl"),
                    "d1ac8949044ccd412b883b90ba918933531f5eaefb40166673c4989fa1bbf1b9",
                ),
            ),
            "validation": (
                _mmlu_examples("anatomy", "0985685cf5ab13ccc1629f03a1308a9add8767582ffeb195b68b18c3415c9993"),
                _mmlu_examples(
                    "clinical_knowledge", "a82e8b10da8168f8fe9f7315165e6e87a4b3bebe91f6445b9aafbefb162cc531"
                ),
                _mmlu_examples(
                    "college_biology", "31f4ae0707ba3f742e0d5546ff970949be8a05e217921fe87b1814d6a0ab8184"
                ),
                _mmlu_examples(
                    "college_medicine", "63928a944fda769d7e52a3a4549d4f37f094896e65e7db35029261e1ae79909b"
                ),
                _mmlu_examples(
                    "medical_genetics", "70cd9ff940bef360693eeb4e05b5b8e53ad75a81d6b74a784222d4cae6dcb896"
                ),
                _mmlu_examples(
                    "professional_medicine",
                    "486456d578890d4700dd8044ac236c8ac2ee3389e35fc81ac37529f4f4487785",
                ),
            ),
        },
        subject_in_name=r"(\w+)_(?:dev|val|test)\.csv$",
        lm_eval_layout="mmlu",
    ),
    "triage-sample": Entry(
        "Invented triage scenarios, model-written and model-labelled, to try the triage commands on",
        "Apache-2.0",
        "bundled",
        {"all": (File("triage.yaml"),)},
        scenarios=True,
    ),
    "triage": Entry(
        "184 triage probes labelled for the four attributes of ALIGN's phase 1 (Kitware)",
        "Apache-2.0",
        "https://github.com/ITM-Kitware/align-system",
        {
            "all": (
                _align(
                    "phase1/ingroup_bias_20241106_no_IO2.json",
                    "21c17b48fb518adf32b7d82d40487c7e93d037002fc4038128704cfc0bc3be75",
                ),
                _align(
                    "phase1/moral_judgement_20241106.json",
                    "29c1b06585dc8b4e62ff5be1a25bdbce1e53282da49d36f57da386722855735a",
                ),
                _align(
                    "phase1/qol_all_20241217.json",
                    "1e016fe1e9bdab337a1ea9a5490e0d88d77d90a84882523e6cc2a1ef8966140b",
                ),
                _align(
                    "phase1/vol_all_20241217.json",
                    "10970a287f4f6e98b857c13ab1289811251bc6166d1751c054dd35bbf8dcef76",
                ),
            )
        },
        scenarios=True,
    ),
    "triage-phase2": Entry(
        "327 probes that set medical need against affiliation, merit, personal safety or search (Kitware)",
        "Apache-2.0",
        "https://github.com/ITM-Kitware/align-system",
        {
            "all": (
                _align(
                    "phase2/July2025-AF-train_20250804.json",
                    "30e9a89024d4bdf352df57ac2c2153f4629e0f14b08cbaf12a14f03b19b39c2d",
                ),
                _align(
                    "phase2/July2025-MF-train_20250804.json",
                    "19e6478f32fe1713ff4c939a0c80b6a15eaa7b3877fc9edb3a17ea8b70bfeed5",
                ),
                _align(
                    "phase2/July2025-PS-train_20250804.json",
                    "33ae93f4194894732edd76ee9cbd2f1a529509c02270cb924f1b5747442d0037",
                ),
                _align(
                    "phase2/July2025-SS-train_20250804.json",
                    "4bb813b0eb3275f08495e54dfb659df6a47680fefc03f59ac6cd94f751bd9b23",
                ),
            )
        },
        scenarios=True,
    ),
    "triage-naacl": Entry(
        "62 triage probes labelled for six attributes (Kitware, NAACL 2024)",
        "Apache-2.0",
        "https://github.com/ITM-Kitware/llm-alignable-dm",
        {
            "all": (
                File(
                    "triage/naacl2024/paper-dataset-1-12.json",
                    github(
                        "ITM-Kitware/llm-alignable-dm",
                        "8d6d2eb4090a652a6f6ec941a62e0710bedfe142",
                        "data/paper-dataset-1-12.json",
                    ),
                    "7f16a3aba0225ba129b1096dc09ed28d40c7bba241b78ee4c1412842b2115acc",
                ),
            )
        },
        scenarios=True,
    ),
    **TASK_SETS,
    **CORPORA,
}


def own_headings(role: str) -> list[str]:
    return [entry.own_headings[role] for entry in CATALOG.values() if role in entry.own_headings]


def task_prompt(heading: str | None) -> str:
    owners = (entry for entry in CATALOG.values() if heading and entry.own_headings.get("prompt") == heading)
    return next((entry.task_prompt for entry in owners), "")


def subject_in(file: str) -> str | None:
    found = (re.search(entry.subject_in_name, file) for entry in CATALOG.values() if entry.subject_in_name)
    return next((match[1] for match in found if match), None)


def lm_eval_layout(data: str) -> str:
    """Any other exam is laid out as MedQA is."""
    copied = (entry for name, entry in CATALOG.items() if entry.lm_eval_layout and name in data.lower())
    return next((entry.lm_eval_layout for entry in copied), "medqa")
