#include "ethdev/recent_flows.h"

#include <string.h>
#include <sys/param.h>

#include <rte_hash_crc.h>

/* DPDK's function asks at each word which instructions the processor has. */
static uint64_t add_to_crc(uint64_t crc, uint64_t word)
{
#if defined(__x86_64__) && defined(__SSE4_2__)
	return __builtin_ia32_crc32di(crc, word);
#else
	return rte_hash_crc_8byte(word, (uint32_t)crc);
#endif
}

uint32_t flow_key_hash(const struct flow_key *key)
{
	uint64_t hash = 0, word;

	for (size_t at = 0; at < sizeof(*key); at += sizeof(word)) {
		memcpy(&word, (const char *)key + at, sizeof(word));
		hash = add_to_crc(hash, word);
	}
	/* A CRC is linear, so flows that differ in a few bits could share its lowest. */
	return (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static void settle(struct recent_flows *recent, struct live_flow *flow)
{
	if (flow_tally_is_empty(&flow->tally))
		return;
	heavy_flows_add(&recent->heavy, flow, flow_key_hash(&flow->key));
	flow->tally = (struct flow_tally){0};
}

void recent_flows_settle(struct recent_flows *recent)
{
	for (size_t i = 0; i < MIN(recent->added, RECENT_FLOWS); i++)
		settle(recent, &recent->flows[i].seen);
}

struct recent_flow *recent_flows_add(struct recent_flows *recent, uint32_t hash,
				     const struct flow_key *key, uint32_t port, uint64_t serial)
{
	uint16_t *bucket = recent->buckets[hash % ARRAY_LENGTH(recent->buckets)];

	bucket[1] = bucket[0];
	bucket[0] = (uint16_t)(recent->added++ % RECENT_FLOWS);
	settle(recent, &recent->flows[bucket[0]].seen);
	recent->flows[bucket[0]] = (struct recent_flow){
		.seen.key = *key, .port = (uint16_t)port, .first_serial = serial};
	return &recent->flows[bucket[0]];
}

bool recent_flows_arrive_inner(struct recent_flows *recent, const struct headers *headers,
			       uint64_t serial)
{
	uint32_t hash = flow_key_hash(&headers->key) + flow_key_hash(&headers->deeper);
	struct inner_flow *flow = &recent->inner[hash % RECENT_FLOWS];

	if (flow->hash == hash && serial < flow->furthest_serial)
		return true;
	*flow = (struct inner_flow){hash, serial};
	return false;
}
