"""Routed ports and their switches. scapy builds what is sent, and what must come back."""

import time

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_Router_Alert
from scapy.layers.inet6 import (ICMPv6DestUnreach, ICMPv6EchoReply, ICMPv6EchoRequest,
                                ICMPv6ND_NA, ICMPv6ND_NS, ICMPv6NDOptDstLLAddr,
                                ICMPv6NDOptSrcLLAddr, ICMPv6PacketTooBig, ICMPv6TimeExceeded, IPv6)
from scapy.layers.l2 import ARP, Dot1Q, Ether
from scapy.utils import rdpcap

from network import PROGRAM, drops

# h0 and h1 are on leaf0, which is switch 0; h2 and h3 on leaf1; the spine is switch 2.
FABRIC = "leaf-spine:leaves=2,spines=1,hosts=2"
LEFT, RIGHT = "02:00:00:00:00:0a", "02:00:00:00:00:0b"
GATEWAY = ["02:77:65:66:74:00", "02:77:65:66:74:01"]
PORTS = ("--port", "0-1=tap:left", "--port", f"2-3=tap:right,mac={RIGHT}")
OUT, BACK = Ether(src=LEFT, dst=GATEWAY[0]), Ether(src=GATEWAY[0], dst=LEFT)
ONWARD = Ether(src=GATEWAY[1], dst=RIGHT)
DATAGRAM = UDP(sport=4000, dport=5000) / b"hello"


def v4(dst="198.18.0.4", src="198.18.0.1", **fields):
    return IP(src=src, dst=dst, **fields)


def v6(dst="2001:2::4", src="2001:2::1", **fields):
    return IPv6(src=src, dst=dst, **fields)


def from_switch(switch, hops_back, icmp):
    return BACK / IP(src=f"100.64.0.{switch + 1}", dst="198.18.0.1", id=0, flags="DF",
                     ttl=64 - hops_back) / icmp


def from_switch6(switch, hops_back, icmp):
    return BACK / IPv6(src=f"2001:2:0:1::{switch + 1}", dst="2001:2::1", hlim=64 - hops_back) / icmp


def who_has(target, sender, mac=LEFT):
    return Ether(src=mac, dst="ff:ff:ff:ff:ff:ff") / ARP(hwsrc=mac, psrc=sender, pdst=target)


def solicit(target, sender):
    return OUT / v6("ff02::1:ff00:1", sender) / ICMPv6ND_NS(tgt=target)


def padded(frame):
    return bytes(frame).ljust(60, b"\0")


def test_a_frame_loses_a_ttl_at_each_switch_and_takes_its_hosts_mac(net):
    fabric = net.live(FABRIC, *PORTS)
    left, right = net.wire("left"), net.wire("right")
    left.send(OUT / v4(ttl=4) / DATAGRAM, OUT / v6(hlim=4) / DATAGRAM)
    assert right.read() == bytes(ONWARD / v4(ttl=1) / DATAGRAM)
    assert right.read() == bytes(ONWARD / v6(hlim=1) / DATAGRAM)
    report = fabric.stop()
    assert (report["packets"]["delivered"], report["packets"]["hops"]) == (2, 8)
    assert 0 <= report["run"]["late_ns"]["p50"] <= report["run"]["late_ns"]["max"]


@pytest.mark.parametrize("keys", ["", ",flow-control=pfc"])
def test_frames_that_are_on_their_way_as_the_scheme_changes_lose_no_more_ttl(net, keys):
    fabric = net.live(f"{FABRIC},rate=1M,latency=300ms{keys}", *PORTS)
    left, right = net.wire("left"), net.wire("right")
    for _ in range(4):
        left.send(OUT / v4() / DATAGRAM)
        time.sleep(0.2)
    fabric.ctl("scheme", "unsalted")
    assert [right.read() for _ in range(4)] == 4 * [bytes(ONWARD / v4(ttl=61) / DATAGRAM)]
    fabric.stop()


@pytest.mark.parametrize("options, expected", [
    ([], ONWARD / v4(ttl=61) / DATAGRAM),
    (["--capture-link", "leaf0-spine0"], OUT / v4(ttl=63) / DATAGRAM)])
