#!/usr/bin/env bash
# Run a command beside a Slurm of one node, then print Slurm's log of the jobs that ended.
# All of it lives in namespaces of its own, which have only a loopback and end with this script.
set -euo pipefail
[[ $$ == 1 ]] || exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"

PATH=$PATH:/usr/sbin
hostname localhost
ip link set lo up
# With 127.0.0.1 alone, Slurm resolves no name at all.
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state
SlurmdSpoolDir=$state
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$state/jobs.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF

# Snakemake's plugin keeps SLURM_CONF from the srun that it calls within a job.
mkdir "$state/bin"
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$state/bin/srun"
chmod +x "$state/bin/srun"
PATH=$state/bin:$PATH

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munge.pid" --log-file "$state/munge.log" --seed-file "$state/munge.seed"
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader --states idle | grep -q idle; do sleep 1; done' ||
  { cat "$state"/slurm*.log; exit 1; }

"$@"
cat "$state/jobs.log"
