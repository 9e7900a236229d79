#include "packet/ip.h"

#include <net/ethernet.h>
#include <netinet/in.h>

#include <rte_ip.h>

#include "packet/bytes.h"

/* Words are added 64 bits at a time, and their high halves once more apart. That gives back what
 * the first sum loses as it wraps, and takes half of the instructions that DPDK's loop does. */
uint64_t ip_sum(const uint8_t *bytes, uint32_t size)
{
	typedef uint64_t words __attribute__((vector_size(16)));
	uint32_t rest = size % (2 * sizeof(words));
	const uint8_t *tail = bytes + size - rest;
	words whole = {0}, high = {0};

	for (words first, second; bytes < tail; bytes += 2 * sizeof(words)) {
		memcpy(&first, bytes, sizeof(first));
		memcpy(&second, bytes + sizeof(first), sizeof(second));
		whole += first + second;
		high += (first >> 32) + (second >> 32);
	}

	words halves = whole - (high << 32) + high;
	uint64_t sum = halves[0] + halves[1] + rte_raw_cksum(tail, rest);

	return rte_be_to_cpu_16((uint16_t)~checksum_of_sum(sum));
}

uint64_t ip_pseudo_sum(const uint8_t *ip, uint8_t proto, uint32_t size)
{
	return (ip[0] >> 4 == 4 ? ip_sum(ip + 12, 8) : ip_sum(ip + 8, 32)) + proto + size;
}

/* In UDP, a checksum of 0 stands for none. */
void checksum_store(uint8_t *field, uint64_t sum, bool udp)
{
	uint16_t checksum = checksum_of_sum(sum);

	store_be16(field, checksum || !udp ? checksum : 0xffff);
}

void ip_set_l4_checksum(const uint8_t *ip, uint8_t *l4, uint8_t proto, uint32_t size)
{
	uint8_t *field = l4 + (proto == IPPROTO_TCP ? TCP_CHECKSUM_AT : UDP_CHECKSUM_AT);

	store_be16(field, 0);
	checksum_store(field, ip_pseudo_sum(ip, proto, size) + ip_sum(l4, size),
		       proto != IPPROTO_TCP);
}

void ip_resize(uint8_t *ip, uint32_t size, uint32_t later)
{
	if (ip[0] >> 4 != 4) {
		store_be16(ip + 4, (uint16_t)(size - IPV6_SIZE));
		return;
	}

	/* The header is summed first, since a wide load just after a narrow store stalls. */
	uint16_t id = (uint16_t)(load_be16(ip + 4) + later);
	uint64_t sum = (uint64_t)(uint16_t)size + id + load_be16(ip) + load_be32(ip + 6);

	for (uint32_t at = 12; at < ip_header_size(ip); at += 4)
		sum += load_be32(ip + at);
	store_be16(ip + 2, (uint16_t)size);
	store_be16(ip + 4, id);
	store_be16(ip + 10, checksum_of_sum(sum));
}

static bool is_ipv4(struct ip_frame frame)
{
	return frame.headers->key.family == FAMILY_IPV4;
}

uint32_t ip_payload_at(struct ip_frame frame)
{
	return IP_AT + (is_ipv4(frame) ? (frame.bytes[IP_AT] & 0xfU) * 4 : IPV6_SIZE);
}

uint32_t ip_end(struct ip_frame frame)
{
	const uint8_t *ip = frame.bytes + IP_AT;

	return IP_AT + (is_ipv4(frame) ? load_be16(ip + 2) : IPV6_SIZE + load_be16(ip + 4));
}

bool ip_is_sound(struct ip_frame frame)
{
	uint32_t payload_at = ip_payload_at(frame), end = ip_end(frame);

	if (payload_at < IP_AT + IPV4_SIZE || payload_at > end || end > frame.size)
		return false;
	if (!is_ipv4(frame))
		return true;

	/* In two parts, since the first has a fixed size and there are seldom options. In either
	 * byte order, the words of a right header add up to a multiple of 0xffff. */
	uint64_t sum = 0;
	uint32_t word;

	for (uint32_t at = IP_AT; at < IP_AT + IPV4_SIZE; at += sizeof(word)) {
		memcpy(&word, frame.bytes + at, sizeof(word));
		sum += word;
	}
	if (payload_at > IP_AT + IPV4_SIZE)
		sum += htobe16((uint16_t)ip_sum(frame.bytes + IP_AT + IPV4_SIZE,
						payload_at - IP_AT - IPV4_SIZE));
	return sum % 0xffff == 0;
}

