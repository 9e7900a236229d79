"""The kernel's own TCP and ping, from namespaces that are joined to ports."""

import json
import random
import signal
import struct
import time
from pathlib import Path

import pytest
from scapy.layers.inet import IP, TCP
from scapy.layers.l2 import Ether
from scapy.utils import rdpcap

from network import SOL_PACKET, drops, eventually, transfer, transparent

PACKET_VNET_HDR = 15
ETHER = Ether(src="02:00:00:00:00:0a", dst="02:00:00:00:00:0b")
TWO_HOSTS = "leaf-spine:leaves=1,spines=0,hosts=2"


def first_link(report):
    return next(link for link in report["links"] if link["from"] == "h0")


def test_a_namespace_is_joined_in_one_step_and_left_as_it_was(net):
    first, second = net.host(), net.host()
    look = "ip -oneline address; ip route; ip -6 route; ip -oneline link"
    before = first.sh(look)
    for how in (signal.SIGINT, signal.SIGKILL):
        fabric = net.live(TWO_HOSTS, f"--port=h0=netns:{first.pid}",
                          f"--port=h1=netns:/proc/{second.pid}/ns/net")
        for address in ("198.18.0.2", "2001:2::2"):
            assert "icmp_seq=1 ttl=63" in first.sh(f"ping -c 1 -W 30 {address}")
        assert "default" not in first.sh("ip route")
        assert fabric.report()["packets"]["delivered"] == 4
        fabric.process.send_signal(how)
        fabric.process.communicate()
        assert first.sh(look) == before


@pytest.mark.parametrize("address, mtu, headers", [("198.18.0.2", 1500, 52),
                                                   ("2001:2::2", 9000, 72)])
def test_super_frames_cross_links_as_the_frames_of_a_wire(net, address, mtu, headers):
    size, loads = 8_000_000, []
    for offload in ("on", "off"):
        first, second = net.host(), net.host()
        fabric = net.live(f"{TWO_HOSTS},rate=2G", *(
            f"--port={i}=netns:{host.pid},mtu={mtu},offload={offload},host-queue=16MB"
            for i, host in enumerate((first, second))))
        transfer(first, second, address, size)
        link = first_link(fabric.stop())
        loads.append((link["packets"], link["bytes"]))
    frames = size / (mtu - headers)
    for packets, carried in loads:
        assert frames <= packets and carried / packets <= mtu + 14
    assert loads[0][1] == pytest.approx(loads[1][1], rel=0.02)
    assert loads[0][0] == pytest.approx(loads[1][0], rel=0.02)


def test_tcp_is_whole_though_its_trains_are_broken_by_loss_and_reordering(net):
    first, second = net.host(), net.host()
    fabric = net.live("leaf-spine:leaves=2,spines=2,hosts=1,rate=10G", "--scheme=spray",
                      "--fail=lossy:a=leaf0,b=spine0,loss=1%",
                      "--fail=slow:a=leaf0,b=spine1,rate=2G",
                      f"--port=0=netns:{first.pid}", f"--port=1=netns:{second.pid}")
    transfer(first, second, "198.18.0.2", 2_000_000)
    report = fabric.stop()
    assert report["packets"]["reordered"] and report["packets"]["dropped"]


