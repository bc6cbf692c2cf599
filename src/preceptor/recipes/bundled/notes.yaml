description: Draft a note's section from a visit (MTS-Dialog), then align on the model's own samples as the fact checker ranks them.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: mts-dialog
prompt: "Section: {section_header}\n{dialogue}"
show: 3
split: {train: rest, pair: 400, test: 20%}
stages:
  - sft: {lr: 5e-4, validation: 0}
  - pairs: {samples: 5, temperature: 0.6, max_new_tokens: 128, reward: "unsupported_claim,fact_precision,fact_recall=0.5"}
  - dpo: {loss: sigmoid, beta: 0.05, lr: 1e-4, batch_size: 4, validation: 0}
  - control
  - eval: {model: [sft, control, dpo], max_new_tokens: 128}
