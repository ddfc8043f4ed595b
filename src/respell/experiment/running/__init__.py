"""Running the pipeline: what jobs cost, their order, resuming, and regenerating within a budget."""
