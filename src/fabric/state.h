/* A whole fabric, for the files at the top of this folder. */
#pragma once

#include "fabric/fabric.h"
#include "fabric/node/shard.h"

/* Later than anything that can happen within an epoch. */
#define END_OF_EPOCH (PS_NEVER - 1)

struct fabric {
	struct network network;
	struct shard *shards;
	struct stage_map stages;
	struct faults *faults;
	struct flow_paths *flow_paths; /* Or NULL. */
	struct slab *objects, *queues;
	struct frame_pool *fed_frames;
	bool has_fed_frames, endless;
	bool ports_fix_paths;	/* As a struct transport_context has it. */
	bool orders_departures; /* A capture or a job needs them in order across hosts. */
	bool jobs_wait;		/* Some job needs windows no longer than JOB_NOTICE_DELAY. */

	struct capture_writer *capture, *mirror_capture; /* Either may be NULL. */
	uint8_t *whole_frame; /* Room to fill in a generated frame for a capture. */

	ps_t window; /* The longest that a window may be. */
	ps_t start;  /* When the first traffic is ready, or 0 after a reset. */
	wide_ps epoch;
	wide_ps last_arrival_before_epoch;
	wide_ps next_deadlock_check;
	number_list deadlock;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `shard` is a name that it declares. */
#define FOR_EACH_SHARD(shard, fabric) \
	for (struct shard *shard = (fabric)->shards; \
	     shard < (fabric)->shards + (fabric)->network.n_shards; shard++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A time as the shards count it. */
static inline ps_t fabric_in_epoch(const struct fabric *fabric, wide_ps time)
{
	return time < fabric->epoch ? 0 : (ps_t)MIN(time - fabric->epoch, END_OF_EPOCH);
}

static inline struct shard *fabric_shard_of(const struct fabric *fabric, uint32_t node)
{
	return &fabric->shards[fabric->network.nodes[node].shard];
}

static inline bool fabric_has_frames(const struct fabric *fabric)
{
	uint64_t frames = 0;

	FOR_EACH_SHARD(shard, fabric)
		frames += tally_in_flight(&shard->dp.tally);
	return frames;
}

/* When the last frame arrived that no shard still has in transit. */
static inline wide_ps fabric_last_arrival(const struct fabric *fabric)
{
	ps_t last = 0;

	FOR_EACH_SHARD(shard, fabric)
		last = ps_max(last, shard->dp.tally.last_arrival);
	return last ? fabric->epoch + last : fabric->last_arrival_before_epoch;
}

/* Starts or ends a pause storm at `now`, up to which all has run: the link's host keeps its
 * switch's lossless lanes paused. The link must have had links_unshare_kinds(). */
void fabric_set_storm(struct fabric *fabric, uint32_t link, bool storm, ps_t now);

/* Works out how long rounds and windows may be, from the links as they now are. */
void fabric_size_rounds(struct fabric *fabric);
