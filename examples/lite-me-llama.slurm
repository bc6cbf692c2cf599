#!/bin/bash
# Lite-Me-LLaMA's continued pre-training, on 5 machines with 8 GPUs of 80 GB each.
#
# First, in an activated environment on a shared file system:
#   against="--against pubmedqa --against medqa --against medmcqa --against mmlu"
#   cluster="--executor slurm --slurm-partition cpu --slurm-time 48:00:00"
#   preceptor curate pile-pmc pile-pubmed pile-nih healix-shot guidelines --out corpus $against $cluster
#   preceptor curate fineweb --out web $against $cluster
# Then `sbatch examples/lite-me-llama.slurm`. Submitting it again resumes from the last checkpoint.
#
#SBATCH --job-name=lite-me-llama
#SBATCH --nodes=5
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=7-00:00:00
set -euo pipefail

first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)

srun torchrun --nnodes "$SLURM_NNODES" --nproc-per-node 8 \
  --rdzv-backend c10d --rdzv-endpoint "$first:29500" --rdzv-id "$SLURM_JOB_ID" \
  -m preceptor pretrain corpus --general web --general-share 0.2 \
  --model meta-llama/Meta-Llama-3-8B --out runs/lite-me-llama --full --shard \
  --max-length 8192 --batch-size 1920 --epochs 1 --lr 1e-5 --warmup 0.05 --weight-decay 1e-5 \
  --seed 1234 --save-every 100 --validate-every 100
