use rule run_step as survey_text with:
    """Train the adaptive model without labels, and choose the words to review."""
    output:
        product="work/survey/{job}/predictions.tsv",
        usage="work/survey/{job}/usage.json",
        sheets="work/survey/{job}/sheets.json",
    log:
        "work/logs/survey/{job}.log",


use rule run_step as simulate_user with:
    """Answer a review sheet, or label random tokens, from the gold of the training set."""
    output:
        product="work/labelling/{job}/split.json",
    log:
        "work/logs/labelling/{job}.log",
