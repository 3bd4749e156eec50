"""Reloading the config and its policies."""

import signal
from contextlib import closing

import psutil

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
        # That file ends before the line with the policy, as one that is cut off would.
        assert proxy.chat(headers={"Authorization": "Bearer new-key"}).status == 200
        assert wire.last.json["messages"][0]["content"] == "Four."
        assert "keep their policy: bot" in proxy.log()[-1]["message"]
        assert proxy.metric("config_ok") == 0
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


def refused(proxy, change):
    """Makes the change, and returns the line with which the proxy refuses it."""
    before = proxy.metric("config_reloads_total", result="failed")
    change()
    wait_for(lambda: proxy.metric("config_reloads_total", result="failed") > before)
    return proxy.log()[-1]["message"]


def first_message(proxy, wire):
    assert proxy.chat().status == 200
    return wire.last.json["messages"][0]["content"]


def test_a_half_written_file_neither_opens_the_proxy_nor_drops_a_policy(tmp_path, wire):
    policy, file = tmp_path / "house.yaml", tmp_path / "driftmap.yaml"
    policy.write_text("prompt: |\n  One.\n  Two.\n")
    head = "keys: {web: web-secret}"
    whole = config(wire, route="policy: house.yaml") + head
    with serving(tmp_path, whole, key="web-secret") as proxy:
        for cut in ("keys", "    policy"):
            line = refused(proxy, lambda cut=cut: file.write_text(whole.partition(cut)[0]))
            assert "restart the proxy or set `proxy.allow_no_keys: true`" in line
            assert proxy.chat(headers={"Authorization": None}).status == 401
            assert first_message(proxy, wire) == "One.\nTwo."

        file.write_text(config(wire, head, "policy: house.yaml"))
        wait_for(lambda: proxy.metric("config_ok") == 1)
        line = refused(proxy, lambda: policy.write_text("prompt: |\n  One.\n"))
        assert "house.yaml has lost its ending" in line
        assert first_message(proxy, wire) == "One.\nTwo."
        policy.write_text("prompt: |\n  One.\n...\n")
        wait_for(lambda: first_message(proxy, wire) == "One.")

        line = refused(proxy, lambda: file.write_text(config(wire, head)))
        assert "driftmap.yaml has lost its ending" in line
        assert first_message(proxy, wire) == "One."
        proxy.process.send_signal(signal.SIGHUP)
        wait_for(lambda: first_message(proxy, wire) == "Hi")


def test_a_file_renamed_into_place_may_drop_a_policy_but_not_the_last_key(tmp_path, wire):
    def replace(text):
        (tmp_path / "next").write_text(text)
        (tmp_path / "next").replace(tmp_path / "driftmap.yaml")

    (tmp_path / "house.yaml").write_text("prompt: One.")
    keys, keyless = "keys: {web: web-secret}", {"Authorization": None}
    with serving(tmp_path, config(wire, keys, "policy: house.yaml"), key="web-secret") as proxy:
        replace(config(wire, keys))
        wait_for(lambda: first_message(proxy, wire) == "Hi")
        assert "no `keys` any more" in refused(proxy, lambda: replace(config(wire)))
        hang_up = refused(proxy, lambda: proxy.process.send_signal(signal.SIGHUP))
        assert "no `keys` any more" in hang_up
        assert proxy.chat(headers=keyless).status == 401
        replace(config(wire, "proxy: {allow_no_keys: true}"))
        wait_for(lambda: proxy.chat(headers=keyless).status == 200)
        assert "lets anyone call" in proxy.log()[-1]["message"]


def test_a_file_that_is_replaced_several_times_at_once_is_not_taken_as_cut_off(tmp_path, wire):
    """File systems such as ext4 give a new file the inode that has just been freed."""
    file = tmp_path / "house.yaml"
    file.write_text("prompt: |\n  One.\n  Two.\n")
    with serving(tmp_path, config(wire, route="policy: house.yaml")) as proxy:
        inode = file.stat().st_ino
        for _ in range(50):
            (tmp_path / "next").write_text("prompt: |\n  One.\n")
            (tmp_path / "next").replace(file)
            assert file.stat().st_ino != inode
        wait_for(lambda: first_message(proxy, wire) == "One.")


def test_a_worker_that_replaces_another_does_not_open_the_proxy(tmp_path, wire):
    with serving(tmp_path, config(wire, "keys: {web: web-secret}"), "--workers", "2") as proxy:
        (tmp_path / "driftmap.yaml").write_text(config(wire))
        psutil.Process(proxy.process.pid).children()[0].kill()
        wait_for(lambda: "did not start: " in (tmp_path / "log").read_text())
        assert proxy.chat().status == 401
