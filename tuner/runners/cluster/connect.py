"""Join the cluster that a scenario names, starting it first if it is our own."""

import logging
from collections.abc import Callable
from contextlib import ExitStack

from distributed import Security

from tuner.runners.cluster.fleet import Fleet
from tuner.runners.cluster.link import Link
from tuner.scenario.cluster import Address, Cluster
from tuner.scenario.node import Node

_TLS_REMEDY = "Set distributed.comm.tls (ca-file, client.cert, client.key) in Dask's configuration"


def connect(
    cluster: Cluster, local_slots: int, on_note: Callable[[str], None], cleanup: ExitStack
) -> tuple[Link, Fleet | None]:
    _quieten_dask(cleanup)
    if cluster.address:
        link, fleet = _join(cluster.address, cluster.node, on_note), None
    else:
        fleet = Fleet(cluster, local_slots, cleanup)
        link = Link(fleet.address, fleet.security)
    cleanup.callback(link.close)
    return link, fleet


def choose_protocol(address: Address, has_keys: bool) -> str:
    """Nothing leaves this host unencrypted unless the user writes tcp://."""
    return address.protocol or ("tcp" if address.is_loopback and not has_keys else "tls")


def _join(address: Address, node: Node, on_note: Callable[[str], None]) -> Link:
    security = Security()
    keys = security.get_tls_config_for_role("client")
    has_keys = bool(keys["ca_file"] and keys["cert"])
    protocol = choose_protocol(address, has_keys)
    url = f"{protocol}://{address.host}:{address.port}"
    if protocol == "tls" and not has_keys:
        remedy = f"{_TLS_REMEDY}, or write tcp:// for a scheduler without encryption."
        raise node.error(f"there are no keys for {url}", remedy)
    if protocol == "tcp" and not address.is_loopback:
        on_note(f"{url} is not encrypted: whoever can reach it can run commands on its workers.")
    try:
        return Link(url, security)
    except (OSError, RuntimeError) as error:
        remedy = "Check that the scheduler runs there, and that protocol and keys are the same."
        raise node.error(f"cannot join {url} ({error})", remedy) from None


def _quieten_dask(cleanup: ExitStack) -> None:
    """It logs tracebacks for lost workers and connections, which we report in a line."""
    for name in ("distributed", "tornado"):
        logger = logging.getLogger(name)
        cleanup.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
