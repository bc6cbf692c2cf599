description: The published settings of Lite-Me-LLaMA, on those of its sources that are public.
model: meta-llama/Meta-Llama-3-8B
seed: 1234
stages:
  - curate:
      name: corpus
      data: [pile-pmc, pile-pubmed, pile-nih, healix-shot, guidelines]
      against: [pubmedqa, medqa, medmcqa, mmlu]
  - curate: {name: web, data: fineweb, against: [pubmedqa, medqa, medmcqa, mmlu]}
  - pretrain:
      data: corpus
      general: web
      general_share: 0.2  # medical to general 4:1
      full: true
      lr: 1e-5
      warmup: 0.05
      weight_decay: 1e-5
      batch_size: 1920  # 3, accumulated 16 times, on 40 GPUs
      max_length: 8192
      epochs: 1
  - curate:
      name: instructions
      # The paper also used mmlu-instructions, which are test questions, and four sets with no public copy that we know of.
      data: [flashcards, wikidoc-patient, wikidoc, mediqa, liveqa, medicationqa, forum, medinstruct, dolly]
      min_tokens: 20
      against: [pubmedqa, medqa, medmcqa, mmlu]
  - sft:
      data: instructions
      rank: 64
      alpha: 128
      dropout: 0
      lr: 1e-4
      warmup: 0.01
      weight_decay: 1e-5
      epochs: 1
  - eval: {data: [pubmedqa, medqa, medmcqa]}
