"""The rules that judge a destination. Nothing here connects or looks a name up."""

import ipaddress

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.config.hosts import (
    PRESETS,
    AllowList,
    Reach,
    Rule,
    entry_for,
    normal_host,
    reach_of,
)
from nb_sandbox.config.upstream import bypasses, indexes_in
from nb_sandbox.errors import PolicyError

PUBLIC = "93.184.216.34"
ADDRESSES = {
    Reach.PUBLIC: f"{PUBLIC} 2606:4700::1 ::ffff:{PUBLIC} 64:ff9b::{PUBLIC} 2002:5db8:d822::1",
    Reach.PRIVATE: "10.0.0.1 172.31.0.1 192.168.1.1 100.64.0.1 fd12::1 ::ffff:a00:1 2002:a00:1::",
    Reach.LOCAL: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 :: ::1 169.254.169.254 fe80::1%eth0 fec0::1 "
    "::ffff:127.0.0.1 ::127.0.0.1 ::ffff:0:7f00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: "
    "2001::1 224.0.0.1 ff02::1 255.255.255.255 240.0.0.1 100.100.100.200 168.63.129.16 "
    "192.0.0.192 fd00:ec2::254",
}
EVERY_ADDRESS = " ".join(ADDRESSES.values()).split()


def reaches(entries, host, address, port=443):
    return AllowList.of(entries).reaches(host, port, address, reach_of(address))


@pytest.mark.parametrize("reach", Reach)
def test_addresses_are_rated_by_where_they_lead(reach):
    rated = {address: reach_of(address) for address in ADDRESSES[reach].split()}
    assert rated == dict.fromkeys(rated, reach)


def test_wrapping_an_address_in_ipv6_never_changes_its_rating():
    for address in (each for each in EVERY_ADDRESS if ":" not in each):
        six_to_four = ipaddress.IPv6Address(
            0x2002 << 112 | int(ipaddress.ip_address(address)) << 80
        )
        for wrapped in f"::ffff:{address}", f"64:ff9b::{address}", str(six_to_four):
            assert reach_of(wrapped) == reach_of(address)


@pytest.mark.parametrize(
    ("entry", "farthest"),
    [
        ("*", Reach.PUBLIC),
        ("*.example.org", Reach.PUBLIC),
        ("db.example.org", Reach.PRIVATE),
        ("db.example.org:443", Reach.PRIVATE),
    ],
)
def test_a_name_reaches_only_so_close_whatever_it_resolves_to(entry, farthest):
    for reach, addresses in ADDRESSES.items():
        for address in addresses.split():
            assert reaches([entry], "db.example.org", address) == (reach <= farthest), address


def test_only_its_own_entry_reaches_a_local_address():
    assert reaches(["127.0.0.1:81"], "127.0.0.1", "127.0.0.1", 81)
    assert reaches(["localhost:81"], "localhost", "::1", 81)
    assert reaches(["*", "127.0.0.1:81"], "a.example", "127.0.0.1", 81)
    assert not reaches(["*", "127.0.0.1:81"], "a.example", "127.0.0.1", 82)
    assert not reaches(["*", "127.0.0.1:81"], "127.0.0.2", "127.0.0.2", 81)
    assert not reaches(["127.0.0.1:81"], "a.example", "127.0.0.1", 81)
    assert not reaches(["*", "*.localhost"], "a.localhost", "127.0.0.1")


def test_a_presets_own_names_may_lead_to_a_local_cache_but_not_its_wildcards():
    assert reaches(["pypi"], "pypi.org", "127.0.0.1")
    assert not reaches(["github"], "a.githubusercontent.com", "10.0.0.1")


@pytest.mark.parametrize(
    ("entry", "named", "others"),
    [
        ("Example.ORG.", "example.org:80 example.org:443", "example.org:22 a.example.org:80"),
        ("*.example.org", "a.b.example.org:443", "example.org:443 badexample.org:443"),
        ("example.org:5432", "example.org:5432", "example.org:443 example.org.evil:5432"),
        ("bücher.example", "xn--bcher-kva.example:443", "bucher.example:443"),
        ("[0:0::1]:81", "::1:81", "::1:80"),
        ("PyPI", "files.pythonhosted.org:443", "github.com:443"),
    ],
)
def test_an_entry_names_just_what_it_says(entry, named, others):
    for target in f"{named} {others}".split():
        host, _, port = target.rpartition(":")
        assert AllowList.of([entry]).names(host, int(port)) == (target in named.split()), target


@pytest.mark.parametrize(
    "host",
    [
        *("2130706433", "0x7f000001", "0177.0.0.1", "127.1", "0", "0x7f.1", "1.2.3.4.", "\uff11.1"),
        *("fe80::1%eth0", "", "a b", "a\r\nb", "a..b", "a@b", "[::1", "x" * 64, "a." * 200),
    ],
)
def test_an_odd_spelling_is_no_host(host):
    with pytest.raises(ValueError, match="is not a"):
        normal_host(host)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("githb", "Did you mean 'github'"),
        ("pipy", "There are: pypi, "),
        ("https://example.org/x", "Did you mean 'example.org'"),
        ("10.0.0.0/8", "is a range"),
        ("example.org:99999", "no valid port"),
        ("*.10.0.0.1", "before an address"),
        ("8000", "not a name"),
    ],
)
def test_a_bad_entry_says_what_to_write(entry, words):
    with pytest.raises(PolicyError, match=words):
        SandboxPolicy(network=[entry])


@pytest.mark.parametrize("port", [1, 80, 443, 65535])
def test_the_suggested_entry_is_valid_and_allows_the_destination(port):
    names = [*PRESETS, "yes", "pipy", "a", "db1", "localhost", "a.b", "pypi.org", "a.hf.co"]
    for host in map(normal_host, [*names, *(each.partition("%")[0] for each in EVERY_ADDRESS)]):
        entries = SandboxPolicy(network=[entry_for(host, port)]).network
        assert AllowList.of(entries).names(host, port)
    assert (entry_for("pypi.org", port) == "pypi") == (port in (80, 443))


def test_the_hosts_index_joins_only_the_pypi_preset_and_loses_its_secrets():
    (index,) = indexes_in("file:///x /wheels https://me:pw@Pkgs.example:8443/simple?token=1")
    assert index.url == "https://pkgs.example:8443/simple"
    assert index.rule == Rule("pkgs.example", 8443, reach=Reach.LOCAL)
    assert entry_for("pkgs.example", 8443, {"pypi": [index.rule]}) == "pypi"
    assert not AllowList.of(["npm"], {"pypi": [index.rule]}).names("pkgs.example", 8443)


@pytest.mark.parametrize(
    ("no_proxy", "host", "expected"),
    [
        ("*", "a.example", True),
        ("x, .Example", "a.example", True),
        ("example", "bad-example", False),
        ("a.example:443", "a.example", True),
        ("a.example:80", "a.example", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("2.3", "10.1.2.3", False),
        ("", "a.example", False),
    ],
)
def test_the_hosts_no_proxy_is_read_as_curl_reads_it(no_proxy, host, expected):
    assert bypasses(no_proxy, host, 443) == expected
