# The experiments. docs/pipeline.md lists the targets and explains the keys.

from snakemake.utils import min_version

min_version("9.0")


configfile: "params.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/modern.smk"
include: "workflow/rules/systems.smk"
include: "workflow/rules/records.smk"
