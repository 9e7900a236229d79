/*
 * The flows that have carried the most, in a fixed amount of memory, however many pass.
 *
 * Each flow belongs to one small set, by its hash. A set keeps its flows by Space-Saving (Metwally,
 * Agrawal and El Abbadi, 2005): a newcomer takes the lightest one's place, and inherits its weight.
 * So a flow with more than an eighth of its set's bytes is always kept. Its figures count only what
 * it has itself carried since it took its place, and are never too high.
 */
#pragma once

#include "base/time.h"
#include "packet/headers.h"

#define HEAVY_SETS 1024
#define HEAVY_WAYS 8

/* What became of a flow's frames. A zeroed one has none. */
struct flow_tally {
	wide_ps start, end;	 /* When the first and the last left the fabric. */
	uint64_t packets, bytes; /* Delivered. */
	uint64_t dropped;
};

static inline bool flow_tally_is_empty(const struct flow_tally *tally)
{
	return !(tally->packets | tally->dropped);
}

static inline void flow_tally_add(struct flow_tally *tally, wide_ps at, uint32_t bytes,
				  bool delivered)
{
	if (flow_tally_is_empty(tally))
		tally->start = at;
	if (__builtin_expect(at >= tally->end, 1))
		tally->end = at;
	tally->packets += delivered;
	tally->bytes += delivered ? bytes : 0;
	tally->dropped += !delivered;
}

/* A flow is known by its key and its source. */
struct live_flow {
	struct flow_key key;
	uint32_t src, target; /* Nodes. `target` is TOPO_NONE if none has its address. */
	bool has_deeper;      /* Its frames have a second key, which some schemes hash. */
	struct flow_tally tally;
};

/* A zeroed one is empty. */
struct heavy_flows {
	struct heavy_set {
		uint32_t hashes[HEAVY_WAYS];
		uint64_t weights[HEAVY_WAYS]; /* 0 for a place that is free. */
	} sets[HEAVY_SETS];
	struct live_flow flows[HEAVY_SETS][HEAVY_WAYS];
};

/* Adds to what is known of the flow. `hash` is its key's, and its tally is not empty. */
void heavy_flows_add(struct heavy_flows *heavy, const struct live_flow *flow, uint32_t hash);

void heavy_flows_clear(struct heavy_flows *heavy);

/* Gives up to `most` of the flows that have had a frame from `since` on, the heaviest first. They
 * last until the next change. */
size_t heavy_flows_list(const struct heavy_flows *heavy, wide_ps since,
			const struct live_flow **list, size_t most);