def test_a_capture_holds_the_packet_as_it_was_at_that_place(net, options, expected):
    fabric = net.live(FABRIC, *PORTS, "--capture", "out.pcap", *options)
    right = net.wire("right")
    net.wire("left").send(OUT / v4() / DATAGRAM)
    right.read()
    fabric.stop()
    captured = rdpcap(str(net.folder / "out.pcap"))
    assert [bytes(frame)[14:] for frame in captured] == [bytes(expected)[14:]]


def test_a_port_answers_for_a_gateway_but_never_for_the_senders_own_address(net):
    fabric = net.live(FABRIC, *PORTS)
    left = net.wire("left")
    left.send(who_has("198.18.0.1", "0.0.0.0"), who_has("198.18.0.1", "198.18.0.1"),
              solicit("2001:2::1", "::"), solicit("2001:2::1", "2001:2::1"),
              who_has("2.2.2.2", "1.1.1.1"), solicit("fe80::1", "2001:2::1"))
    assert left.read() == padded(BACK / ARP(op="is-at", hwsrc=GATEWAY[0], psrc="2.2.2.2",
                                            hwdst=LEFT, pdst="1.1.1.1"))
    assert left.read() == bytes(BACK / v6("2001:2::1", "fe80::1", hlim=255)
                                / ICMPv6ND_NA(tgt="fe80::1", R=1, S=1, O=1)
                                / ICMPv6NDOptDstLLAddr(lladdr=GATEWAY[0]))
    assert fabric.stop()["packets"]["sent"] == 0


def test_a_port_claims_no_address_that_others_on_its_network_may_have(net):
    fabric = net.live(FABRIC, "--port", "0-1=tap:left,gateway=10.9.0.1+2001:db8::1",
                      "--port", "2-3=tap:right,prefix=48.0.0.0/8")
    left, right = net.wire("left"), net.wire("right")
    ours = ["198.18.0.4", "100.64.0.2", "48.1.2.3", "10.9.0.1"]
    for sender in ("192.168.1.5", "198.18.0.1"):
        left.send(who_has("192.168.1.77", sender), who_has("10.9.0.2", sender),
                  solicit("2001:db8::77", "2001:db8::5"), solicit("fe80::77", "2001:2::1"),
                  *(who_has(target, sender) for target in ours),
                  solicit("2001:db8::1", "2001:db8::5"))
        assert [Ether(left.read())[ARP].psrc for _ in ours] == ours
        assert Ether(left.read())[ICMPv6ND_NA].tgt == "2001:db8::1"
    right.send(who_has("192.168.1.1", "198.18.0.4", RIGHT))
    assert "add gateway=192.168.1.1 to the port" in fabric.process.stderr.readline()
    assert not right.read_waiting()
    fabric.stop()


def test_frames_between_others_on_the_network_get_no_answer(net):
    fabric = net.live(FABRIC, "--port", "0=tap:left")
    left = net.wire("left")
    lost = v4("192.168.1.77", "192.168.1.5") / DATAGRAM
    left.send(Ether(src=LEFT, dst=RIGHT) / lost, OUT / v4("100.64.0.1") / ICMP())
    assert left.read() == bytes(from_switch(0, 0, ICMP(type=0)))
    assert fabric.stop()["packets"]["delivered"] == 2


def test_a_tags_priority_picks_the_channel_and_the_far_port_gives_its_own_tag(net):
    fabric = net.live(f"{FABRIC},vcs=2,rate=1M", "--port", "0-1=tap:left",
                      "--port", f"2-3=tap:right,mac={RIGHT},vlan=20")
    left, right = net.wire("left"), net.wire("right")
    bulk, urgent = v4() / UDP() / bytes(1000), v4() / DATAGRAM
    left.send(*[bytes(OUT / Dot1Q(vlan=10, prio=2) / bulk)] * 30,
              OUT / Dot1Q(vlan=10, prio=5) / urgent)
    came = [right.read() for _ in range(31)]
    # On the others' channel it would be the last.
    assert came.index(bytes(ONWARD / Dot1Q(vlan=20, prio=5) / v4(ttl=61) / DATAGRAM)) < 30
    right.send(Ether(src=RIGHT, dst=GATEWAY[1]) / Dot1Q(vlan=20)
               / v4("198.18.0.1", "198.18.0.4") / DATAGRAM)
    assert left.read() == bytes(BACK / Dot1Q(vlan=10)
                                / v4("198.18.0.1", "198.18.0.4", ttl=61) / DATAGRAM)
    assert not drops(fabric.stop())


