#include "ethdev/recent_flows.h"

#include <sys/param.h>

static void settle(struct recent_flows *recent, struct live_flow *flow)
{
	if (flow_tally_is_empty(&flow->tally))
		return;
	heavy_flows_add(&recent->heavy, flow, flow_key_hash(&flow->key, 0));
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
	uint32_t hash = flow_key_hash(&headers->deeper, flow_key_hash(&headers->key, 0));
	struct inner_flow *flow = &recent->inner[hash % RECENT_FLOWS];

	if (flow->hash == hash && serial < flow->furthest_serial)
		return true;
	*flow = (struct inner_flow){hash, serial};
	return false;
}
