import ssl
from types import SimpleNamespace

import pytest
import trustme

from tests.serve.relay.parts import Hop, Relay


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")

    def context_for(name):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        return context

    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "relay.pem")
    return SimpleNamespace(ca=folder / "ca.pem", cert=folder / "relay.pem", context_for=context_for)


@pytest.fixture
def start_hop():
    hops = []

    def start(**options):
        hops.append(Hop(**options))
        hops[-1].start()
        return hops[-1]

    yield start
    for hop in hops:
        hop.stop()


@pytest.fixture
def hop(start_hop):
    return start_hop()


@pytest.fixture
def start(policy):
    relays = []

    def start_relay(*arguments, **limits):
        relays.append(Relay(*arguments, **limits))
        return relays[-1]

    yield start_relay
    for relay in relays:
        log = relay.stop().lower()
        assert not [word for word in ("heron", "horse", "friday", "traceback", "unexpected") if word in log], log


@pytest.fixture
def relay(start, hop):
    return start(hop.port)