bool ip_is_group(enum key_family family, const uint8_t *address)
{
	if (family == FAMILY_IPV4)
		return IN_MULTICAST(load_be32(address)) || load_be32(address) == INADDR_BROADCAST;
	return address[0] == 0xff;
}

bool ip_is_link_scoped(enum key_family family, const uint8_t *address)
{
	uint32_t first = load_be32(address);

	if (family == FAMILY_IPV4) /* 224.0.0.0/24 and the broadcast address. */
		return first >> 8 == 0xe00000 || first == INADDR_BROADCAST;
	/* fe80::/10, and multicast with a scope of the interface or the link. */
	return first >> 22 == 0xfe80 >> 6 || (address[0] == 0xff && (address[1] & 0xf) <= 2);
}

static uint8_t *ttl_field(struct ip_frame frame)
{
	return frame.bytes + IP_AT + (is_ipv4(frame) ? 8 : 7);
}

uint8_t ip_ttl(struct ip_frame frame)
{
	return *ttl_field(frame);
}

void ip_set_ttl(struct ip_frame frame, uint8_t ttl)
{
	uint8_t *checksum = frame.bytes + IP_AT + 10;
	uint32_t before = ip_ttl(frame);

	*ttl_field(frame) = ttl;
	if (is_ipv4(frame)) /* RFC 1624. The TTL is the high half of its word. */
		store_be16(checksum,
			   checksum_of_sum((0xffffU - load_be16(checksum)) +
					   (0xffffU - (before << 8)) + ((uint32_t)ttl << 8)));
}

/* Such a sender leaves the pseudo-header's sum in the field. A finished checksum that happens to
 * equal that is worked out again, to the same value. */
void ip_complete_checksum(struct ip_frame frame)
{
	const struct flow_key *key = &frame.headers->key;
	uint32_t start = frame.headers->l4_offset, size = ip_end(frame) - start;
	uint32_t field = start + (key->proto == IPPROTO_TCP ? TCP_CHECKSUM_AT : UDP_CHECKSUM_AT);

	if (!start || (key->proto != IPPROTO_TCP && key->proto != IPPROTO_UDP) ||
	    field + 2 > ip_end(frame))
		return;

	uint16_t unfinished =
		(uint16_t)~checksum_of_sum(ip_pseudo_sum(frame.bytes + IP_AT, key->proto, size));

	if (load_be16(frame.bytes + field) == unfinished)
		ip_set_l4_checksum(frame.bytes + IP_AT, frame.bytes + start, key->proto, size);
}

uint32_t ip_icmp_at(enum key_family family)
{
	return IP_AT + (family == FAMILY_IPV4 ? IPV4_SIZE : IPV6_SIZE);
}

uint32_t ip_wrap_icmp(uint8_t *bytes, uint32_t size, const struct flow_key *key, uint8_t ttl,
		      uint8_t dscp)
{
	uint8_t *ip = bytes + IP_AT, *icmp = bytes + ip_icmp_at(key->family);
	uint64_t sum = 0;

	memset(ip, 0, icmp - ip);
	if (key->family == FAMILY_IPV4) {
		store_be16(bytes + ETHER_TYPE_AT, ETHERTYPE_IP);
		store_be16(ip, (uint16_t)(0x4500 | dscp << 2));
		store_be16(ip + 2, (uint16_t)(IPV4_SIZE + size));
		ip[6] = 0x40; /* It is never fragmented, and so needs no identification. */
		ip[8] = ttl;
		ip[9] = IPPROTO_ICMP;
		memcpy(ip + 12, key->src, 4);
		memcpy(ip + 16, key->dst, 4);
		store_be16(ip + 10, checksum_of_sum(ip_sum(ip, IPV4_SIZE)));
	} else {
		store_be16(bytes + ETHER_TYPE_AT, ETHERTYPE_IPV6);
		store_be16(ip, (uint16_t)(0x6000 | dscp << 6));
		store_be16(ip + 4, (uint16_t)size);
		ip[6] = IPPROTO_ICMPV6;
		ip[7] = ttl;
		memcpy(ip + 8, key->src, 16);
		memcpy(ip + 24, key->dst, 16);
		sum = ip_pseudo_sum(ip, IPPROTO_ICMPV6, size);
	}
	store_be16(icmp + 2, 0);
	store_be16(icmp + 2, checksum_of_sum(sum + ip_sum(icmp, size)));
	return ip_icmp_at(key->family) + size;
}