def test_the_last_switch_answers_for_a_port_that_cannot_send_the_frame(net):
    net.veth("right", "mtu 1400")
    fabric = net.live(FABRIC, "--port", "0-1=tap:left",
                      "--port", f"2-3=af-packet:right-port,mac={RIGHT}")
    left = net.wire("left")
    long, short = v4(flags="DF") / UDP() / bytes(1373), v4() / DATAGRAM
    left.send(OUT / long)
    quoted = v4(flags="DF", ttl=62) / UDP() / bytes(1373)
    assert left.read() == bytes(from_switch(1, 2, ICMP(type=3, code=4, nexthopmtu=1400)
                                            / bytes(quoted)[:576 - 28]))
    net.sh("ip link set right down; sleep 0.02")
    left.send(OUT / short)
    assert left.read() == bytes(from_switch(1, 2, ICMP(type=3, code=1)
                                            / bytes(v4(ttl=62) / DATAGRAM)))
    assert drops(fabric.stop()) == {"too-big": 1, "device-refused": 1}


def test_a_silent_host_is_asked_and_meanwhile_has_the_ports_last_mac(net):
    fabric = net.live(FABRIC, "--port", "0-1=tap:left", "--port", "2-3=tap:right")
    left, right = net.wire("left"), net.wire("right")
    other = "02:00:00:00:00:0c"
    right.send(who_has("2.2.2.2", "1.1.1.1", other))
    right.read()
    left.send(OUT / v4() / DATAGRAM, OUT / v6("2001:2::3") / DATAGRAM)
    assert {right.read() for _ in range(4)} == {
        padded(who_has("198.18.0.4", "100.64.0.2", GATEWAY[1])),
        bytes(Ether(src=GATEWAY[1], dst="33:33:ff:00:00:03")
              / v6("ff02::1:ff00:3", "2001:2:0:1::2", hlim=255) / ICMPv6ND_NS(tgt="2001:2::3")
              / ICMPv6NDOptSrcLLAddr(lladdr=GATEWAY[1])),
        bytes(Ether(src=GATEWAY[1], dst=other) / v4(ttl=61) / DATAGRAM),
        bytes(Ether(src=GATEWAY[1], dst=other) / v6("2001:2::3", hlim=61) / DATAGRAM)}

    # The last frame on the port is again the other's.
    right.send(Ether(src=RIGHT, dst=GATEWAY[1]) / ARP(op="is-at", hwsrc=RIGHT, psrc="198.18.0.4",
                                                      pdst="100.64.0.2"),
               who_has("2.2.2.2", "1.1.1.1", other))
    right.read()
    left.send(OUT / v4() / DATAGRAM)
    assert right.read() == bytes(ONWARD / v4(ttl=61) / DATAGRAM)
    fabric.stop()


def test_switches_answer_as_routers_do(net):
    fabric = net.live(f"{FABRIC},max-frame=1400", *PORTS)
    left = net.wire("left")
    expired4, expired6 = bytes(v4(ttl=1) / DATAGRAM), bytes(v6(hlim=1) / DATAGRAM)
    long4, long6 = v4(flags="DF") / UDP() / bytes(1400), v6() / UDP() / bytes(1400)
    lost4, lost6 = v4("192.0.2.1") / DATAGRAM, v6("2001:db8::1") / DATAGRAM
    exchanges = [
        (v4("100.64.0.2") / ICMP(id=7, seq=9) / b"odd",
         from_switch(1, 2, ICMP(type=0, id=7, seq=9) / b"odd")),
        (v6("2001:2:0:1::3") / ICMPv6EchoRequest(id=7, data=b"odd"),
         from_switch6(2, 1, ICMPv6EchoReply(id=7, data=b"odd"))),
        (v4("100.64.0.1") / DATAGRAM,
         from_switch(0, 0, ICMP(type=3, code=3) / bytes(v4("100.64.0.1") / DATAGRAM))),
        (lost4, from_switch(0, 0, ICMP(type=3, code=0) / bytes(lost4))),
        (lost6, from_switch6(0, 0, ICMPv6DestUnreach(code=0) / bytes(lost6))),
        (long4, from_switch(0, 0, ICMP(type=3, code=4, nexthopmtu=1386) / bytes(long4)[:576 - 28])),
        (long6, from_switch6(0, 0, ICMPv6PacketTooBig(mtu=1386) / bytes(long6)[:1280 - 48])),
    ]
    for hops, switch in enumerate([0, 2, 1]):
        exchanges += [
            (v4(ttl=hops + 1) / DATAGRAM, from_switch(switch, hops, ICMP(type=11) / expired4)),
            (v6(hlim=hops + 1) / DATAGRAM,
             from_switch6(switch, hops, ICMPv6TimeExceeded() / expired6))]
    unanswered = [v4(ttl=1) / ICMP(type=11), v6(hlim=1) / ICMPv6TimeExceeded(),
                  v4(ttl=1, frag=8, proto=17) / b"later", v4("239.1.1.1") / DATAGRAM]
    left.send(*(OUT / packet for packet in unanswered))
    for question, answer in exchanges:
        left.send(OUT / question)
        assert left.read() == bytes(answer), question.summary()
    assert drops(fabric.stop()) == {"no-route": 3, "too-big": 2, "ttl-expired": 9}


