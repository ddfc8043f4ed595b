import pytest

import respell

GOLD = "Vnd\tund\nein\tein\n,\t,\n\t.\n\ntheil\tTeil\nſo\tso\n"


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(*tables):
        paths = [tmp_path / f"{number}.tsv" for number in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            path.write_text(table, "utf-8")
        return respell.evaluate(*paths[:2], against=(*paths, None)[2])

    return evaluate


def test_words_are_scored_in_lower_case(evaluate):
    predicted = "Vnd\tUnd\nein\teine\n,\t,\n\t\n\ntheil\tteil\nſo\t\n"
    assert evaluate(GOLD, predicted, GOLD) == respell.Evaluation(
        tokens=4,
        accuracy=50,
        cer=100 * 3 / 12,
        identity_accuracy=25,
        changed_accuracy=100 * 2 / 3,
        unchanged_accuracy=0,
        against=respell.Comparison(100, 0, 0, 2, pytest.approx(0.5)),
    )


def test_a_normalized_header_is_not_a_token(evaluate):
    assert evaluate(f"old\tnew\n{GOLD}", f"old\talt\n{GOLD}").accuracy == 100


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (GOLD.replace("ein\tein\n", ""), r"1\.tsv, line 2: the token is ',', but line 2 .* 'ein'"),
        (GOLD + "mehr\tmehr\n", r"6 tokens, but .*0\.tsv has 5"),
    ],
)
def test_other_tokens_are_refused(evaluate, predicted, message):
    with pytest.raises(respell.RespellError, match=message):
        evaluate(GOLD, predicted)
