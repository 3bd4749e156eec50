"""What the signed record costs: `python -m benchmarks.evidence [RUNS]`.

Times are processor seconds for one `standard` run in SQLite, each beside a peer: loading that
run's probes, as a re-read does. Memory is Python's peak, over one run and then over RUNS.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from driftmap_auditor.evidence import chain
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_auditor.store import runs
from driftmap_core.files import MB
from tests.support.record import Record


def seconds(action, repeats=5):
    def once():
        start = time.process_time()
        action()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def peak_mb(action):
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / MB


def report(record):
    out = Path(tempfile.mkdtemp(dir=record.folder))
    write_bundle(record.store, record.settings, BundleRequest("bot"), out)
    return out


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        record = Record(Path(folder), audit="profile: standard, countries: [JO, JP, BR]")
        result = record.audit(0)
        bundle = report(record)
        with record.store.session() as session:
            peer = seconds(lambda: list(runs.load_exchanges(session, result.run_id)))
            times = {"append": seconds(lambda: chain.append(session, record.settings, result))}
        times["verify the store"] = seconds(record.faults)
        times["verify the bundle"] = seconds(lambda: verify_bundle(bundle))
        size = sum(path.stat().st_size for path in bundle.glob("runs/*/*")) / MB
        print(f"{result.body['probes']:,} probes: {peer:.2f} s to load, {size:.1f} MB in a bundle")
        for name, taken in times.items():
            print(f"{name}: {taken:.2f} s, {taken / peer:.1f} times the load")
        jobs = {"verify the store": record.faults, "report": lambda: report(record)}
        one = {name: peak_mb(job) for name, job in jobs.items()}
        for day in range(1, count):
            record.audit(day)
        largest = record.sql("SELECT MAX(planned) FROM runs")[0][0]
        print(f"The largest of {count} runs has {largest:,} probes")
        for name, job in jobs.items():
            print(f"{name}: {one[name]:.0f} MB for one run, {peak_mb(job):.0f} MB for {count}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
