"""Taps to counts in Polars. It has a file of its own, so that it does not wait for pandas."""

import polars as pl


def counts(folder: str, duplicates: str, output: str) -> str:
    taps = pl.scan_csv(f"{folder}/*.csv")
    taps = taps.unique() if duplicates == "drop" else taps
    slot = pl.col("time").str.to_datetime("%Y-%m-%d %H:%M:%S").dt.truncate("15m")
    taps.group_by(slot, "stationID", "status").len().collect(engine="streaming").write_csv(output)
    return pl.__version__
