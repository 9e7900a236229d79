"""Each kind of device: what the report calls delivered is what its other end has, byte for byte."""

import itertools
import random
import re
import signal

import pytest
from scapy.layers.inet import IP, UDP, fragment
from scapy.layers.l2 import Dot1AD, Dot1Q, Ether
from scapy.utils import RawPcapReader

from network import PROGRAM, drops, eventually, finish, transparent, write_capture

TWO_HOSTS = "leaf-spine:leaves=1,spines=0,hosts=2"
ETHER = Ether(src="02:00:00:00:00:0a", dst="02:00:00:00:00:0b")
ONWARD, BACK = IP(src="198.18.0.1", dst="198.18.0.2"), IP(src="198.18.0.2", dst="198.18.0.1")


def sized(size, ip=ONWARD, sport=53):
    return bytes(ETHER / ip / UDP(sport=sport) / random.Random(size).randbytes(size - 42))


def mixed(ip):
    """Frames that a driver might pad, cut, join or retag. All fit an MTU of 1,500."""
    return [*(sized(size, ip) for size in (42, 59, 60, 200, 1513, 1514)),
            *(bytes(ETHER / part) for part in fragment(ip / UDP() / bytes(8000), 1480)),
            bytes(ETHER / Dot1AD(vlan=7) / Dot1Q(vlan=8) / ip / UDP()),
            bytes(ETHER / Dot1Q(vlan=0, prio=3) / ip / UDP() / bytes(1472)),
            bytes(ETHER / IP(src=ip.src, dst=ip.dst, chksum=1) / UDP(chksum=2))]


def check_kernel_device(net, device):
    """Its other end is the interface `right`, with an MTU of 1,500."""
    fabric = net.live(TWO_HOSTS, *transparent("0=tap:left,mtu=9000", f"1={device}"))
    left, right = net.wire("left"), net.wire("right")
    onward, back = mixed(ONWARD), mixed(BACK)
    left.send(*[sized(1800)] * 100, *onward)
    assert [right.read() for _ in onward] == onward
    right.send(*back)
    assert [left.read() for _ in back] == back
    net.sh("ip link set right down")
    left.send(*[sized(200)] * 100)
    fabric.await_frames(200 + len(onward + back))
    net.sh("ip link set right up")
    right = net.wire("right")
    eventually(lambda: "LOWER_UP" in net.sh("ip link show right"))
    left.send(*onward)
    assert [right.read() for _ in onward] == onward
    report = fabric.stop()
    assert report["packets"]["delivered"] == len(onward + back + onward)
    assert drops(report) == {"too-big": 100, "device-refused": 100}


def test_a_tap_delivers_what_it_counts(net):
    check_kernel_device(net, "tap:right")


@pytest.mark.parametrize("device", ["af-packet:right-port", "net_af_packet0,iface=right-port"])
def test_af_packet_delivers_what_it_counts(net, device):
    net.veth("right")
    check_kernel_device(net, device)


def test_af_xdp_delivers_what_it_counts(xdp_net):
    xdp_net.veth("right")
    check_kernel_device(xdp_net, "af-xdp:right-port")


def read_capture(path):
    if not path.exists() or path.stat().st_size < 24:
        return []
    with open(path, "rb") as file:
        return [frame for frame, _ in RawPcapReader(file)]


@pytest.mark.parametrize("device, peer_device", [
    ("memif:{}", "net_memif,socket={},socket-abstract=no,bsize=1024"),
    ("vhost-user:{}", "net_virtio_user0,path={}")])
def test_shared_memory_delivers_what_it_counts(net, needs, device, peer_device):
    needs("dpdk-testpmd")
    path = f"{net.environment['RUNTIME_DIRECTORY']}/socket"
    onward, back = mixed(ONWARD), mixed(BACK)
    write_capture(net.folder / "in.pcap", back)
    fabric = net.live(TWO_HOSTS, *transparent("0=tap:left", f"1={device.format(path)}"))
    left = net.wire("left")
    left.send(*[sized(200)] * 7)
    fabric.await_frames(7)
    peer = net.testpmd(peer_device.format(path), "net_pcap0,rx_pcap=in.pcap,tx_pcap=out.pcap",
                       options="--interactive --no-flush-rx")
    tell(peer, "show port summary 0", until=lambda line: " up " in line)
    tell(peer, "start")
    assert [left.read() for _ in back] == back
    left.send(*onward)
    eventually(lambda: read_capture(net.folder / "out.pcap") == onward)
    peer.kill()
    finish(peer, -signal.SIGKILL)
    # The port learns of that a little later, and until then the peer's ring takes frames.
    delivered = len(onward + back)
    for unnoticed in range(100):
        left.send(sized(200))
        fabric.await_frames(delivered + unnoticed + 8)
        if drops(fabric.report()) == {"device-refused": 8}:
            break
    left.send(*[sized(200)] * 100)
    eventually(lambda: drops(fabric.report()) == {"device-refused": 108})
    assert fabric.stop()["packets"]["delivered"] == delivered + unnoticed


def tell(testpmd, command, until=lambda line: True):
    """Repeats the command until a line of its answer is as wanted."""
    def answered():
        print(command, "show config fwd", sep="\n", file=testpmd.stdin, flush=True)
        lines = iter(testpmd.stdout.readline, "")
        return any([until(line) for line in itertools.takewhile(
            lambda line: "packet forwarding - " not in line, lines)])
    eventually(answered)


