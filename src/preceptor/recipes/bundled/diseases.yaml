description: List the diseases that a sentence mentions, as JSON (NCBI-disease).
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: ncbi-disease
show: 3
split: {train: rest, test: 20%}
stages:
  - sft: {epochs: 3, lr: 1e-3, rank: 32, batch_size: 16, validation: 128}
  - eval