def test_a_switch_says_when_a_fault_has_cut_a_host_off(net):
    fabric = net.live(FABRIC, *PORTS, "--fail", "link:a=h3,b=leaf1")
    left, right = net.wire("left"), net.wire("right")
    lost4, lost6 = v4() / DATAGRAM, v6() / DATAGRAM
    left.send(OUT / lost4, OUT / lost6)
    assert left.read() == bytes(from_switch(0, 0, ICMP(type=3, code=1) / bytes(lost4)))
    assert left.read() == bytes(from_switch6(0, 0, ICMPv6DestUnreach(code=3) / bytes(lost6)))
    left.send(OUT / v4("198.18.0.3") / DATAGRAM)
    assert right.read() == bytes(ONWARD / v4("198.18.0.3", ttl=61) / DATAGRAM)
    assert drops(fabric.stop()) == {"no-route": 2}


def test_a_switch_is_reached_round_a_fault(net):
    fabric = net.live("leaf-spine:leaves=2,spines=2,hosts=2", *PORTS)
    left = net.wire("left")
    question = v4("100.64.0.2") / ICMP()
    echo = from_switch(1, 2, ICMP(type=0))
    unreachable = from_switch(0, 0, ICMP(type=3, code=0) / bytes(question))
    for change, answer in [(["report"], echo), (["fail", "switch:name=spine0"], echo),
                           (["fail", "switch:name=spine1"], unreachable), (["restore"], echo)]:
        fabric.ctl(*change)
        time.sleep(0.02)
        left.send(OUT / question)
        assert left.read() == bytes(answer), change
    fabric.stop()


def test_a_switch_answers_200_at_once_and_then_1000_a_second(net):
    fabric = net.live(FABRIC, *PORTS)
    left, count = net.wire("left"), 3000
    started = time.monotonic()
    left.send(*[bytes(OUT / v4(ttl=1) / DATAGRAM)] * count)
    fabric.await_frames(count + 200)
    report = fabric.stop()
    assert 200 <= report["packets"]["delivered"] <= 201 + 1000 * (time.monotonic() - started)


def test_runts_and_garbage_are_counted_and_the_port_goes_on(net):
    fabric = net.live(FABRIC, *PORTS)
    left, right = net.wire("left"), net.wire("right")
    good4, good6 = bytes(OUT / v4() / DATAGRAM), bytes(OUT / v6() / DATAGRAM)
    arp = bytes(who_has("2.2.2.2", "1.1.1.1"))
    malformed = [frame[:size] for frame in (good4, good6, arp) for size in range(14, len(frame))]
    malformed += [OUT / v4(chksum=1) / DATAGRAM, OUT / v4(ihl=4) / DATAGRAM,
                  OUT / v4(ihl=15) / DATAGRAM, OUT / v4(len=19) / DATAGRAM,
                  good4[:14] + good6[14:], good6[:14] + good4[14:]]
    left.send(*malformed, good4[:12] + b"\x88\xcc" + bytes(46), b"\xff" * 200,
              OUT / v4(src="192.0.2.1") / DATAGRAM, OUT / v4(src="198.18.0.3") / DATAGRAM,
              OUT / v6("ff02::2") / DATAGRAM, good4)
    assert right.read() == bytes(ONWARD / v4(ttl=61) / DATAGRAM)
    assert drops(fabric.stop()) == {"malformed": len(malformed), "not-ip": 2, "unknown-source": 2}


