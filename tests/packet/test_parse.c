#include <pcap/dlt.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/random.h"
#include "packet/parse.h"
#include "packet/rewrite.h"
#include "support/suite.h"

#define MACS "0200000000bb 0200000000aa"
/* 10.0.0.1 to 10.0.0.2 and 2001:db8::1 to 2001:db8::2, with DSCP 46. */
#define IPV4(length, fragment, proto) \
	"45b8" length "0000" fragment "40" proto "0000 0a000001 0a000002"
#define IPV6(length, next) \
	"6b812345" length next \
	"40 20010db8000000000000000000000001 20010db8000000000000000000000002"
#define PORTS "1234 0035 00080000"
#define UDP4 IPV4("001c", "4000", "11") PORTS
#define UDP6 IPV6("0008", "11") PORTS
#define TEN_ZEROS "00000000000000000000"

struct sample {
	const char *name;
	int link;
	const char *hex;
	uint8_t family, proto;
	uint16_t l3_offset, l4_offset; /* A frame with an l4_offset has PORTS. */
	uint16_t ether_type;
};

/* clang-format off */
static const struct sample samples[] = {
	{"plain", DLT_EN10MB, MACS "0800" UDP4, FAMILY_IPV4, 17, 14, 34, 0},
	{"two tags", DLT_EN10MB, MACS "88a8 0001 8100 0002 0800" UDP4, FAMILY_IPV4, 17, 22, 42, 0},
	{"two labels", DLT_EN10MB, MACS "8847 00010040 00020140" UDP6, FAMILY_IPV6, 17, 22, 62, 0},
	{"options", DLT_RAW, "46b80020 00004000 40060000 0a000001 0a000002 01010101" PORTS,
	 FAMILY_IPV4, 6, 0, 24, 0},
	{"header too short", DLT_RAW, "44b8001c 00004000 40060000 0a000001 0a000002" PORTS,
	 FAMILY_IPV4, 6, 0, 0, 0},
	{"first fragment", DLT_RAW, IPV4("001c", "2000", "11") PORTS, FAMILY_IPV4, 17, 0, 0, 0},
	{"last fragment", DLT_RAW, IPV4("001c", "0001", "11") PORTS, FAMILY_IPV4, 17, 0, 0, 0},
	{"zero length", DLT_IPV4, IPV4("0000", "4000", "06") PORTS, FAMILY_IPV4, 6, 0, 20, 0},
	{"only padding", DLT_RAW, IPV4("0014", "4000", "06") PORTS, FAMILY_IPV4, 6, 0, 0, 0},
	{"ICMP", DLT_RAW, IPV4("001c", "0000", "01") PORTS, FAMILY_IPV4, 1, 0, 0, 0},
	{"DCCP", DLT_RAW, IPV4("001c", "0000", "21") PORTS, FAMILY_IPV4, 33, 0, 20, 0},
	{"SCTP", DLT_RAW, IPV4("0020", "0000", "84") PORTS "00000000", FAMILY_IPV4, 132, 0, 20, 0},
	{"UDP-Lite", DLT_RAW, IPV4("001c", "0000", "88") PORTS, FAMILY_IPV4, 136, 0, 20, 0},
	{"extensions", DLT_IPV6, IPV6("0000", "00") "2b00000000000000"
	 "3301000000000000 0000000000000000" "0601" TEN_ZEROS PORTS, FAMILY_IPV6, 6, 0, 76, 0},
	{"IPv6 fragment", DLT_RAW, IPV6("0010", "2c") "1100000100000001" PORTS,
	 FAMILY_IPV6, 17, 0, 0, 0},
	{"cooked", DLT_LINUX_SLL, "0000 0001 0006 0200000000aa0000 0800" UDP4,
	 FAMILY_IPV4, 17, 16, 36, 0},
	{"cooked v2", DLT_LINUX_SLL2, "86dd 0000 00000001 0001 00 06 0200000000aa0000" UDP6,
	 FAMILY_IPV6, 17, 20, 60, 0},
	{"null", DLT_NULL, "1e000000" UDP6, FAMILY_IPV6, 17, 4, 44, 0},
	{"loop", DLT_LOOP, "00000002" UDP4, FAMILY_IPV4, 17, 4, 24, 0},
	{"IPoIB", DLT_IPOIB, TEN_ZEROS TEN_ZEROS TEN_ZEROS TEN_ZEROS "0800 0000" UDP4,
	 FAMILY_IPV4, 17, 44, 64, 0},
	{"HDLC", DLT_C_HDLC, "0f00 0800" UDP4, FAMILY_IPV4, 17, 4, 24, 0},
	{"tagged ARP", DLT_EN10MB, MACS "8100 0001 0806 0001", FAMILY_MAC, 0, 0, 0, 0x0806},
	{"802.3", DLT_EN10MB, MACS "0026 424203", FAMILY_MAC, 0, 0, 0, 0},
	{"pseudowire", DLT_EN10MB, MACS "8847 00020140 00000000" UDP4, FAMILY_MAC, 0, 0, 0, 0x8847},
};

