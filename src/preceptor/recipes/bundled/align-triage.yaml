description: Triage decisions steered to four attributes, by the published deciders and the default one.
data: triage
stages:
  - triage: {deciders: [baseline, zero-shot, few-shot, aligned]}