def test_a_frame_that_is_too_long_for_a_tap_does_not_hold_up_the_next(net):
    fabric = net.live(TWO_HOSTS, *transparent("0=tap:left", "1=tap:right"))
    net.sh("ip link set left mtu 2000")
    left, right = net.wire("left"), net.wire("right")
    left.send(sized(1600), *[sized(200)] * 30)
    assert [right.read() for _ in range(30)] == [sized(200)] * 30
    assert drops(fabric.stop()) == {"too-big": 1}


def test_frames_stay_whole_when_an_mtu_is_raised_after_the_start(net):
    net.veth("left")
    net.veth("right")
    fabric = net.live(TWO_HOSTS, *transparent("0=af-packet:left-port", "1=af-packet:right-port"))
    net.sh("for i in left left-port right right-port; do ip link set $i mtu 20000; done")
    left, right = net.wire("left"), net.wire("right")
    left.send(sized(15000), sized(9000), sized(3000))
    assert [right.read(), right.read()] == [sized(9000), sized(3000)]
    assert drops(fabric.stop()) == {"too-big": 1}


def check_flags_come_back(net, kind, how):
    def state():
        return net.sh("ip -details link show right-port"
                      " | grep -o -e '<.*>' -e 'promiscuity [0-9]*'")
    net.veth("right")
    before = state()
    fabric = net.live(TWO_HOSTS, f"--port=1={kind}:right-port")
    assert "promiscuity 1" in state()
    fabric.process.send_signal(how)
    fabric.process.communicate()
    assert state() == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_af_packet_leaves_an_interfaces_flags_as_they_were(net, how):
    check_flags_come_back(net, "af-packet", how)


def test_af_xdp_leaves_an_interfaces_flags_as_they_were(xdp_net):
    check_flags_come_back(xdp_net, "af-xdp", signal.SIGINT)
    assert "xdp" not in xdp_net.sh("ip link show right-port")


def test_af_xdp_refuses_an_interface_whose_queues_it_cannot_all_read(net):
    net.veth("left", "numtxqueues 4 numrxqueues 4")
    _, err = net.run(PROGRAM, "live", TWO_HOSTS, "--port=af-xdp:left-port", code=2)
    assert "receives on 4 queues" in err and "ethtool -L" in err


def test_ping_crosses_two_routed_af_xdp_ports(xdp_net):
    xdp_net.veth("left")
    xdp_net.veth("right")
    fabric = xdp_net.live(TWO_HOSTS, "--port=0=af-xdp:left-port", "--port=1=af-xdp:right-port")
    first, second = xdp_net.host(), xdp_net.host()
    first.take("left", "198.18.0.1")
    second.take("right", "198.18.0.2")
    assert "icmp_seq=3 ttl=63" in first.sh("ping -c 3 -i 0.05 -w 30 198.18.0.2")
    fabric.stop()


@pytest.mark.parametrize("queues", [1, 2])
def test_each_queue_of_a_memif_peer_has_traffic(net, needs, queues):
    needs("dpdk-testpmd")
    path = f"{net.environment['RUNTIME_DIRECTORY']}/socket"
    fabric = net.live(TWO_HOSTS, *transparent("0=tap:left", f"1=memif:{path},queues={queues}"))
    peer = net.testpmd(f"net_memif,socket={path},socket-abstract=no",
                       options="--interactive --rxq=2 --txq=2 --forward-mode=5tswap")
    tell(peer, "show port summary 0", until=lambda line: " up " in line)
    tell(peer, "start")
    left = net.wire("left")
    left.send(*(sized(100, sport=sport) for sport in range(40)))
    assert sorted(Ether(left.read()).dport for _ in range(40)) == list(range(40))
    out, _ = peer.communicate("stop\nquit\n")
    counts = re.findall(r"Queue= *\d -+\n +RX-packets: (\d+) +TX-packets: \1 ", out)
    assert len(counts) == 2 and sum(map(int, counts)) == 40
    assert not drops(fabric.stop())


def test_queues_on_several_lcores_never_reorder_a_flow(net):
    net.veth("left")
    net.veth("right")
    fabric = net.live(TWO_HOSTS, *transparent("0=af-packet:left-port,queues=3",
                                              "1=af-packet:right-port,queues=2"))
    left, right = net.wire("left"), net.wire("right")
    heads = [sized(60, sport=sport)[:56] for sport in range(10)]
    came = []
    for first in range(0, 400, 8):
        left.send(*(head + i.to_bytes(4, "big") for i in range(first, first + 8) for head in heads))
        came += [right.read() for _ in range(80)]
    for head in heads:
        assert [int.from_bytes(frame[56:], "big") for frame in came
                if frame.startswith(head)] == list(range(400))
    assert fabric.stop()["packets"]["delivered"] == 4000


@pytest.mark.parametrize("option", ["--socket-mem 256", "--socket-mem=256", "-m 200"])
def test_the_users_memory_option_for_eal_wins(net, option):
    net.run(PROGRAM, "live", TWO_HOSTS, "--port=0=tap:left", "--until=1ms", "--eal", option)