/* Raw IP frames. The packet inside is UDP4 or UDP6, by the family. */
#define OUTER4(proto) "45000000 00004000 40" proto "0000 c0000201 c0000202"
#define OUTER6(next) "60000000 0000" next "40 fd00" TEN_ZEROS "00000001 fd00" TEN_ZEROS "00000002"
#define VXLAN OUTER4("11") "c000 12b5 00000000 08000000 00000100"
#define DEEPER(name, kind, family, hex) {kind, {name, DLT_RAW, hex, family, 17, 0, 1, 0}}
static const struct {
	unsigned kind;
	struct sample sample;
} deeper[] = {
	DEEPER("VXLAN", DEEPER_TUNNEL, FAMILY_IPV4, VXLAN MACS "8100 0001 0800" UDP4),
	{DEEPER_TUNNEL, {"ARP in VXLAN", DLT_RAW, VXLAN MACS "0806", FAMILY_MAC, 0, 0, 0, 0x0806}},
	DEEPER("Geneve", DEEPER_TUNNEL, FAMILY_IPV6,
	       OUTER6("11") "c000 17c1 00000000 02006558 00000100 0000000100000000" MACS "86dd" UDP6),
	DEEPER("Geneve 1", 0, 0, OUTER4("11") "c000 17c1 00000000 40000800 00000100" UDP4),
	DEEPER("GRE", DEEPER_TUNNEL, FAMILY_IPV4, OUTER4("2f") "0000 0800" UDP4),
	DEEPER("GRE's options", DEEPER_TUNNEL, FAMILY_IPV4,
	       OUTER4("2f") "b000 6558 00000000 00000001 00000002" MACS "0800" UDP4),
	DEEPER("PPTP", 0, 0, OUTER4("2f") "0001 0800" UDP4),
	DEEPER("4 in 6", DEEPER_TUNNEL, FAMILY_IPV4, OUTER6("04") UDP4),
	DEEPER("6 in 4", DEEPER_TUNNEL, FAMILY_IPV6, OUTER4("29") UDP6),
	DEEPER("plain", 0, 0, UDP4),
	DEEPER("too big", DEEPER_QUOTE, FAMILY_IPV4, OUTER4("01") "0304 0000 000005dc" UDP4),
	DEEPER("expired", DEEPER_QUOTE, FAMILY_IPV6, OUTER6("3a") "0300 0000 00000000" UDP6),
	DEEPER("echo", 0, 0, OUTER4("01") "0800 0000 00000000" UDP4),
	DEEPER("IPv6 echo", 0, 0, OUTER6("3a") "8000 0000 00000000" UDP6),
	DEEPER("first", DEEPER_FRAGMENT, FAMILY_IPV4, IPV4("001c", "2000", "11") PORTS),
	DEEPER("middle", 0, 0, IPV4("001c", "2001", "11") PORTS),
	DEEPER("IPv6 first", DEEPER_FRAGMENT, FAMILY_IPV6,
	       IPV6("0018", "2c") "3c00000100000001 1100000000000000" PORTS),
	DEEPER("IPv6 middle", 0, 0, IPV6("0010", "2c") "1100000900000001" PORTS),
};
/* clang-format on */

