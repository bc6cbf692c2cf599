description: Tune on an exam's train split and sit its test split, as Lite-Me-LLaMA does for each benchmark.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: pubmedqa
kind: choice
split: {train: rest, test: 20%}
stages:
  - sft: {lr: 1e-4, epochs: 3}
  - eval
