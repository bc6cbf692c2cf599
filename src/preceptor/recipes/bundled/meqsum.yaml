description: Summarise patients' questions (MeQSum), with a control that shows whether DPO itself helps.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: meqsum
show: 3
split: {train: rest, pair: 240, test: 200}
stages:
  - sft: {lr: 5e-4}
  - pairs: {max_new_tokens: 64}
  - dpo
  - control
  - eval: {max_new_tokens: 64}
