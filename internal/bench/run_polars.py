"""Runs one Polars query from files to a file, each CSV or Parquet as its name says."""

import argparse
from pathlib import Path

import polars as pl

PLAIN_TYPES: dict[str, pl.DataType] = {
    "BIGINT": pl.Int64(),
    "DATE": pl.Date(),
    "INTEGER": pl.Int32(),
    "VARCHAR": pl.String(),
}


def polars_type(sql_type: str) -> pl.DataType:
    if sql_type.startswith("DECIMAL("):
        precision, scale = sql_type.removeprefix("DECIMAL(").removesuffix(")").split(",")
        return pl.Decimal(int(precision), int(scale))
    return PLAIN_TYPES[sql_type]


def scan(path: str, columns: list[str]) -> pl.LazyFrame:
    """Opens a file whose columns are given as NAME:SQL_TYPE."""
    if path.endswith(".parquet"):
        return pl.scan_parquet(path, glob=False)
    schema: dict[str, pl.DataType] = {}
    for column in columns:
        name, sql_type = column.split(":")
        schema[name] = polars_type(sql_type)
    return pl.scan_csv(path, schema=schema, glob=False)


def write(query: pl.LazyFrame, path: str, streaming: bool) -> None:
    parquet = path.endswith(".parquet")
    if streaming and parquet:
        query.sink_parquet(path, compression="snappy", engine="streaming")
    elif streaming:
        query.sink_csv(path, engine="streaming")
    elif parquet:
        query.collect(engine="in-memory").write_parquet(path, compression="snappy")
    else:
        query.collect(engine="in-memory").write_csv(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["in-memory", "streaming"])
    parser.add_argument("query", help="an expression over pl and the tables, named as their files")
    parser.add_argument("output")
    parser.add_argument("--table", action="append", nargs="+", metavar=("PATH", "NAME:SQL_TYPE"))
    args = parser.parse_args()

    tables: dict[str, pl.LazyFrame] = {Path(path).stem: scan(path, columns) for path, *columns in args.table}
    query: pl.LazyFrame = eval(args.query, {"pl": pl, **tables})
    write(query, args.output, streaming=args.engine == "streaming")


if __name__ == "__main__":
    main()
