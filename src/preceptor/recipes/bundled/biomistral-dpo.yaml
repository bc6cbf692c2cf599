description: The published settings of Murphy's "Efficient Alignment of Medical Language Models using DPO".
model: BioMistral/BioMistral-7B
data: pubmedqa-artificial
kind: chat
quantize: true
# The paper divides 5,000 questions 90/5/5 for SFT; its last 250 play no part in training.
split: {train: 4750, pair: 5000, test: 500}
stages:
  - sft:
      rank: 64
      alpha: 16
      dropout: 0.1
      targets: [q_proj, k_proj, v_proj, o_proj]
      lr: 2e-5
      schedule: cosine
      batch_size: 4
      max_length: 2048
      epochs: 1
      validation: 0.05263  # 250 of 4,750
  - pairs
  - dpo:
      rank: 128
      alpha: 128
      dropout: 0.05
      targets: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
      lr: 5e-6
      schedule: cosine
      batch_size: 32  # 8, accumulated 4 times
      epochs: 1
      loss: sigmoid
      beta: 0.01
      validation: 0.1
      validate_every: 100
  - eval
