description: The chain of Lite-Me-LLaMA at the size of a laptop. Curate, pre-train, instruction-tune, examine.
model: HuggingFaceTB/SmolLM2-135M
stages:
  - curate: {name: corpus, data: [bc5cdr, c4-sample], against: [pubmedqa, medqa, medmcqa]}
  - pretrain:
      data: corpus
      general: corpus:c4_sample
      max_length: 512
      batch_size: 4
      max_steps: 25
      lr: 1e-3
      validation_tokens: 8000
      validate_every: 25
  - curate: {name: instructions, data: medquad, against: [pubmedqa, medqa, medmcqa]}
  - sft: {data: instructions, max_length: 256, batch_size: 4, max_steps: 16, validation: 8}
  - eval: {data: [pubmedqa, medqa, medmcqa]}
limit: 40  # questions of each exam
