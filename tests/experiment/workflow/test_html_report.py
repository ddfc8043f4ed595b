"""`snakemake --report`, from records alone."""

import base64
import re


def test_one_offline_file_has_the_tables_the_figures_the_rules_and_the_times(call, demo_records):
    output = call(demo_records, "snakemake", "demo", "--report", "report.html")
    assert "Missing metadata" not in output
    page = (demo_records / "report.html").read_text()
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=.https?:", page)

    embedded = dict(re.findall(r"filename=([\w.-]+);base64,([\w+/=]+)", page))
    results = demo_records / "results/demo"
    tables = {f"{path.stem}.html" for path in results.glob("tables/*.md")}
    figures = {path.name for path in results.glob("figures/*.svg")}
    assert {"all-learning-curves.svg", "accuracy-against-cpu.svg"} <= figures
    assert {"cpu-seconds.html", "estimate.html"} | tables | figures <= embedded.keys()
    assert "74.03" in base64.b64decode(embedded["accuracy.html"]).decode()
    assert all(f'"rule": "{rule}"' in page for rule in ("train_lstm", "train_nmt", "score_cell"))
