/* The flows that ports have seen lately. They spare each frame the search for its hosts, and show
 * when one overtakes another. A new flow takes the oldest's place, so the memory is fixed. */
#pragma once

#include "base/array.h"
#include "base/memory.h"
#include "ethdev/heavy_flows.h"
#include "packet/frame.h"
#include "packet/key_hash.h"

#define RECENT_FLOWS 16384

struct recent_flow {
	struct live_flow seen; /* Its tally is what `heavy` has not been given yet. */
	uint16_t port;
	bool uncounted; /* See flow_quota.h. */
	bool is_between_hosts;
	uint32_t sent;
	uint32_t dst; /* The host that its frames are addressed to: its target, or else its source.
		       */
	struct live_port *far;	  /* The target's port, or NULL. */
	uint64_t first_serial;	  /* Frames before this were another flow's. 0 if it is free. */
	uint64_t furthest_serial; /* Of those that have arrived. */
	uint64_t path; /* As a struct frame_detail has it, or 0 until a frame has come back with
			  one. */
};

/* A flow inside a tunnel, which may have a path of its own. */
struct inner_flow {
	uint32_t hash;
	uint64_t furthest_serial;
};

/* A zeroed one is empty. */
struct recent_flows {
	struct recent_flow flows[RECENT_FLOWS];
	uint16_t buckets[2 * RECENT_FLOWS][2]; /* By hash, the newer flow first. */
	uint64_t added;
	struct inner_flow inner[RECENT_FLOWS]; /* By hash. */
	struct heavy_flows heavy;
};

/* Starts to fetch where recent_flows_find() looks first. */
static inline void recent_flows_prefetch(const struct recent_flows *recent, uint32_t hash)
{
	memory_prefetch(recent->buckets[hash % ARRAY_LENGTH(recent->buckets)]);
}

/* The flow with that key and its hash, which came in at `port`; or NULL. */
static inline struct recent_flow *recent_flows_find(struct recent_flows *recent, uint32_t hash,
						    const struct flow_key *key, uint32_t port)
{
	const uint16_t *bucket = recent->buckets[hash % ARRAY_LENGTH(recent->buckets)];

	for (unsigned i = 0; i < 2; i++) {
		struct recent_flow *flow = &recent->flows[bucket[i]];

		if (flow_keys_equal(&flow->seen.key, key) && flow->port == port &&
		    flow->first_serial)
			return flow;
	}
	return NULL;
}

/* Adds a flow that was not found. `serial` is its first frame's, and above 0. */
struct recent_flow *recent_flows_add(struct recent_flows *recent, uint32_t hash,
				     const struct flow_key *key, uint32_t port, uint64_t serial);

/* Brings `heavy` up to date. */
void recent_flows_settle(struct recent_flows *recent);

/* Notes a tunnelled frame's arrival, and returns whether a later one of its inner flow came before
 * it. */
bool recent_flows_arrive_inner(struct recent_flows *recent, const struct headers *headers,
			       uint64_t serial);

/* Notes a frame's arrival, and returns whether a later one came before it. */
static inline bool recent_flow_arrive(struct recent_flow *flow, const struct frame_detail *detail)
{
	uint64_t serial = detail->serial;

	if (serial < flow->first_serial)
		return false;
	if (serial < flow->furthest_serial)
		return true;
	flow->furthest_serial = serial;
	flow->path = detail->path;
	return false;
}