def test_the_header_checksum_covers_the_options(net):
    fabric = net.live(FABRIC, *PORTS)
    left, right = net.wire("left"), net.wire("right")
    options = [IPOption_Router_Alert()]
    good = bytes(OUT / v4(options=options) / DATAGRAM)
    left.send(good[:37] + b"\x01" + good[38:], good)
    assert right.read() == bytes(ONWARD / v4(ttl=61, options=options) / DATAGRAM)
    assert drops(fabric.stop()) == {"malformed": 1}


def test_the_headline_counts_frames_where_it_lists_no_flows(net):
    fabric = net.live(FABRIC, *PORTS)
    left, right = net.wire("left"), net.wire("right")
    left.send(OUT / v4() / DATAGRAM)
    right.read()
    assert ": 1 frame on 4 hosts and 3 switches\n" in net.run(PROGRAM, "ctl", "report")[0]
    fabric.stop()


def test_trex_streams_spread_over_the_hosts_of_two_ports_and_all_come_out(net):
    fabric = net.live("fat-tree:k=4", "--port", "0-7=tap:left,prefix=16.0.0.0/8",
                      "--port", "8-15=tap:right,prefix=48.0.0.0/8")
    left, right = net.wire("left"), net.wire("right")
    left.send(who_has("2.2.2.2", "1.1.1.1"))
    right.send(who_has("1.1.1.1", "2.2.2.2", RIGHT))
    assert (left.read()[6:12].hex(":"), right.read()[6:12].hex(":")) == tuple(GATEWAY)
    pairs = [(f"48.0.{i}.{3 * i + 1}", f"16.0.0.{i + 1}") for i in range(64)]
    left.send(*(OUT / v4(*pair) / DATAGRAM for pair in pairs))
    questions = 8
    assert ({right.read() for _ in range(len(pairs) + questions)}
            > {bytes(ONWARD / v4(*pair, ttl=59) / DATAGRAM) for pair in pairs})
    report = fabric.stop()
    sent = {link["from"]: link["packets"] for link in report["links"]}
    received = {link["to"]: link["packets"] for link in report["links"]}
    assert [sent[f"h{i}"] for i in range(16)] == [8] * 8 + [0] * 8
    assert [received[f"h{i}"] for i in range(16)] == [0] * 8 + [8] * 8
    assert not drops(report)


def test_a_ports_only_host_is_not_taken_for_others_on_its_link(net):
    net.run("sh", "-ec", "ip link add right up type veth peer name port; ip link set port up")
    fabric = net.live(FABRIC, "--port", "0=tap:left", "--port", "3=af-packet:port")
    left, right = net.wire("left"), net.wire("right")
    stranger = "02:00:00:00:00:0c"
    net.wire("port").send(Ether(src=stranger, dst=RIGHT) / v4("198.18.0.1", "192.0.2.1") / DATAGRAM)
    right.read()
    right.send(who_has("2.2.2.2", "1.1.1.1", stranger))
    right.read()
    left.send(OUT / v4() / DATAGRAM)
    assert right.read() == padded(who_has("198.18.0.4", "100.64.0.2", GATEWAY[1]))
    assert fabric.stop()["packets"]["sent"] == 1


@pytest.mark.parametrize("mtu", [1500, 9000])
def test_af_packet_finishes_the_checksums_that_a_veth_left_undone(net, mtu):
    for name in ("left", "right"):
        net.veth(name, f"mtu {mtu}")
    fabric = net.live(FABRIC, "--port", "0-1=af-packet:left-port",
                      "--port", f"2-3=af-packet:right-port,mac={RIGHT}")
    right = net.wire("right")
    net.run("sh", "-ec", "ip address add 198.18.0.1/24 dev left")
    net.run("/usr/bin/python3", "-IS", "-c", f"""if True:
        from socket import *
        socket(AF_INET, SOCK_DGRAM).sendto(b"x" * {mtu - 29}, ("198.18.0.4", 9))
        tcp = socket()
        tcp.setblocking(False)
        tcp.connect_ex(("198.18.0.4", 9))""")
    for layer in (UDP, TCP):
        came = right.read()
        packet = Ether(came)
        del packet[layer].chksum
        assert came == bytes(packet)
        assert layer is TCP or len(came) == 14 + mtu - 1
    fabric.stop()
