"""Captures through the whole program, judged by Wireshark's tools and by arithmetic."""

import gzip
import itertools
from collections import Counter

import pytest

from captures import (ORIGIN_NS, SLOW, Record, crossing_ns, read_pcap, record, tshark_fields,
                      wireshark, write_pcap)

inet = pytest.importorskip("scapy.layers.inet")
inet6 = pytest.importorskip("scapy.layers.inet6")
roce = pytest.importorskip("scapy.contrib.roce")
sctp = pytest.importorskip("scapy.layers.sctp")

FABRIC = "fat-tree:k=4"
PUBLIC = """802.1ad_QinQ.pcap LINKTYPE_IPV6.pcap LINKTYPE_RAW_ipv4.pcap LLDP_and_CDP.pcap
    OSPFv2_Capture_FINAL.pcapng afs.pcap bgp-role.pcapng bigtcp-ipv4.pcap geneve.pcap icmpv6.pcap
    ipoib.pcap ipv6-routing-header.pcap mptcp-v0.pcap pptp.pcap quic_handshake.pcap
    resp_1_benchmark.pcap tcp-handshake-nano.pcap vxlan.pcap""".split()


def ether():
    return inet.Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")


def udp(src="10.0.0.1", dst="10.0.0.2", sport=1000, dport=2000, length=100):
    ip = inet6.IPv6 if ":" in src else inet.IP
    frame = ether() / ip(src=src, dst=dst) / inet.UDP(sport=sport, dport=dport)
    return frame / bytes(length - len(frame))


def replay(weft, records, *flags, fabric=SLOW, link_type=1, code=0):
    """The report, and the frames that came out."""
    write_pcap(weft.folder / "in.pcap", records, link_type)
    report = weft.json("replay", fabric, "in.pcap", *flags, "--capture", "out.pcap", code=code)
    return report, read_pcap(weft.folder / "out.pcap")[1]


def times(records):
    return [time_ns - ORIGIN_NS for time_ns, _, _ in records]


def hosts(report):
    return [(flow["src"], flow["dst"]) for flow in report["flows"]]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_capture_comes_out_whole(weft, shared, tmp_path, name):
    path = shared / "captures" / name
    wireshark("editcap", "-F", "nsecpcap", path, tmp_path / "plain.pcap")
    link_type, sent = read_pcap(tmp_path / "plain.pcap")
    capture = weft.json("replay", FABRIC, path, "--capture", "out.pcap")["capture"]
    out_type, came = read_pcap(tmp_path / "out.pcap")

    assert out_type == link_type
    assert capture["frames"] == capture["delivered"] == len(sent)
    assert Counter(r[1:] for r in came) == Counter(r[1:] for r in sent)
    assert times(came) == sorted(times(came))
    ready = list(itertools.accumulate(times(sent), max))
    assert capture["backwards"] == sum(a != b for a, b in zip(ready, times(sent)))
    assert all(0 < out - at < 100_000 for at, out in zip(ready, times(came)))


def test_an_empty_capture_is_an_empty_report_and_a_warning(weft, shared):
    done = weft("replay", FABRIC, shared / "captures" / "empty.pcapng", "--capture", "out.pcap")
    assert "no frames" in done.err
    assert read_pcap(weft.folder / "out.pcap")[1] == []


def test_arcnet_is_refused_by_name(weft, shared):
    path = shared / "captures" / "arcnet-rfc1201-arp-icmp-http.pcap"
    assert "ARCNET" in weft("replay", FABRIC, path, code=2).err


@pytest.mark.parametrize("flags", [(), ("--speed", "max", "--copies", 9, "--read-ahead", 50)])
def test_workers_change_no_byte(weft, shared, flags):
    results = []
    for workers in (1, 2, 7, 20):
        report = weft.json("replay", FABRIC, shared / "captures" / "afs.pcap", *flags,
                           "--workers", workers, "--capture", "out.pcap")
        del report["run"]
        results.append((report, (weft.folder / "out.pcap").read_bytes()))
    assert results[1:] == results[:1] * 3


@pytest.mark.parametrize("speed, second_ns", [(1, 3_000_000), (3, 1_000_000), (0.1, 30_000_000),
                                              ("max", 124)])
def test_speed_scales_when_frames_are_ready(weft, speed, second_ns):
    _, came = replay(weft, [record(udp()), record(udp(), 3_000_000)], "--speed", speed)
    assert times(came) == [crossing_ns(100), second_ns + crossing_ns(100)]


