"""The catalog's sets for writing notes, labelling and extracting."""

from preceptor.data.entries import Entry, File, github


def _mts(name: str, sha256: str) -> File:
    file = f"MTS-Dialog-{name}.csv"
    url = github("abachaa/MTS-Dialog", "3ff0801933608d6f570468c13125125fb5cabdea", f"Main-Dataset/{file}")
    return File(f"mts_dialog/{file}", url, sha256)


def _aci(name: str, sha256: str) -> tuple[File]:
    url = github(
        "wyim/aci-bench", "b909b2bb9cf1d19de08df15cddde7bd0179665e4", f"data/challenge_data/{name}.csv"
    )
    return (File(f"aci_bench/{name}.csv", url, sha256),)


def _ncbi(name: str, sha256: str) -> tuple[File]:
    path = f"benchmarks/%5BNER%5DNCBI_Disease/datasets/full_set/{name}.tsv"
    url = github("BIDS-Xu-Lab/Biomedical-NLP-Benchmarks", "e607a812d87df151f310a9dd3677cfc21924f192", path)
    return (File(f"ncbi_disease/{name}.tsv", url, sha256),)


TASK_SETS = {
    "mts-dialog": Entry(
        "1,701 short visits, each with a section of its note and that section's header (Ben Abacha et "
        "al., 2023)",
        "CC BY 4.0",
        "https://github.com/abachaa/MTS-Dialog",
        {
            "train": (
                _mts("TrainingSet", "65a28681dd59fc159681ea026e44610f2af7bc64a0e7f892d763eb03d9f503dc"),
            ),
            "validation": (
                _mts("ValidationSet", "227206520c4534381c0d7fba6d3f09319a9af5a6d9603a93c0341af1198e3958"),
            ),
            "test": (
                _mts(
                    "TestSet-1-MEDIQA-Chat-2023",
                    "b4d38dd2c99b2e9860099abcf653f1e0f3e9b69f9fcc45be2a2699b37a4d2f37",
                ),
                _mts(
                    "TestSet-2-MEDIQA-Sum-2023",
                    "226644466ed3af82382b327a3e684aab70aa605b96cfd93b04f584f1826ab1a6",
                ),
            ),
        },
        columns={"prompt": "dialogue", "answer": "section_text"},
    ),
    "aci-bench": Entry(
        "127 whole visits, each with its full note; the test is the first of three (Yim et al., 2023)",
        "CC BY 4.0",
        "https://github.com/wyim/aci-bench",
        {
            "train": _aci("train", "6c778d4ac5e6cc6f1964786f9286e8d765c210f22ed6b57f83aff8497409cea4"),
            "validation": _aci("valid", "6629e89e3fb409d2b3eceab60dc7b32fe1d3fb8d4e07795039284965522aa4d0"),
            "test": _aci(
                "clinicalnlp_taskB_test1", "5cc4008e68545f84913744a8e493a58bdf17ba7e1b7a0be46d6943d6bfca9471"
            ),
        },
        columns={"prompt": "dialogue", "answer": "note"},
    ),
    "ncbi-disease": Entry(
        "7,287 sentences of abstracts, each with the diseases that it mentions as JSON (the NCBI disease "
        "corpus)",
        "Apache-2.0 for this copy; see NCBI's terms",
        "https://github.com/BIDS-Xu-Lab/Biomedical-NLP-Benchmarks",
        {
            "train": _ncbi("train", "26df55fb9da14f52834c7c7238ec30af271aa4e3bbe2256ef96cab2c0a7e159b"),
            "validation": _ncbi("dev", "a91324724fa0783ef3096f060580e6b4e8dfdf83664d48e77951a45b693c0eaa"),
            "test": _ncbi("test", "ca56aff802f8c8849793e806914636f7c9d8bf03bbd88c66402266289beb3995"),
        },
        tagged="diseases",
    ),
}
