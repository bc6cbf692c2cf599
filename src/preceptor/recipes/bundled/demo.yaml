description: A small model learns to file patient messages as one-line questions.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: sample
system: Summarise the patient's message as one short question.
show: 3
split: {train: rest, pair: 32, test: 24}
stages:
  - sft: {lr: 8e-4, batch_size: 4, validation: 6}
  - pairs: {max_new_tokens: 32}
  - dpo: {batch_size: 4}
  - eval: {model: [base, sft, dpo], max_new_tokens: 48}