def segment(sequence, flags="A", offloaded=True):
    """1,000 bytes of TCP, after a virtio-net header that may leave the checksum to weft."""
    return struct.pack("=B5xHH", offloaded, 34, 16) + bytes(
        ETHER / IP(src="198.18.0.1", dst="198.18.0.2") / TCP(seq=sequence, flags=flags)
        / (bytes([sequence // 1000]) * 1000))


def test_segments_that_leave_together_are_joined_up_to_a_gap_or_an_unchecked_one(net):
    fabric = net.live(f"{TWO_HOSTS},latency=1s,flow-control=drop",
                      *transparent("0=tap:left", "1=tap:right"))
    left, right = net.wire("left"), net.wire("right")
    left.raw.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    left.send(segment(0), segment(1000, "PA"), segment(2000), segment(4000), segment(5000),
              segment(6000, offloaded=False), segment(7000, "UA"), segment(8000, "UA"))
    counters = Path(f"/proc/{fabric.process.pid}/net/dev")
    eventually(lambda: counters.read_text().split("left:")[1].split()[9] == "8")  # Read by weft.
    time.sleep(0.1)
    fabric.process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    fabric.process.send_signal(signal.SIGCONT)
    for numbers, flags in (([0, 1, 2], "PA"), ([4, 5], "A"), ([6], "A"), ([7], "UA"), ([8], "UA")):
        tcp = Ether(right.read())[TCP]
        assert (tcp.seq, tcp.flags) == (1000 * numbers[0], flags)
        assert tcp.load == b"".join(bytes([number]) * 1000 for number in numbers)
    assert fabric.stop()["packets"]["delivered"] == 8


@pytest.mark.parametrize("capture", [[], ["--capture=seen.pcap"],
                                     ["--capture=seen.pcap", "--capture-link=h0-leaf0"]])
def test_the_frames_of_super_frames_are_whole_wherever_they_can_be_seen(net, capture):
    def frame(number, payload):
        return bytes(ETHER / IP(src="198.18.0.1", dst="198.18.0.2", id=number)
                     / TCP(seq=100 * number, flags="A") / payload)

    # More of them are in the fabric at once than a tap has buffers to share.
    payloads = [random.Random(i).randbytes(200) for i in range(300)]
    header = struct.pack("=BBHHHH", 1, 1, 54, 100, 34, 16)  # Cut TCP over IPv4 at 100 bytes.
    expected = [frame(2 * i + half, payload[100 * half:][:100])
                for i, payload in enumerate(payloads) for half in (0, 1)]
    fabric = net.live(f"{TWO_HOSTS},latency=200ms,flow-control=drop", *capture,
                      *transparent("0=tap:left", "1=net_pcap0,tx_pcap=out.pcap"))
    left = net.wire("left")
    left.raw.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    left.send(*(header + frame(2 * i, payload) for i, payload in enumerate(payloads)))
    fabric.await_frames(len(expected))
    fabric.stop()
    for name in ["out.pcap", "seen.pcap"] if capture else ["out.pcap"]:
        assert list(map(bytes, rdpcap(str(net.folder / name)))) == expected


def test_af_packet_takes_a_veth_with_its_offloads_on(net):
    net.veth("left")
    net.veth("right")
    fabric = net.live(f"{TWO_HOSTS},rate=1G", "--port=0=af-packet:left-port,host-queue=16MB",
                      "--port=1=af-packet:right-port")
    first, second = net.host(), net.host()
    first.take("left", "198.18.0.1")
    second.take("right", "198.18.0.2")
    transfer(first, second, "198.18.0.2", 2_000_000)
    report = fabric.stop()
    handed_over = json.loads(first.sh("ip -json -statistics link show left"))[0]["stats64"]["tx"]
    assert handed_over["packets"] < 2_000_000 / 1448 <= first_link(report)["packets"]
    assert not set(drops(report)) - {"no-route", "unknown-source"}


def test_tcp_with_ecn_sees_marks_and_keeps_the_queue_short(net):
    reports = []
    for ecn in (1, 0):
        first, second = net.host(), net.host()
        first.sh(f"cd /proc/sys/net/ipv4; echo {ecn} >tcp_ecn; echo reno >tcp_congestion_control")
        fabric = net.live("leaf-spine:leaves=2,spines=1,hosts=1,rate=1G/40M,flow-control=drop,"
                          "buffer=8MB,kmin=20kB,kmax=40kB,pmax=100%",
                          f"--port=0=netns:{first.pid},host-queue=8MB",
                          f"--port=1=netns:{second.pid}")
        transfer(first, second, "198.18.0.2", 3_000_000)
        names, counts = second.sh("grep ^IpExt /proc/net/netstat").splitlines()
        seen = int(dict(zip(names.split(), counts.split()))["InCEPkts"])
        reports.append(fabric.stop())
        # The kernel counts a super-frame of marked frames once.
        assert seen <= sum(link["marks"] for link in reports[-1]["links"])
        assert bool(seen) == bool(ecn) and not drops(reports[-1])
    marked, unmarked = (max(link["peak_queue_bytes"] for link in report["links"])
                        for report in reports)
    # Slow start may double the window once more before the first mark has its effect.
    assert marked < 4 * 40_000 < unmarked
