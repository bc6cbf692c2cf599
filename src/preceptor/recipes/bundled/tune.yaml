description: Fine-tune and align a model on your own questions and answers, given with --data.
show: 2
split: {train: rest, pair: 25%, test: 15%}
stages:
  - sft: {epochs: 2, lr: 2e-4}
  - pairs
  - dpo
  - eval
