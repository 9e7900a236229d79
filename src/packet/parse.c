#include "packet/parse.h"

#include <net/ethernet.h>
#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>

#include "base/memory.h"
#include "packet/address.h"
#include "packet/bytes.h"
#include "packet/cursor.h"
#include "packet/erf.h"
#include "packet/ip.h"
#include "packet/roce.h"

#define ETHERTYPE_LEAST 0x0600 /* A smaller number is 802.3's length. */
#define ETHERTYPE_QINQ 0x88a8
#define ETHERTYPE_OLD_QINQ 0x9100
#define ETHERTYPE_MPLS 0x8847
#define ETHERTYPE_MPLS_MULTICAST 0x8848
#define ETHERTYPE_PPPOE 0x8864
#define IPPROTO_HOST_IDENTITY 139
#define IPPROTO_SHIM6 140

#define TAG_SIZE 4   /* A VLAN tag or an MPLS label. */
#define SNAP_SIZE 8  /* With the LLC header before it. */
#define PPPOE_SIZE 8 /* With PPP's protocol. */
#define PPP_IPV4 0x0021
#define PPP_IPV6 0x0057
#define IPV4_MORE_FRAGMENTS 0x2000
#define IPV4_FRAGMENT_OFFSET 0x1fff
#define IPV6_FRAGMENT_OFFSET 0xfff8
#define IPV6_FRAGMENT_SIZE 8
#define IB_NEXT_LOCAL 2	 /* The transport header follows the local route header. */
#define IB_NEXT_GLOBAL 3 /* A global route header, as long as IPv6's, is between them. */

#define ETHERTYPE_BRIDGED 0x6558 /* A whole Ethernet frame follows. */
#define ICMP_SIZE 8

#define VXLAN_PORT 4789
#define GENEVE_PORT 6081
#define TUNNEL_SIZE 8 /* VXLAN's header, or Geneve's without options. */
#define GRE_SIZE 4
#define GRE_OPTION_BITS 0xb000 /* Checksum, key and sequence number, of 4 bytes each. */
#define GRE_OTHER_BITS 0x4007  /* Source routing, and the version. */

/* Keeps link padding from being read as a header. */
static void end_after(struct cursor *cursor, uint32_t size)
{
	if (cursor->at + size < cursor->end)
		cursor->end = cursor->at + size;
}

static void parse_ports(const struct cursor *cursor, struct headers *headers)
{
	struct flow_key *key = &headers->key;
	const uint8_t *ports = peek(cursor, 4);

	if (!ports || !protocol_has_ports(key->proto))
		return;
	headers->l4_offset = (uint16_t)cursor->at;
	key->sport = load_be16(ports);
	key->dport = load_be16(ports + 2);
	if (key->proto == IPPROTO_UDP && key->dport == ROCE_PORT && peek(cursor, 16))
		key->qp = load_be32(ports + 12) & 0xffffff;
}

static inline void read_ipv4_fields(const uint8_t *restrict ip, struct headers *restrict headers)
{
	headers->dscp = ip[1] >> 2;
	headers->ect = ecn_is_capable(ip[1]);
	headers->key.family = FAMILY_IPV4;
	headers->key.proto = ip[9];
	memcpy(headers->key.src, ip + 12, 4);
	memcpy(headers->key.dst, ip + 16, 4);
}

static bool parse_ipv4(struct cursor *cursor, struct headers *headers)
{
	const uint8_t *ip = peek(cursor, IPV4_SIZE);

	if (!ip || ip[0] >> 4 != 4)
		return false;

	uint32_t header_size = (ip[0] & 0xfU) * 4;
	uint32_t length = load_be16(ip + 2);
	uint32_t fragment = load_be16(ip + 6);

	headers->l3_offset = (uint16_t)cursor->at;
	read_ipv4_fields(ip, headers);
	if (length) /* Segmentation offload leaves it zero. */
		end_after(cursor, length);
	cursor->at += header_size;
	if (header_size >= IPV4_SIZE && !(fragment & IPV4_FRAGMENT_OFFSET))
		cursor->payload =
			fragment & IPV4_MORE_FRAGMENTS ? PAYLOAD_FIRST_FRAGMENT : PAYLOAD_WHOLE;
	if (cursor->payload == PAYLOAD_WHOLE)
		parse_ports(cursor, headers);
	return true;
}

static bool is_extension(uint8_t proto)
{
	return proto == IPPROTO_HOPOPTS || proto == IPPROTO_ROUTING || proto == IPPROTO_FRAGMENT ||
	       proto == IPPROTO_DSTOPTS || proto == IPPROTO_AH || proto == IPPROTO_MH ||
	       proto == IPPROTO_HOST_IDENTITY || proto == IPPROTO_SHIM6;
}