static uint32_t unhex(const char *hex, uint8_t *bytes)
{
	uint32_t size = 0;

	for (; *(hex += strspn(hex, " ")); hex += 2)
		bytes[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
	return size;
}

/* Parses and rewrites a copy of the exact size, where a sanitizer sees any stray access. */
static struct headers parse(int link, const uint8_t *bytes, uint32_t size)
{
	uint8_t *exact = malloc(size ? size : 1);
	struct headers headers, rewritten, reread;

	ck_assert_ptr_nonnull(exact);
	memcpy(exact, bytes, size);
	parse_headers(link_type_find(link), exact, size, &headers);
	rewritten = headers;
	rewrite_source_port(exact, size, &rewritten, 777);
	parse_headers(link_type_find(link), exact, size, &reread);
	free(exact);
	if (reread.key.sport != (headers.l4_offset ? 777 : 0) ||
	    memcmp(&reread.key, &rewritten.key, sizeof(reread.key)))
		ck_abort_msg("the new source port is not read back");
	return headers;
}

static struct flow_key expected_key(const struct sample *sample)
{
	static const char *const addresses[][2] = {
		[FAMILY_MAC] = {"0200000000aa", "0200000000bb"},
		[FAMILY_IPV4] = {"0a000001", "0a000002"},
		[FAMILY_IPV6] = {"20010db8000000000000000000000001",
				 "20010db8000000000000000000000002"},
	};
	struct flow_key key = {
		.family = sample->family,
		.proto = sample->proto,
		.ether_type = sample->ether_type,
		.sport = sample->l4_offset ? 0x1234 : 0,
		.dport = sample->l4_offset ? 53 : 0,
		.flow_label = sample->family == FAMILY_IPV6 ? 0x12345 : 0,
	};

	unhex(addresses[sample->family][0], key.src);
	unhex(addresses[sample->family][1], key.dst);
	return key;
}

START_TEST(each_kind_of_frame_gives_its_key)
{
	const struct sample *sample = &samples[_i];
	uint8_t bytes[256];
	struct headers headers = parse(sample->link, bytes, unhex(sample->hex, bytes));
	struct flow_key key = expected_key(sample);

	ck_assert_msg(!memcmp(&headers.key, &key, sizeof(key)), "%s", sample->name);
	ck_assert_uint_eq(headers.dscp, sample->family == FAMILY_MAC ? 0 : 46);
	ck_assert_uint_eq(headers.l3_offset, sample->l3_offset);
	ck_assert_uint_eq(headers.l4_offset, sample->l4_offset);
}

START_TEST(a_field_is_read_only_if_all_of_it_was_captured)
{
	const struct sample *sample = &samples[_i];
	uint32_t ip_end = sample->l3_offset + (sample->family == FAMILY_IPV4 ? 20 : 40);
	uint8_t bytes[256];

	for (uint32_t size = unhex(sample->hex, bytes); size--;) {
		struct headers headers = parse(sample->link, bytes, size);
		bool has_ports = sample->l4_offset && size >= sample->l4_offset + 4U;

		ck_assert_uint_eq(headers.key.family, size >= ip_end ? sample->family : FAMILY_MAC);
		ck_assert_uint_eq(headers.key.dport, has_ports ? 53 : 0);
	}
}

START_TEST(ports_lie_within_a_frame_however_it_is_damaged)
{
	uint8_t bytes[256];

	for (uint64_t round = 0; round < 500; round++) {
		uint32_t size = unhex(samples[_i].hex, bytes);

		for (uint64_t i = 0; i < 3; i++) {
			uint64_t draw = random_draw(_i, RANDOM_TEST, round, i);

			bytes[random_below(draw, size)] = (uint8_t)draw;
		}
		ck_assert_uint_le(parse(samples[_i].link, bytes, size).l4_offset + 4U, size);
	}
}

START_TEST(tunnels_errors_and_first_fragments_give_a_deeper_key)
{
	const struct sample *sample = &deeper[_i].sample;
	uint8_t bytes[256];
	uint32_t size = unhex(sample->hex, bytes);
	struct headers headers = parse(DLT_RAW, bytes, size);
	struct flow_key key = deeper[_i].kind ? expected_key(sample) : (struct flow_key){0};

	ck_assert_msg(headers.deeper_kind == deeper[_i].kind, "%s", sample->name);
	ck_assert_msg(!memcmp(&headers.deeper, &key, sizeof(key)), "%s", sample->name);
	/* The last 8 bytes are the inner ports and what follows them. */
	for (size -= 5; size; size--)
		ck_assert_uint_eq(parse(DLT_RAW, bytes, size).deeper.dport, 0);
}

START_TEST(a_damaged_frame_has_a_deeper_key_only_with_its_kind)
{
	uint8_t bytes[256];

	for (uint64_t round = 0; round < 500; round++) {
		uint32_t size = unhex(deeper[_i].sample.hex, bytes);
		uint64_t draw = random_draw(_i, RANDOM_TEST, round, 0);

		bytes[random_below(draw, size)] = (uint8_t)draw;

		struct headers headers = parse(DLT_RAW, bytes, size);

		ck_assert(!headers.deeper_kind ==
			  !memcmp(&headers.deeper, &(struct flow_key){0}, sizeof(headers.deeper)));
	}
}

START_TEST(roce_has_a_queue_pair_once_it_is_captured)
{
	uint8_t bytes[256];
	uint32_t whole = unhex(IPV4("002c", "4000", "11") "c000 12b7 0018 0000"
							  "0440ffff 80abcdef 00000000 00000000",
			       bytes);

	for (uint32_t size = 0; size <= whole; size++)
		ck_assert_uint_eq(parse(DLT_RAW, bytes, size).key.qp, size >= 36 ? 0xabcdef : 0);
}

/* Untagged TCP and UDP are read at fixed places, and the same packet behind a tag is not. */
START_TEST(a_tag_changes_only_the_offsets_whatever_any_byte_of_the_packet_is)
{
	uint8_t plain[128], tagged[128];
	uint32_t size =
		unhex(MACS "0800" IPV4("0040", "4000", "11") "c000 12b6 0000 0000"
							     "08000000 00abcdef" MACS "0800" UDP4,
		      plain);

	unhex(MACS "8100 0001", tagged);
	for (unsigned value = 0; value <= UINT8_MAX; value++) {
		plain[12 + _i] = (uint8_t)value;
		memcpy(tagged + 16, plain + 12, size - 12);

		struct headers found = parse(DLT_EN10MB, plain, size);
		struct headers expected = parse(DLT_EN10MB, tagged, size + 4);

		expected.l3_offset -= expected.l3_offset ? 4 : 0;
		expected.l4_offset -= expected.l4_offset ? 4 : 0;
		ck_assert_mem_eq(&found, &expected, sizeof(found));
	}
}

START_TEST(any_link_header_counts_as_ethernets)
{
	ck_assert_uint_eq(link_type_length(link_type_find(DLT_EN10MB), 114), 114);
	ck_assert_uint_eq(link_type_length(link_type_find(DLT_RAW), 100), 114);
	ck_assert_uint_eq(link_type_length(link_type_find(DLT_IPOIB), 144), 114);
}

void add_tests(TCase *tests)
{
	int n = ARRAY_LENGTH(samples);

	tcase_add_loop_test(tests, each_kind_of_frame_gives_its_key, 0, n);
	tcase_add_loop_test(tests, a_field_is_read_only_if_all_of_it_was_captured, 0, n);
	tcase_add_loop_test(tests, ports_lie_within_a_frame_however_it_is_damaged, 0, n);
	tcase_add_loop_test(tests, tunnels_errors_and_first_fragments_give_a_deeper_key, 0,
			    ARRAY_LENGTH(deeper));
	tcase_add_loop_test(tests, a_damaged_frame_has_a_deeper_key_only_with_its_kind, 0,
			    ARRAY_LENGTH(deeper));
	tcase_add_test(tests, roce_has_a_queue_pair_once_it_is_captured);
	tcase_add_loop_test(
		tests, a_tag_changes_only_the_offsets_whatever_any_byte_of_the_packet_is, 0, 30);
	tcase_add_test(tests, any_link_header_counts_as_ethernets);
}
