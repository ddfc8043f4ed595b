# The manual as a site: `./run mkdocs serve`, or `./run mkdocs build` into site/.
# The hook lays the site out as the repository is, so the paths here start at its root.
site_name: respell
hooks: [docs/theme/hooks.py]
theme:
  name: readthedocs
  highlightjs: false  # It would be loaded from the web.
extra_css: [docs/theme/style.css]
use_directory_urls: false
watch: [README.md, CHANGELOG.md]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: README.md
  - Guide:
      - docs/guide/install.md
      - docs/guide/letter.md
      - docs/guide/spreadsheet.md
      - docs/guide/word.md
      - docs/guide/transkribus.md
      - docs/guide/tei.md
      - docs/guide/correct.md
      - docs/guide/trust.md
      - docs/guide/search.md
      - docs/guide/language.md
  - Reference:
      - docs/reference/commands.md
      - docs/reference/api.md
      - docs/reference/formats.md
      - docs/reference/xml.md
      - docs/reference/editor.md
      - docs/reference/labels.md
      - docs/reference/rules.md
      - docs/reference/languages.md
      - docs/reference/models.md
      - docs/reference/limits.md
      - docs/reference/speed.md
      - CHANGELOG.md
  - Research:
      - docs/research/pipeline.md
      - docs/research/params.md
      - docs/research/extend.md
      - docs/research/dvc.md
      - docs/research/clusters.md
      - docs/research/data.md
      - docs/research/adaptive.md
      - docs/research/noisy-channel.md
      - docs/research/nmt.md
      - docs/research/baselines.md
      - docs/research/results.md
      - docs/research/records.md
      - docs/research/architecture.md
