description: Fine-tune and align a model on your own questions and answers.
show: 2
split: {train: rest, pair: 25%, validation: 10%, test: 15%}
stages:
  - sft: {data: [train, pair], epochs: 4, patience: 2, lr: 2e-4}
  - pairs
  - dpo
  - choose
  - eval
# Where each question has one right answer, fine-tuning on every row does more than DPO on some of them.
by_task:
  label: {without: [pair, validation, pairs, dpo, choose], sft: {data: train, lr: 5e-4}}
  json: {without: [pair, validation, pairs, dpo, choose], sft: {data: train, lr: 5e-4}}
