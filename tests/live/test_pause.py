"""Ports that send and obey the pause frames of 802.1Qbb."""

import select
import time

import pytest
from scapy.contrib.mac_control import MACControlClassBasedFlowControl as Pfc
from scapy.contrib.mac_control import MACControlPause as Pause
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Dot1Q, Ether

from network import PROGRAM, drops, eventually, transparent

ETHER = Ether(src="02:00:00:00:00:0a", dst="02:00:00:00:00:0b")
CONTROL = Ether(src="02:00:00:00:00:0b", dst="01:80:c2:00:00:01", type=0x8808)
LONGEST = 0xffff

# The longest pause lasts 33 s at this rate.
SLOW = "leaf-spine:leaves=2,spines=1,hosts=1,rate=1M,max-frame=1518,buffer=8kB"


def data(priority=0, size=1000):
    head = ETHER / Dot1Q(prio=priority) / IP(src="198.18.0.1", dst="198.18.0.2") / UDP()
    return bytes(head / bytes(size - len(head)))


def pfc(priority, quanta):
    return CONTROL / Pfc(**{f"c{priority}_enabled": 1, f"c{priority}_pause_time": quanta})


def times_of(frame):
    """By priority, of those that the frame names."""
    parsed = Ether(frame)
    assert parsed.dst == CONTROL.dst and len(frame) == 60
    return {i: getattr(parsed[Pfc], f"c{i}_pause_time") for i in range(8)
            if getattr(parsed[Pfc], f"c{i}_enabled")}


def last_link(fabric):
    return next(link for link in fabric.report()["links"] if link["to"] == "h1")


def start(net, spec, *options, keys=""):
    fabric = net.live(spec, *options,
                      *transparent(f"0=tap:left,pause=on{keys}", f"1=tap:right,pause=on{keys}"))
    return fabric, net.wire("left"), net.wire("right")


@pytest.mark.parametrize("control, workers", [("credit", 1), ("pfc,headroom=4kB", 2)])
def test_a_pause_crosses_the_fabric_to_the_sender_and_holds_only_its_channel(net, control, workers):
    fabric, left, right = start(net, f"{SLOW},vcs=3,flow-control={control}", "--workers", workers,
                                keys=",host-queue=10kB")
    right.send(pfc(4, LONGEST))
    eventually(lambda: last_link(fabric)["pauses"] == 1)
    # Three switches hold 24 frames at most, and the host's queue is full with 10 more.
    left.send(*[data(4)] * 35, data(2))
    assert right.read() == data(2)
    assert times_of(left.read()) == {1: LONGEST, 4: LONGEST, 7: LONGEST}
    assert not right.read_waiting()
    left.raw.close()
    left = net.wire("left")
    right.send(pfc(4, 0))
    while (frame := left.read())[18:34] != bytes(16):
        pass
    assert times_of(frame) == {1: 0, 4: 0, 7: 0}
    assert [right.read() for _ in range(35)] == [data(4)] * 35
    assert not left.read_waiting()
    report = fabric.stop()
    assert report["packets"]["sent"] == 36 and not drops(report)


@pytest.mark.parametrize("frame", [pfc(0, 500), CONTROL / Pause(pause_time=500)])
def test_a_pause_ends_when_its_quanta_have_passed(net, frame):
    fabric = net.live(SLOW, *transparent("0-1=tap:both,pause=on"))
    wire, sent = net.wire("both"), [bytes(frame), data()]
    started = time.monotonic()
    wire.send(*sent)
    assert wire.read() == data()
    assert time.monotonic() - started >= 500 * 512 / 1e6
    assert not drops(fabric.stop())


def test_each_port_counts_the_pause_frames_that_it_sent_and_received(net):
    fabric, left, right = start(net, SLOW, keys=",host-queue=10kB")
    right.send(pfc(0, LONGEST), CONTROL / Pause(pause_time=LONGEST), CONTROL / bytes(46))
    eventually(lambda: drops(fabric.report()) == {"malformed": 1})
    left.send(*[data()] * 35)
    assert times_of(left.read())[0] == LONGEST
    right.send(CONTROL / Pause(pause_time=0))
    heard = 2  # That one, and the one that ends the pause.
    while times_of(left.read())[0]:
        heard += 1
    fabric.await_frames(36)
    assert fabric.report()["port_pauses"] == [
        {"port": 0, "device": "tap:left", "sent": heard, "received": 0},
        {"port": 1, "device": "tap:right", "sent": 0, "received": 3}]
    assert "tap:right sent 0 pause frames and received 3" in net.run(PROGRAM, "ctl", "report")[0]
    fabric.ctl("reset")
    assert [row["sent"] + row["received"] for row in fabric.stop()["port_pauses"]] == [0, 0]


def test_a_sender_that_obeys_loses_nothing_at_a_full_port(net):
    fabric, left, _ = start(net, "leaf-spine:leaves=2,spines=1,hosts=1,rate=1G/100M",
                            keys=",mtu=9000")
    frame, count, pauses = data(size=9000), 2800, 0  # Far more than a queue and its headroom.
    # On a busy machine the sender may be slower than the link, and would never fill the queue.
    fabric.ctl("fail", "slow:a=leaf0,b=spine0,rate=1M")
    for _ in range(count):
        left.send(frame)
        if select.select([left.raw], [], [], 0.0001)[0] and any(left.read()[18:20]):
            if not pauses:
                fabric.ctl("restore")
            pauses += 1
            while any(left.read()[18:20]):
                pass
    fabric.await_frames(count)
    assert pauses and fabric.stop()["packets"]["delivered"] == count


def test_a_sender_that_does_not_obey_loses_what_the_headroom_cannot_hold(net):
    fabric, left, right = start(net, SLOW.replace("1518,buffer=8kB", "9018,buffer=20kB"),
                                keys=",host-queue=50kB,mtu=9000")
    right.send(pfc(0, LONGEST))
    eventually(lambda: last_link(fabric)["pauses"] == 1)
    left.send(*[data(size=9000)] * 2000)
    kept = (50_000 + 16 * 2**20) // 9000
    eventually(lambda: drops(fabric.report()).get("host-queue", 0) >= 2000 - kept - 6)
    assert drops(fabric.stop())["host-queue"] <= 2000 - kept
