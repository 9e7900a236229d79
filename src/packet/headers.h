/* What is read from a frame's headers, once, as it enters the fabric. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum key_family {
	FAMILY_MAC, /* Not IP. */
	FAMILY_IPV4,
	FAMILY_IPV6,
};

/* The fields that a switch may hash. Numbers are in host byte order. What a frame lacks is zero,
 * and there is no padding, so keys compare with memcmp(). */
struct flow_key {
	uint8_t src[16], dst[16]; /* 6, 4 or 16 bytes, by the family. */
	uint16_t sport, dport;
	uint16_t ether_type; /* For FAMILY_MAC. */
	uint8_t proto;
	uint8_t family;
	uint32_t flow_label;
	uint32_t qp; /* RoCEv2's or InfiniBand's destination queue pair. */
};

/* In vectors, since gcc's memcmp() takes a word at a time. */
static inline bool flow_keys_equal(const struct flow_key *a, const struct flow_key *b)
{
	typedef uint64_t words __attribute__((vector_size(16), aligned(4), may_alias));
	const words *x = (const words *)a, *y = (const words *)b;
	words differences = (x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]);

	_Static_assert(sizeof(*a) == 3 * sizeof(words), "all of a key is compared");
	return !(differences[0] | differences[1]);
}

/* The key of the frames that go the other way. */
static inline struct flow_key flow_key_reversed(const struct flow_key *key)
{
	struct flow_key back = *key;

	memcpy(back.src, key->dst, sizeof(back.src));
	memcpy(back.dst, key->src, sizeof(back.dst));
	back.sport = key->dport;
	back.dport = key->sport;
	return back;
}

/* Why a frame has a second key, for a switch that is set to look further. */
enum deeper_kind {
	DEEPER_TUNNEL = 1 << 0,	  /* That of the frame inside. */
	DEEPER_FRAGMENT = 1 << 1, /* A first fragment's, with its ports. */
	DEEPER_QUOTE = 1 << 2,	  /* That of the packet which an ICMP error quotes. */
};

struct headers {
	struct flow_key key;
	struct flow_key deeper;
	uint8_t deeper_kind; /* Or 0, if there is none. */
	uint8_t dscp;
	uint16_t l3_offset; /* Of the IP header. */
	uint16_t l4_offset; /* Of the ports, or 0 if there are none. */
	uint8_t link;	    /* Its row of link_types. */
	bool ect;	    /* A switch may give it an ECN mark, and none has. */
};

/* Whether the lowest two bits are ECT(0) or ECT(1). */
static inline bool ecn_is_capable(unsigned bits)
{
	return (bits ^ bits >> 1) & 1;
}

/* A key at a time, since gcc clears the whole with an instruction that is slow to start. */
static inline void headers_clear(struct headers *headers)
{
	headers->key = headers->deeper = (struct flow_key){0};
	memset(&headers->deeper_kind, 0, sizeof(*headers) - offsetof(struct headers, deeper_kind));
}
