/*
 * A switch's shared buffer.
 *
 * A frame of a lossless channel counts against the port that it came in by, and any other against
 * the queue that it waits in. Either is an account, which has a reserve and may then take from the
 * pool up to a dynamic threshold: alpha times what is free.
 *
 * Every account's threshold depends on every port's departures, which are known only once that port
 * has been run. But departures only make room. So a frame that would be let in, and cause no pause,
 * even if none had left is merely noted. The notes and the departures are later gone through
 * together in order of time, which gives the exact peaks and resumes.
 */
#pragma once

#include "fabric/link/link.h"

/* In bytes of whole cells. */
struct pool_account {
	uint64_t bytes; /* In its reserve and in the pool. */
	uint64_t headroom_bytes, most_headroom_bytes;
	uint64_t noted_bytes;
};

struct pool {
	alignas(CACHE_LINE) const struct switch_profile *profile;
	struct pool_account *accounts; /* The whole fabric's, by port and then lane. */
	uint32_t n_lanes, layer_bits;
	uint32_t resume_gap_bytes;
	uint64_t size_bytes, shared_bytes, headroom_bytes, noted_bytes;
	struct queue notes; /* Of arrivals, each with its account as its `order`. */
	struct pool_counters counters;
};

/* `node` must be a switch with a shared buffer. */
void pool_init(struct pool *pool, struct pool_account *accounts, const struct links *links,
	       uint32_t node);

/* Counts in the frames that were noted before `bound`. */
void pool_take_notes(struct pool *pool, ps_t bound, struct slab_cache *memory);

/* Starts the pool's counters afresh. */
void pool_reset(struct pool *pool);
