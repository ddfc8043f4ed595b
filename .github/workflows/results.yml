# Regenerates the benchmark's results when what they depend on changes. It commits nothing:
# the new records, tables and dvc.lock are in the artifact. docs/research/dvc.md has the rest.
name: Results

on:
  push:
    branches: [main]
    paths:
      - params.yaml
      - workflow/*.tsv
      - envs/requirements.txt
      - src/respell/experiment/versions.py
      - src/respell/experiment/corpus_formats.py
  pull_request:
    paths:
      - params.yaml
      - workflow/*.tsv
      - envs/requirements.txt
      - src/respell/experiment/versions.py
      - src/respell/experiment/corpus_formats.py
  workflow_dispatch:
    inputs:
      minutes:
        description: The time budget, in minutes
        type: choice
        options: ["15", "60", "120", "300"]
        default: "120"

permissions:
  contents: read

concurrency:
  group: results-${{ github.ref }}

jobs:
  regenerate:
    runs-on: ubuntu-24.04
    timeout-minutes: 340
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/environment

      # With the last run's work, this one goes on where that one's budget ended.
      - uses: actions/cache/restore@v5
        with:
          path: work
          key: work-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: work-
      - name: Drop the last run's summary, which a failure would otherwise publish
        run: rm -rf work/regenerated

      - name: Regenerate
        env:
          # Wikimedia asks for a way to reach whoever downloads.
          RESPELL_CONTACT: ${{ github.server_url }}/${{ github.repository }}
          MINUTES: ${{ inputs.minutes || '120' }}
          # A branch's first push has no commit before it, and a forced one may have lost it.
          BASE: ${{ github.event.pull_request.base.sha || (!github.event.created && !github.event.forced && github.event.before) || 'HEAD' }}
        run: ./run python -m respell.experiment regenerate --minutes "$MINUTES" --base "$BASE"

      - name: Publish the summary
        if: ${{ !cancelled() && hashFiles('work/regenerated/summary.md') != '' }}
        run: cat work/regenerated/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: results
          path: work/regenerated

      # A repository's caches share 10 GB, which dumps and sources would fill. What was extracted
      # from them stays. (A path with `!` would not do: the action ignores it inside a folder.)
      - name: Drop the downloads
        if: ${{ !cancelled() }}
        run: rm -rf work/downloads work/source
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: work
          key: work-${{ github.run_id }}-${{ github.run_attempt }}
