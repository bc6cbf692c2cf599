description: Fine-tune and align a model on your own questions and answers, given with --data.
show: 2
split: {train: rest, pair: 25%, test: 15%}
stages:
  - sft: {epochs: 2, lr: 2e-4}
  - pairs
  - dpo
  - eval
# Where each question has one right answer, fine-tuning on every row does more than DPO on some of them.
by_task:
  label: {without: [pair, pairs, dpo], sft: {epochs: 3, lr: 5e-4}}
  json: {without: [pair, pairs, dpo], sft: {epochs: 3, lr: 5e-4}}
