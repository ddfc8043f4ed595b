rule run_step:
    """Run one step of the plan. Each rule takes all from here but its outputs and its log."""
    input:
        steps_before,
    log:
        "work/logs/{job}.log",
    priority: turn
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=requested("memory_mb"),
        runtime=requested("minutes"),
        gpu=requested("gpus"),
    shell:
        "python -m respell.experiment --log {log:q} step {output.product:q}"
