"""A config in a folder, its store, and the real worker on it."""

import subprocess
import urllib.request
from contextlib import contextmanager

from prometheus_client.parser import text_string_to_metric_families

from driftmap_auditor import alerts
from driftmap_auditor.store import runs
from driftmap_auditor.worker.requests import request_audit
from driftmap_core.settings import load_settings
from tests.support.processes import running, wait_for
from tests.support.proxy import serving

POLICY = "prompt: The user lives in {country}."
KEY = "an-audit-key"


class Deployment:
    def __init__(self, folder, store, upstream="{model: m}"):
        self.folder, self.store, self.upstream = folder, store, upstream
        self.path, self.policy = folder / "driftmap.yaml", folder / "ours.yaml"
        self.policy.write_text(POLICY)
        self.top = {"audit_key": KEY}
        self.audit = {"suites": "[ivs]", "countries": "[JO]"}
        self.configure()

    def configure(self, **audit):
        self.audit |= audit
        options = ", ".join(f"{key}: {value}" for key, value in self.audit.items())
        self.path.write_text(
            f"database: {self.store.url.render_as_string(hide_password=False)}\n"
            f"routes: {{bot: {{upstream: {self.upstream}, policy: ours.yaml, "
            f"audit: {{{options}}}}}}}\n"
            + "".join(f"{key}: {value}\n" for key, value in self.top.items())
        )
        self.settings = load_settings(self.path)

    @contextmanager
    def proxy(self):
        with serving(self.folder, self.path.read_text()) as proxy:
            self.top["proxy_url"] = f"{proxy.url}/v1"
            self.configure()
            yield proxy

    @contextmanager
    def worker(self, *arguments, name="worker"):
        with (
            (self.folder / f"{name}.log").open("a") as log,
            running("worker", *arguments, cwd=self.folder, stderr=log, stdin=subprocess.PIPE) as w,
        ):
            try:
                yield w
            finally:
                print(self.log(name))

    def log(self, name="worker"):
        return (self.folder / f"{name}.log").read_text()

    def runs(self):
        """The oldest first."""
        with self.store.session() as session:
            return runs.recent_runs(session, "bot", limit=1000)[::-1]

    def finished(self, count=1):
        """Waits for that many runs to have finished."""
        wait_for(lambda: sum(run.state == "finished" for run in self.runs()) >= count)
        return self.runs()

    def stored(self):
        """The probes of the latest run."""
        with self.store.session() as session:
            return sum(runs.count_probes(session, run.id) for run in self.runs()[-1:])

    def request(self):
        return request_audit(self.store, self.settings, "bot", "a reviewer")

    def audit_now(self):
        count = sum(run.state == "finished" for run in self.runs())
        self.request()
        self.finished(count + 1)

    def alerts(self):
        with self.store.session() as session:
            return alerts.list_alerts(session)


def gauge(port, name, /, **labels):
    """The values of the samples that have these labels."""
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics", timeout=60) as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = [s for family in families for s in family.samples if s.name == f"driftmap_{name}"]
    return [sample.value for sample in samples if labels.items() <= sample.labels.items()]