def test_frames_that_are_ready_together_leave_their_own_hosts_in_order(weft):
    # h0's run of frames is broken by one of h2's, and then by a later time.
    senders = [(1, 2, 0), (1, 2, 0), (3, 4, 0), (1, 2, 0), (1, 2, 0), (1, 2, 9000), (1, 2, 9000)]
    sent = [record(udp(f"198.18.0.{src}", f"198.18.0.{dst}", sport=i), at)
            for i, (src, dst, at) in enumerate(senders)]
    _, came = replay(weft, sent)
    arrival = dict(zip((each.data for each in came), times(came)))
    starts = [0, 124, 0, 248, 372, 9000, 9124]
    assert [arrival[each.data] for each in sent] == [at + crossing_ns(100) // 2 for at in starts]


def test_years_between_frames_lose_no_nanosecond(weft):
    gaps = [0, 10**17 + 1, 3 * 10**17 + 2]
    _, came = replay(weft, [record(udp(), gap) for gap in gaps])
    assert times(came) == [gap + crossing_ns(100) for gap in gaps]


@pytest.mark.parametrize("keys, code", [("memory=1MB", 0),
                                        ("flow-control=pfc,buffer=100kB,watchdog=5us", 1)])
def test_bursts_that_pause_a_fabric_fare_the_same_however_far_apart(weft, keys, code):
    """A hundred days are past an epoch, after which the fabric counts its times afresh."""
    burst = [bytes(udp(f"198.18.0.{src}", "198.18.0.16", sport=src, length=4000))
             for _ in range(40) for src in range(1, 16)]

    def outcome(gap_ns):
        sent = [Record(ORIGIN_NS + i * gap_ns, data, len(data)) for i in range(3) for data in burst]
        report, came = replay(weft, sent, fabric=f"{FABRIC},{keys}", code=code)
        pauses = sum(link["pauses"] for link in report["links"])
        return [divmod(time, gap_ns) for time in times(came)], pauses

    arrivals, pauses = outcome(10**9)
    assert pauses > 0
    assert outcome(100 * 86_400 * 10**9) == (arrivals, pauses)


def test_timing_follows_the_original_length_with_a_14_byte_link_header(weft):
    sent = Record(ORIGIN_NS, bytes(udp())[14:60], 1000)
    _, came = replay(weft, [sent], link_type=101)
    assert came == [sent._replace(time_ns=ORIGIN_NS + crossing_ns(1014))]


def test_a_frame_above_max_frame_crosses_as_a_train(weft):
    sent = record(ether() / bytes(3 * 9216 - 14))
    report, came = replay(weft, [sent])
    assert report["capture"]["oversize"] == 1
    assert came == [sent._replace(time_ns=ORIGIN_NS + crossing_ns(9216) + 2 * (9216 + 24))]


def test_a_frame_kept_back_by_read_ahead_is_held(weft):
    report, came = replay(weft, [record(udp())] * 3, "--read-ahead", 1)
    assert report["capture"]["held"] == 1
    assert times(came)[2] == 2 * crossing_ns(100) + 1000
    assert report["host_wait_ns"]["max"] == crossing_ns(100) + 1000


def test_endpoints_are_dealt_from_each_half_in_turn(weft):
    frames = [udp("10.0.0.1", "10.0.0.2"), udp("10.0.0.3", "10.0.0.1"),
              udp("198.18.0.2", "10.0.0.4"), udp("127.0.0.1", "127.0.0.1", 1, 2),
              udp("127.0.0.1", "127.0.0.1", 2, 1), ether() / bytes(50)]
    report, _ = replay(weft, map(record, frames))
    assert hosts(report) == [("h0", "h2"), ("h1", "h0"), ("h1", "h3"), ("h0", "h2"),
                             ("h2", "h0"), ("h1", "h3")]
    assert report["capture"]["guessed_endpoints"] == 8


def test_the_map_places_an_address_by_its_offset_in_the_longest_prefix(weft, tmp_path):
    (tmp_path / "map.csv").write_text(
        "prefix,hosts\n10.0.0.0/8,0-2\n10.1.0.128/25,h7+h5\n2001:db8::/32,8-14\n10.9.9.9,15\n")
    frames = [udp("10.0.1.0", "10.1.0.131"), udp("2001:db8:1::", "2001:db8::3"),
              udp("10.9.9.9", "10.9.9.9")]
    report, came = replay(weft, map(record, frames), "--map", "map.csv", fabric=FABRIC)
    assert hosts(report) == [(f"h{256 % 3}", "h5"), (f"h{8 + 2**80 % 7}", "h11"), ("h15", "h15")]
    assert (report["capture"]["guessed_endpoints"], len(came)) == (0, 3)


@pytest.mark.parametrize("row, cause", [
    ("10.0.0/8,0", "not a prefix"), ("10.0.0.0/33,0", "not a prefix"),
    ("10.0.0.1/8,0", "10.0.0.0/8"), ("10.0.0.0/8,h99", "h99"), ("11.0.0.0/8,1", "other hosts"),
])
def test_a_bad_row_of_the_map_is_named(weft, tmp_path, row, cause):
    (tmp_path / "map.csv").write_text(f"prefix,hosts\n11.0.0.0/8,0\n{row}\n")
    path = write_pcap(tmp_path / "in.pcap", [record(udp())])
    message = weft("replay", FABRIC, path, "--map", "map.csv", code=2).err
    assert "map.csv: line 3" in message and cause in message


@pytest.mark.parametrize("flag, value", [("speed", "0"), ("speed", "fast"), ("loop", "0"),
                                         ("copies", "5000"), ("filter", "udp port")])
def test_a_bad_key_is_named(weft, tmp_path, flag, value):
    path = write_pcap(tmp_path / "in.pcap", [record(udp())])
    assert flag in weft("replay", FABRIC, path, f"--{flag}", value, code=2).err


def test_the_filter_keeps_only_what_matches(weft):
    frames = [record(udp(dport=port)) for port in (53, 80, 53)]
    _, came = replay(weft, frames, "--filter", "udp dst port 53")
    assert [r.data for r in came] == [frames[0].data] * 2


def test_each_loop_of_a_gzipped_pipe_starts_as_the_last_ends(weft, tmp_path):
    path = write_pcap(tmp_path / "in.pcap", [record(udp()),
                                             record(udp("10.0.0.2", "10.0.0.1"), 5000)])
    report = weft.json("replay", SLOW, "-", "--loop", 3, "--capture", "out.pcap",
                       stdin=gzip.compress(path.read_bytes()))
    assert len(report["flows"]) == 2
    assert times(read_pcap(tmp_path / "out.pcap")[1]) == [
        ready + crossing_ns(100) for ready in (0, 5000, 5000, 10000, 10000, 15000)]


def test_copies_have_their_own_ports_hosts_and_starts(weft):
    sent = [record(udp()), record(udp(), 10**9)]
    report, came = replay(weft, sent, "--copies", 20, fabric=FABRIC)
    assert len(came) == 40 and came[0].data == sent[0].data
    assert len({flow["sport"] for flow in report["flows"]}) == 20
    assert len({flow["start_ns"] for flow in report["flows"]}) == 20
    assert hosts(report)[0] == ("h0", "h8") and ("h0", "h8") not in hosts(report)[1:]
    assert replay(weft, sent, "--copies", 20, "--seed", 2, fabric=FABRIC)[1] != came


def test_copies_keep_their_checksums_right(weft, tmp_path):
    ipv4 = ether() / inet.IP(src="10.0.0.1", dst="10.0.0.2")
    ipv6 = ether() / inet6.IPv6(src="2001:db8::1", dst="2001:db8::2")
    frames = [ip / segment for ip in (ipv4, ipv6) for segment in (
        inet.TCP() / b"odd", inet.UDP() / b"odd", sctp.SCTP() / sctp.SCTPChunkCookieAck())]
    replay(weft, map(record, frames), "--copies", 50)
    rows = tshark_fields(tmp_path / "out.pcap", *(f"{name}.checksum.status"
                                                  for name in ("tcp", "udp", "sctp")))
    assert ["".join(row) for row in rows] == ["1"] * 300


@pytest.mark.parametrize("checksum", [0, None])
def test_copies_of_roce_keep_the_icrc_right(weft, checksum):
    def frame(sport):
        return bytes(ether() / inet.IP(src="10.0.0.1", dst="10.0.0.2")
                     / inet.UDP(sport=sport, dport=4791, chksum=checksum)
                     / roce.BTH(opcode=4, dqpn=9) / bytes(range(200)))

    report, came = replay(weft, [record(frame(50000))], "--copies", 10)
    assert len(came) == 10
    assert {r.data for r in came} == {frame(flow["sport"]) for flow in report["flows"]}


@pytest.mark.parametrize("form", ["nsecpcap", "pcapng"])
@pytest.mark.parametrize("gzipped", [False, True])
def test_a_capture_cut_in_mid_frame_is_replayed_up_to_the_cut(weft, tmp_path, form, gzipped):
    whole = write_pcap(tmp_path / "whole.pcap", [record(udp(length=1000))] * 5)
    wireshark("editcap", "-F", form, whole, tmp_path / "form")
    data = (tmp_path / "form").read_bytes()
    (tmp_path / "cut").write_bytes((gzip.compress(data, 0) if gzipped else data)[:-500])
    assert "cut off in frame 5" in weft("replay", FABRIC, "cut", "--capture", "out.pcap").err
    assert len(read_pcap(tmp_path / "out.pcap")[1]) == 4


def test_damage_names_the_frame_and_leaves_no_output(weft, tmp_path):
    path = write_pcap(tmp_path / "in.pcap", [record(udp())] * 2)
    path.write_bytes(path.read_bytes() + b"\x7f" * 100)
    assert "frame 3" in weft("replay", FABRIC, path, "--capture", "out.pcap", code=2).err
    assert not (tmp_path / "out.pcap").exists()