static enum payload skip_fragment_header(struct cursor *cursor)
{
	const uint8_t *header = peek(cursor, IPV6_FRAGMENT_SIZE);

	cursor->at += IPV6_FRAGMENT_SIZE;
	return header && !(load_be16(header + 2) & IPV6_FRAGMENT_OFFSET) ? PAYLOAD_FIRST_FRAGMENT
									 : PAYLOAD_UNKNOWN;
}

/* It stops after a fragment header, since later fragments show nothing beyond that and all must
 * have one key. */
static enum payload parse_extensions(struct cursor *cursor, uint8_t *proto)
{
	while (is_extension(*proto)) {
		const uint8_t *header = peek(cursor, 2);
		uint8_t kind = *proto;

		if (!header)
			return PAYLOAD_UNKNOWN;
		*proto = header[0];
		if (kind == IPPROTO_FRAGMENT)
			return skip_fragment_header(cursor);
		cursor->at += kind == IPPROTO_AH ? (header[1] + 2U) * 4 : (header[1] + 1U) * 8;
	}
	return PAYLOAD_WHOLE;
}

static bool parse_ipv6(struct cursor *cursor, struct headers *headers)
{
	const uint8_t *ip = peek(cursor, IPV6_SIZE);

	if (!ip || ip[0] >> 4 != 6)
		return false;

	uint32_t length = load_be16(ip + 4);

	headers->l3_offset = (uint16_t)cursor->at;
	headers->dscp = load_be16(ip) >> 6 & 0x3f;
	headers->ect = ecn_is_capable(ip[1] >> 4);
	headers->key.family = FAMILY_IPV6;
	headers->key.flow_label = load_be32(ip) & 0xfffff;
	headers->key.proto = ip[6];
	memcpy(headers->key.src, ip + 8, 16);
	memcpy(headers->key.dst, ip + 24, 16);
	cursor->at += IPV6_SIZE;
	if (length) /* A jumbogram's is zero. */
		end_after(cursor, length);
	cursor->payload = parse_extensions(cursor, &headers->key.proto);
	if (cursor->payload == PAYLOAD_WHOLE)
		parse_ports(cursor, headers);
	return true;
}

/* Returns whether it found IP. */
static bool parse_any_ip(struct cursor *cursor, struct headers *headers)
{
	return parse_ipv4(cursor, headers) || parse_ipv6(cursor, headers);
}

/* MPLS does not name what it carries, so this guesses as switches do. */
static bool parse_mpls(struct cursor *cursor, struct headers *headers)
{
	for (const uint8_t *label; (label = peek(cursor, TAG_SIZE));) {
		cursor->at += TAG_SIZE;
		if (label[2] & 1)
			return parse_any_ip(cursor, headers);
	}
	return false;
}

static bool parse_pppoe(struct cursor *cursor, struct headers *headers)
{
	const uint8_t *header = peek(cursor, PPPOE_SIZE);
	uint16_t protocol = header ? load_be16(header + PPPOE_SIZE - 2) : 0;

	cursor->at += PPPOE_SIZE;
	return (protocol == PPP_IPV4 && parse_ipv4(cursor, headers)) ||
	       (protocol == PPP_IPV6 && parse_ipv6(cursor, headers));
}

/* Returns the EtherType that an 802.3 frame carries as in RFC 1042, or 0. */
static uint16_t skip_snap(struct cursor *cursor)
{
	static const uint8_t start[] = {0xaa, 0xaa, 0x03, 0, 0, 0};
	const uint8_t *header = peek(cursor, SNAP_SIZE);

	if (!header || memcmp(header, start, sizeof(start)) != 0)
		return 0;
	cursor->at += SNAP_SIZE;
	return load_be16(header + sizeof(start));
}

/* Returns whether it found IP. */
static bool parse_ether_type(struct cursor *cursor, uint16_t type, struct headers *headers)
{
	while ((type == ETHERTYPE_VLAN || type == ETHERTYPE_QINQ || type == ETHERTYPE_OLD_QINQ) &&
	       peek(cursor, TAG_SIZE)) {
		type = load_be16(cursor->bytes + cursor->at + 2);
		cursor->at += TAG_SIZE;
	}
	if (type < ETHERTYPE_LEAST)
		type = skip_snap(cursor);
	if ((type == ETHERTYPE_IP && parse_ipv4(cursor, headers)) ||
	    (type == ETHERTYPE_IPV6 && parse_ipv6(cursor, headers)) ||
	    (type == ETHERTYPE_PPPOE && parse_pppoe(cursor, headers)) ||
	    ((type == ETHERTYPE_MPLS || type == ETHERTYPE_MPLS_MULTICAST) &&
	     parse_mpls(cursor, headers)))
		return true;
	headers->key.ether_type = type < ETHERTYPE_LEAST ? 0 : type;
	return false;
}

