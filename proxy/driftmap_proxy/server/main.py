"""Starts the proxy: binds its socket, then serves in this process or in several workers."""

import logging
import sys
from dataclasses import replace

from driftmap_core.logs import configure_logging
from driftmap_core.settings import load_settings
from driftmap_core.settings.values import Address
from driftmap_core.sockets import bind
from driftmap_proxy.server.options import Options
from driftmap_proxy.server.process import run
from driftmap_proxy.server.routing import build_keyring

log = logging.getLogger(__name__)


def serve(options: Options) -> None:
    """Runs until SIGTERM or Ctrl-C. Raises `ConfigError` if the proxy cannot start."""
    settings = load_settings(options.config)
    address = options.listen or settings.listen
    build_keyring(settings, address, private=options.private)  # refuses before the port is open
    if options.private:  # the command that started it tells of each failed request itself
        configure_logging("error", plain=sys.stderr.isatty())
    else:
        configure_logging("warning" if options.child else "info")
    with bind(address) as listener:
        address = Address(address.host, listener.getsockname()[1])
        options = replace(options, config=settings.path, listen=address)

        def announce() -> None:
            log.info("Listening.", extra={"url": f"{address.url}/v1", "workers": options.workers})
            if options.child:
                print(address.url, flush=True)

        if options.workers == 1:
            run(options, listener, announce)
        else:
            # Not at the top: each worker runs that module as `__main__`, and would load it twice.
            from driftmap_proxy.server.workers import supervise

            supervise(options, listener, announce)
