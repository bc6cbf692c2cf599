description: Answer research questions from an abstract (PubMedQA). No official test PMID is trained on.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: pubmedqa
kind: chat
show: 2
split: {train: 120, pair: 280, test: 100}
stages:
  - sft: {lr: 5e-4}
  - pairs: {samples: 4, temperature: 0.5, max_new_tokens: 128, reward: "helpfulness=3,verdict_agreement"}
  - dpo: {lr: 1e-4, epochs: 2, validation: 0}
  - control
  - eval: {max_new_tokens: 128}
