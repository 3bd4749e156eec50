"""A user's folder: a config in front of the scripted bot, and commands run there."""

import json

from ruamel.yaml import YAML

from driftmap_auditor.ask import ProxiedBot
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_cli.proxies import private_endpoint
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from tests.support.processes import driftmap


class Project:
    def __init__(self, folder, url):
        self.folder = folder
        self.route = {"upstream": {"url": url, "model": "scripted"}, "policy": "cultural"}
        self.options = self.route["audit"] = {}
        self.config = {"routes": {"bot": self.route}}

    def write(self):
        YAML(typ="safe").dump(self.config, self.folder / "driftmap.yaml")
        return self.folder / "driftmap.yaml"

    def settings(self):
        return load_settings(self.write())

    def store(self):
        return Store.open(self.settings().database)

    def run(self, *arguments, **keywords):
        self.write()
        return driftmap(*arguments, cwd=self.folder, **keywords)

    def json(self, *arguments, exits=0):
        done = self.run(*arguments, "--json")
        assert done.returncode == exits, done.stderr
        return json.loads(done.stdout)

    def audit(self, **request):
        """Through a real proxy, but with the auditor in this process, which is quicker."""
        settings = self.settings()
        with private_endpoint(settings) as endpoint:
            auditor = Auditor(
                settings, self.store(), lambda run_options: ProxiedBot(endpoint, run_options)
            )
            return auditor.carry_out(auditor.begin(Request("bot", **request)).id).body

    def simulated(self, bot, **keywords):
        """An auditor that asks a `SimulatedBot`, with no proxy."""

        def connect(run_options):
            bot.calls = 0
            return bot

        return Auditor(self.settings(), self.store(), connect, **keywords)
