description: Answer research questions from an abstract (PubMedQA). No official test PMID is trained on.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: pubmedqa
kind: chat
show: 2
split: {train: 120, pair: 60, test: 100}
stages:
  - sft: {lr: 5e-4}
  - pairs: {max_new_tokens: 128}
  - dpo
  - eval: {max_new_tokens: 128}