/* IPv4 is 2 everywhere. IPv6 is 10 on Linux, 23 on Windows, and 24, 28 or 30 on the BSDs. */
static bool is_ip_family(const uint8_t *header)
{
	uint8_t family = header[0] | header[3];

	return family == 2 || family == 10 || family == 23 || family == 24 || family == 28 ||
	       family == 30;
}

static void parse_infiniband(struct cursor *cursor, struct flow_key *key)
{
	const uint8_t *route = cursor->bytes + ERF_HEADER_SIZE;
	unsigned next = route[1] & 3;

	lid_to_address(load_be16(route + 2), key->dst);
	lid_to_address(load_be16(route + 6), key->src);
	cursor->at += next == IB_NEXT_GLOBAL ? IPV6_SIZE : 0;
	if (next >= IB_NEXT_LOCAL && peek(cursor, 8))
		key->qp = load_be32(cursor->bytes + cursor->at + 4) & 0xffffff;
}

/* Returns whether the frame is IP. */
static bool parse_network(const struct link_type *link, struct cursor *cursor,
			  struct headers *headers)
{
	if (link->protocol == LINK_ETHER_TYPE)
		return parse_ether_type(cursor, load_be16(cursor->bytes + link->type_at), headers);
	if (link->protocol == LINK_INFINIBAND) {
		parse_infiniband(cursor, &headers->key);
		return false;
	}
	if (link->protocol == LINK_BSD_FAMILY && !is_ip_family(cursor->bytes))
		return false;
	return parse_any_ip(cursor, headers);
}

static void parse_hardware_addresses(const struct link_type *link, const uint8_t *header,
				     struct flow_key *key)
{
	uint8_t src_size = link->src.size;

	if (link->src_size_at && header[link->src_size_at] < src_size)
		src_size = header[link->src_size_at];
	memcpy(key->src, header + link->src.at, src_size);
	memcpy(key->dst, header + link->dst.at, link->dst.size);
}

void parse_outer(const struct link_type *link, const uint8_t *bytes, uint32_t size,
		 struct cursor *cursor, struct headers *headers)
{
	/* The offsets that are kept have 16 bits. */
	*cursor = (struct cursor){bytes, link->header_size, size < UINT16_MAX ? size : UINT16_MAX,
				  PAYLOAD_UNKNOWN};
	headers_clear(headers);
	headers->link = link_type_index(link);
	if (size >= link->header_size && !parse_network(link, cursor, headers))
		parse_hardware_addresses(link, bytes, &headers->key);
}

static bool is_tunnel_port(uint16_t dport)
{
	return dport == VXLAN_PORT || dport == GENEVE_PORT;
}

/* These step over a tunnel's headers, and return the EtherType of what it carries, or 0. */
static uint16_t enter_udp_tunnel(struct cursor *cursor, uint16_t dport)
{
	const uint8_t *udp = peek(cursor, UDP_SIZE + TUNNEL_SIZE);

	cursor->at += UDP_SIZE + TUNNEL_SIZE;
	if (!udp || !is_tunnel_port(dport))
		return 0;
	if (dport == VXLAN_PORT)
		return ETHERTYPE_BRIDGED;
	if (udp[UDP_SIZE] >> 6)
		return 0;
	cursor->at += udp[UDP_SIZE] * 4U;
	return load_be16(udp + UDP_SIZE + 2);
}

uint16_t parse_gre(struct cursor *cursor)
{
	const uint8_t *gre = peek(cursor, GRE_SIZE);

	if (!gre || load_be16(gre) & GRE_OTHER_BITS)
		return 0;
	cursor->at += GRE_SIZE + 4 * __builtin_popcount(load_be16(gre) & GRE_OPTION_BITS);
	return load_be16(gre + 2);
}

static uint16_t enter_tunnel(struct cursor *cursor, const struct flow_key *key)
{
	switch (key->proto) {
	case IPPROTO_UDP:
		return enter_udp_tunnel(cursor, key->dport);
	case IPPROTO_GRE:
		return parse_gre(cursor);
	case IPPROTO_IPIP:
		return ETHERTYPE_IP;
	case IPPROTO_IPV6:
		return ETHERTYPE_IPV6;
	default:
		return 0;
	}
}

