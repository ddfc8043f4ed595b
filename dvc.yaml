# Snakemake owns the job graph and work/. DVC tracks the params, the records and what follows from
# them. Every output is small and in git, so a fresh clone needs no remote.
stages:
  records:
    # Only what a change made stale is computed, whichever modern corpus the other records have.
    cmd: RESPELL_KEEP_OTHER_MODERN=1 snakemake records
    # What keys are made of. Source files are left out on purpose: see versions.py.
    deps:
      - src/respell/experiment/versions.py
      - workflow/corpora.tsv
      - workflow/modern.tsv
      - workflow/released.tsv
    params:
      - benchmark
    outs:
      - results/benchmark/records: {cache: false, persist: true}
      - results/benchmark/coverage: {cache: false, persist: true}
      - results/benchmark/descriptions: {cache: false, persist: true}
      - results/released: {cache: false, persist: true}
  tables:
    cmd: python -m respell.experiment report benchmark
    deps:
      - results/benchmark/records
      - results/benchmark/coverage
      - results/benchmark/descriptions
      - results/released
      - src/respell/experiment/report
      - src/respell/experiment/versions.py
      - workflow/corpora.tsv
      - workflow/modern.tsv
      - workflow/published.tsv
      - workflow/released.tsv
    params:
      - benchmark
    outs:
      - results/benchmark/scores.csv: {cache: false}
      - results/benchmark/tables: {cache: false}
      - results/benchmark/figures: {cache: false}
    metrics:
      - results/benchmark/metrics.json: {cache: false}
    plots:
      - results/benchmark/curve.csv: {cache: false, template: workflow/learning-curve.vl.json}
