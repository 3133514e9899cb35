import pandas as pd


def test_clean_takes_the_rules(shell, hourly):
    hourly.iloc[[30, 60, 100], 0] = [19.5, 26.5, 90]
    hourly.to_csv("data.csv")
    shell.run("clean data.csv -o out.csv --missing a=19.5 --bounds a=10:26.4 --keep 2024-01-05..2024-01-06")
    reasons = pd.read_csv("out.flags.csv").set_index("observed")["reason"]
    assert reasons[[19.5, 26.5, 90]].tolist() == ["a declared code", "outside the bounds", "kept as asked"]
    assert "LOW:HIGH" in shell.error("clean data.csv --bounds 5")
    assert "--missing needs cleaning" in shell.error("fit data.csv --missing 0 --no-clean")
