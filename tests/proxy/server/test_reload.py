"""Reloading the config and its policies."""

from contextlib import closing

from tests.proxy.scripts import config, hold_streams
from tests.support.processes import wait_for
from tests.support.proxy import serving
from tests.support.wire import DONE, event


def test_changed_files_take_effect_and_broken_ones_do_not(tmp_path, wire):
    policy, file = tmp_path / "house.yaml", tmp_path / "driftmap.yaml"
    policy.write_text("prompt: One.")
    release = hold_streams(wire)

    def added():
        assert proxy.chat().status == 200
        return wire.last.json["messages"][0]["content"]

    with (
        serving(tmp_path, config(wire, route="policy: house.yaml")) as proxy,
        closing(proxy.begin_chat(stream=True)) as connection,
    ):
        stream = connection.getresponse()
        policy.write_text("prompt: Two.")
        wait_for(lambda: added() == "Two.")

        policy.write_text("description: x\npromt: Three.")
        wait_for(lambda: proxy.metric("config_ok") == 0)
        assert added() == "Two."
        assert "house.yaml:2: unknown key `promt`" in proxy.log()[-1]["message"]

        file.write_text(config(wire, route="policy: new.yaml"))
        wait_for(lambda: proxy.metric("config_reloads_total", result="failed") >= 2)
        (tmp_path / "new.yaml").write_text("prompt: Four.")
        wait_for(lambda: added() == "Four.")
        assert proxy.metric("config_ok") == 1

        file.write_text(config(wire, "keys: {web: new-key}"))
        wait_for(lambda: proxy.chat().status == 401)
        release.set()
        assert stream.read() == event("Hel") + DONE


def test_a_swapped_symbolic_link_above_a_file_is_a_change(tmp_path, wire):
    for name in ("One", "Two"):  # as Kubernetes lays out a ConfigMap
        (tmp_path / name).mkdir()
        (tmp_path / name / "house.yaml").write_text(f"prompt: {name}.")
    (tmp_path / "..data").symlink_to("One")
    (tmp_path / "house.yaml").symlink_to("..data/house.yaml")
    with serving(tmp_path, config(wire, route="policy: house.yaml")) as proxy:
        proxy.chat()
        assert wire.last.json["messages"][0]["content"] == "One."
        (tmp_path / "next").symlink_to("Two")
        (tmp_path / "next").replace(tmp_path / "..data")
        wait_for(lambda: proxy.chat() and wire.last.json["messages"][0]["content"] == "Two.")
