"""Wires the steps of a Riffle job together on Spark.

Rows are two binary columns that only Riffle understands. Spark divides and sorts them by
their bytes, and each task pipes its share through the riffle program; wire.go describes the
pipes. The one argument is a folder that holds the wiring and the job.
"""

import json
import math
import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from pathlib import Path
from typing import IO, TypedDict

import pyarrow as pa
from pyspark import SparkFiles, StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession

REPORT_CHANNEL = -1
OUTPUT_SCHEMA = "crossing int, key binary, row binary"


class Input(TypedDict):
    step: int
    crossing: int


class Step(TypedDict):
    name: str
    tasks: int
    inputs: list[Input]
    sortBy: list[str]
    keep: str


class Wiring(TypedDict):
    name: str
    launcher: int
    program: str
    directory: str
    folder: str
    steps: list[Step]
    stopOnErrors: int
    taskBytes: int


class Report(TypedDict):
    error: str
    rowErrors: int
    shuffled: dict[str, int]


def write_column(pipe: IO[bytes], values: pa.Array) -> None:
    _, offsets, data = values.buffers()
    first, last = 4 * values.offset, 4 * (values.offset + len(values))
    (start,), (end,) = struct.unpack_from("<i", offsets, first), struct.unpack_from("<i", offsets, last)
    pipe.write(struct.pack("<I", len(values)))
    pipe.write(offsets[first : last + 4])
    pipe.write(data[start:end])


def read_exactly(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data


def read_column(pipe: IO[bytes]) -> pa.Array:
    (count,) = struct.unpack("<I", read_exactly(pipe, 4))
    offsets = read_exactly(pipe, 4 * (count + 1))
    data = read_exactly(pipe, int.from_bytes(offsets[-4:], "little"))
    return pa.Array.from_buffers(pa.binary(), count, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def feed(pipe: IO[bytes], job: bytes, batches: Iterable[pa.RecordBatch]) -> None:
    """Leaves the pipe open after the last row: closing it tells the task to give up."""
    try:
        write_column(pipe, pa.array([job], pa.binary()))
        for batch in batches:
            if batch.num_rows and "row" in batch.schema.names:
                write_column(pipe, batch.column("row").cast(pa.binary()))
        pipe.write(struct.pack("<II", 0, 0))
        pipe.flush()
    except BrokenPipeError:
        for _ in batches:  # The task has ended early, and says why itself.
            pass
    except BaseException:
        pipe.close()
        raise


def run_task(program: str, directory: str, job: bytes, step: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    context = TaskContext.get()
    assert context is not None
    numbers = (step, context.partitionId(), context.taskAttemptId(), context.cpus())
    if not os.path.isdir(directory):
        raise RuntimeError(f"riffle: an executor has no folder {directory}; start the job in one that every node mounts at the same path")
    with tempfile.TemporaryFile() as complaints:
        command = [os.path.abspath(SparkFiles.get(program)), "spark-task", *map(str, numbers)]
        child = subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints)
        assert child.stdin is not None and child.stdout is not None
        feeder = threading.Thread(target=feed, args=(child.stdin, job, batches), daemon=True)
        feeder.start()
        try:
            crossing = 0
            while crossing != REPORT_CHANNEL:
                (crossing,) = struct.unpack("<i", read_exactly(child.stdout, 4))
                keys, rows = read_column(child.stdout), read_column(child.stdout)
                crossings = pa.repeat(pa.scalar(crossing, pa.int32()), len(rows))
                yield pa.RecordBatch.from_arrays([crossings, keys, rows], ["crossing", "key", "row"])
            feeder.join()
        except EOFError:
            code = child.wait()
            complaints.seek(0)
            raise RuntimeError(f"riffle: a task ended with code {code}: {complaints.read(4000).decode(errors='replace')}") from None
        finally:
            child.terminate()
            child.stdout.close()
            child.wait()


class Driver:
    def __init__(self, wiring: Wiring, job: bytes) -> None:
        self.wiring, self.job = wiring, job
        self.outputs: list[DataFrame] = []
        self.reports: list[list[Report]] = []
        # Every task must stay the one range that it was dealt.
        self.spark = SparkSession.builder.appName(wiring["name"]).config("spark.sql.adaptive.enabled", "false").getOrCreate()
        self.spark.sparkContext.addFile(Path(wiring["program"]).as_uri())

    def dealt(self, step: Step) -> DataFrame:
        """Returns a partition for each of a step's tasks."""
        if not step["inputs"]:
            return self.spark.range(0, step["tasks"], 1, step["tasks"])
        feeders = [(self.reports[i["step"]], str(i["crossing"])) for i in step["inputs"]]
        size = sum(report["shuffled"].get(crossing, 0) for reports, crossing in feeders for report in reports)
        tasks = step["tasks"] or max(math.ceil(size / self.wiring["taskBytes"]), *(len(reports) for reports, _ in feeders))
        rows = reduce(DataFrame.union, (self.outputs[i["step"]].where(f"crossing = {i['crossing']}") for i in step["inputs"]))
        return rows.select("key", "row").repartitionByRange(tasks, "key").sortWithinPartitions(*step["sortBy"]).select("row")

    def run_step(self, number: int, step: Step) -> None:
        self.spark.sparkContext.setJobDescription(step["name"])
        task = partial(run_task, Path(self.wiring["program"]).name, self.wiring["directory"], self.job, number)
        output = self.dealt(step).mapInArrow(task, OUTPUT_SCHEMA)
        folder = Path(self.wiring["folder"])
        if step["keep"] == "executors":
            output = output.persist(StorageLevel.DISK_ONLY)
        elif step["keep"] == "storage":
            path = f"file:{folder / f'output-{number}'}"
            output.write.parquet(path)
            output = self.spark.read.schema(OUTPUT_SCHEMA).parquet(re.sub(r"[][{}*?\\]", r"\\\g<0>", path))  # Spark reads it as a glob.
        # A report's key is its task's number.
        texts = [bytes(r.row) for r in sorted(output.where(f"crossing = {REPORT_CHANNEL}").collect(), key=lambda r: bytes(r.key))]
        self.outputs.append(output)
        self.reports.append([json.loads(text) for text in texts])
        written = folder / f"step-{number}.new"
        written.write_bytes(b"[" + b",".join(texts) + b"]")
        written.rename(written.with_suffix(".json"))

    def has_failed(self) -> bool:
        reports = [report for step in self.reports for report in step]
        return any(report["error"] for report in reports) or 0 < self.wiring["stopOnErrors"] <= sum(report["rowErrors"] for report in reports)

    def run(self) -> None:
        try:
            for number, step in enumerate(self.wiring["steps"]):
                self.run_step(number, step)
                if self.has_failed():
                    return
        finally:
            self.spark.stop()


def follow(launcher: int) -> None:
    """Ends the job if the launcher is killed, since nothing would publish its result."""
    while True:
        time.sleep(1)
        try:
            os.kill(launcher, 0)
        except ProcessLookupError:
            os.killpg(0, signal.SIGTERM)


def main() -> None:
    private = Path(sys.argv[1])
    job = (private / "job").read_bytes()
    (private / "job").unlink()
    wiring: Wiring = json.loads((private / "wiring.json").read_bytes())
    if os.name == "posix":
        threading.Thread(target=follow, args=(wiring["launcher"],), daemon=True).start()
    Driver(wiring, job).run()


if __name__ == "__main__":
    main()