static bool parse_tunnelled(struct cursor *cursor, uint16_t type, struct headers *inner)
{
	const uint8_t *ethernet = peek(cursor, ETHER_HDR_LEN);

	if (type != ETHERTYPE_BRIDGED || !ethernet)
		return parse_ether_type(cursor, type, inner);
	cursor->at += ETHER_HDR_LEN;
	if (!parse_ether_type(cursor, load_be16(ethernet + ETHER_HDR_LEN - 2), inner)) {
		memcpy(inner->key.dst, ethernet, ETHER_ADDR_LEN);
		memcpy(inner->key.src, ethernet + ETHER_ADDR_LEN, ETHER_ADDR_LEN);
	}
	return true;
}

static bool is_icmp_error(const struct cursor *cursor, uint8_t proto)
{
	const uint8_t *type = peek(cursor, ICMP_SIZE);

	if (!type)
		return false;
	if (proto == IPPROTO_ICMPV6)
		return !(*type & ICMP6_INFOMSG_MASK);
	return proto == IPPROTO_ICMP &&
	       (*type == ICMP_DEST_UNREACH || *type == ICMP_SOURCE_QUENCH ||
		*type == ICMP_REDIRECT || *type == ICMP_TIME_EXCEEDED ||
		*type == ICMP_PARAMETERPROB);
}

static void keep_deeper(struct headers *headers, enum deeper_kind kind, const struct headers *found)
{
	headers->deeper_kind = kind;
	headers->deeper = found->key;
}

/* Fills in a frame's second key, from a known payload: inside a tunnel, in an ICMP error's quote,
 * or with a fragment's ports. It looks one level down, and no further. */
static void parse_deeper(struct cursor *cursor, struct headers *headers)
{
	if (cursor->payload == PAYLOAD_FIRST_FRAGMENT) {
		struct headers whole = {.key = headers->key};

		if (parse_extensions(cursor, &whole.key.proto) == PAYLOAD_WHOLE)
			parse_ports(cursor, &whole);
		if (whole.l4_offset)
			keep_deeper(headers, DEEPER_FRAGMENT, &whole);
		return;
	}
	cursor->payload = PAYLOAD_UNKNOWN;
	if (is_icmp_error(cursor, headers->key.proto)) {
		struct headers quoted = {0};

		cursor->at += ICMP_SIZE;
		if (parse_any_ip(cursor, &quoted))
			keep_deeper(headers, DEEPER_QUOTE, &quoted);
		return;
	}

	uint16_t type = enter_tunnel(cursor, &headers->key);

	if (type) {
		struct headers inner = {0};

		if (parse_tunnelled(cursor, type, &inner))
			keep_deeper(headers, DEEPER_TUNNEL, &inner);
	}
}

__attribute__((flatten)) static NEVER_INLINE void parse_layers(const struct link_type *link,
							       const uint8_t *bytes, uint32_t size,
							       struct headers *headers)
{
	struct cursor cursor;

	parse_outer(link, bytes, size, &cursor, headers);
	if (cursor.payload != PAYLOAD_UNKNOWN)
		parse_deeper(&cursor, headers);
}

/* Whether an Ethernet frame has all its fields at fixed places, as most have: it is untagged, and
 * holds a whole IPv4 packet without options, of TCP or of UDP with nothing to find inside. */
static bool is_plain(const uint8_t *bytes, uint32_t size)
{
	const uint8_t *ip = bytes + IP_AT;

	if (size < IP_AT + IPV4_SIZE + UDP_SIZE ||
	    load_be16(bytes + ETHER_TYPE_AT) != ETHERTYPE_IP || ip[0] != 0x45 ||
	    load_be16(ip + 2) < IPV4_SIZE + UDP_SIZE ||
	    load_be16(ip + 6) & (IPV4_MORE_FRAGMENTS | IPV4_FRAGMENT_OFFSET))
		return false;

	uint16_t dport = load_be16(ip + IPV4_SIZE + 2);

	return ip[9] == IPPROTO_TCP ||
	       (ip[9] == IPPROTO_UDP && dport != ROCE_PORT && !is_tunnel_port(dport));
}

void parse_headers(const struct link_type *link, const uint8_t *restrict bytes, uint32_t size,
		   struct headers *restrict headers)
{
	const uint8_t *ip = bytes + IP_AT;

	if (link != link_types || !is_plain(bytes, size)) {
		parse_layers(link, bytes, size, headers);
		return;
	}
	headers_clear(headers);
	headers->l3_offset = IP_AT;
	headers->l4_offset = IP_AT + IPV4_SIZE;
	read_ipv4_fields(ip, headers);
	headers->key.sport = load_be16(ip + IPV4_SIZE);
	headers->key.dport = load_be16(ip + IPV4_SIZE + 2);
}
