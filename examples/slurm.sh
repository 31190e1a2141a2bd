#!/bin/bash
#SBATCH --nodes=8 --ntasks-per-node=8 --gpus-per-node=8 --cpus-per-task=8
#SBATCH --time=24:00:00 --signal=INT@300
# Trains on 64 GPUs. The job saves and stops five minutes before its time ends; submit it again to continue.
scratch=/scratch/$USER
srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 mkdir -p "$scratch" || exit
export TMPDIR=$scratch
if [ -e run/checkpoint.safetensors ]; then
    srun --mpi=pmix scant resume run
else
    srun --mpi=pmix scant train photos --method cpc --encoder resnet50 --batch 2048 --time 70h -o run
fi
