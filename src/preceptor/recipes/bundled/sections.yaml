description: Tell which of a note's 20 sections a stretch of conversation belongs to (MTS-Dialog).
model: HuggingFaceTB/SmolLM2-360M-Instruct
data: mts-dialog
answer: section_header
split: {train: rest, test: 20%}
stages:
  - sft: {epochs: 2, lr: 6e-4, validation: 100, validate_every: 138}
  - eval
