"""Input that is too large is refused with advice, and input that fits is not."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from queryzoo import limits
from queryzoo.logs.columnar import Lists
from queryzoo.logs.read import PREPARING, read_log
from queryzoo.tables import write_table
from queryzoo.zoo.errors import QueryzooError

MEGABYTE = 2**20
ROWS = b"12345,red running shoes,2024-03-01 10:00:00\n" * 25_000  # About a megabyte.
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
from queryzoo.cli.main import main
try:
    main(["inspect", sys.argv[1]])
finally:
    print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def expanding(path, start, piece, times):
    path.write_bytes(gzip.compress(start) + gzip.compress(piece) * times)
    return path


def capped(path):
    """`queryzoo inspect` with 1.5 GB: its messages, and the megabytes that it took."""
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces the cap.")
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True)
    assert done.returncode == bool(done.stderr) and "Traceback" not in done.stderr
    return done.stderr, int(done.stdout.split()[-1]) // 1024


@pytest.mark.parametrize(
    ("start", "piece", "advice"),
    [
        (b"user,query,time\n", ROWS, "sample of the users"),
        (b"user,query\n1,", b"a" * MEGABYTE, "16,000,000 characters"),
        (b"user,query,time\n" + ROWS * 3 + b'1,"', b"a" * MEGABYTE, "16,000,000 characters"),
        (b'{"query": "a"}\n{"query": "', b"a" * MEGABYTE, "16,000,000 characters"),
        (b'[{"query": "a"}, ', b'{"query": "a"}, ' * 2**16, "JSON Lines"),
    ],
    ids=["rows", "line", "late cell", "json line", "json document"],
)
def test_gigabytes_in_a_small_gzip_are_refused_early(tmp_path, start, piece, advice):
    message, peak = capped(expanding(tmp_path / "log.gz", start, piece, 4000))
    assert "log.gz" in message and advice in message and peak < 600


def test_a_workbook_is_judged_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "free_host_memory", lambda: 30 * MEGABYTE)
    with zipfile.ZipFile(tmp_path / "log.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", "")
        book.writestr("xl/worksheets/sheet1.xml", "<row/>" * 4 * MEGABYTE)
    with pytest.raises(QueryzooError, match=r"at least 0.05 GB.*as \.csv"):
        read_log(tmp_path / "log.xlsx")


def test_a_log_that_fits_passes_under_the_cap(tmp_path):
    assert capped(expanding(tmp_path / "log.gz", b"user,query,time\n", ROWS, 40))[0] == ""


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_files_add_up_and_a_share_counts_only_its_own_rows(tmp_path, monkeypatch, name):
    paths = [tmp_path / f"{day}{name}" for day in range(3)]
    for path in paths:
        write_table(pa.table({"user": np.arange(10_000), "query": ["shoes"] * 10_000}), path)
    monkeypatch.setattr(limits, "free_host_memory", lambda: 25_000 * (PREPARING + 20))
    assert len(read_log(paths[:2])) == 20_000
    assert len(read_log(paths, share=(0, 2))) > 14_000
    with pytest.raises(QueryzooError, match=rf"2{name}.*GB is free"):
        read_log(paths)


def test_36_million_rows_fit_in_8_gigabytes():
    batch = pa.table({"row": ["x" * 80] * 100_000})
    budget = limits.Budget(PREPARING, free=7_500_000_000)
    for number in range(1, 361):
        budget.spend(batch, number / 360)
    budget.start_file()
    with pytest.raises(QueryzooError, match="GB is free"):
        for number in range(1, 361):
            budget.spend(batch, number / 360)


def test_rows_and_terms_stay_within_32_bits():
    with pytest.raises(QueryzooError, match="about 600,000,000 rows"):
        limits.Budget(free=10**15).spend(pa.table({"query": pa.nulls(75_000_000)}), 1 / 8)
    zeros = np.zeros(2**16, np.int32)
    with pytest.raises(QueryzooError, match="billion terms"):
        Lists(zeros, zeros, 1).of(zeros)


def test_a_long_cell_within_the_limit_is_kept(tmp_path):
    path = expanding(tmp_path / "log.gz", b"user,query\n1,a\n2,", b"a" * MEGABYTE, 15)
    assert [len(query) for query in read_log(path).rows["query"].to_pylist()] == [1, 15 * MEGABYTE]
