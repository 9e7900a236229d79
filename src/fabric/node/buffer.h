/*
 * A node's buffers: whether a frame has room, and when its sender must pause.
 *
 * Mostly the sender keeps track of a receive buffer, and is only told when room is freed. Under
 * PFC, where frames can be lost or the buffer is shared, the switch keeps it and asks for pauses.
 * It puts off counting the frames that have left for as long as it cannot matter: while a buffer
 * would stay below the level for a pause even if they had not.
 */
#pragma once

#include "fabric/node/shard.h"

/* Counts a frame against that lane of one of the visited switch's ports: the one that it came in by
 * if it is HOP_HELD, or the one that it is to leave by if it is lossy. Returns false if it does not
 * fit. */
bool buffer_admit(struct shard *shard, uint32_t port, uint32_t lane, const struct hop *hop);

/* Frees the room of a frame that the visited switch has counted against that lane of `port`, from
 * `at`, which is not before `now`. */
void buffer_release(struct shard *shard, uint32_t port, uint32_t lane, uint32_t length, ps_t now,
		    ps_t at);

/* Counts out the frames that have left the visited switch before `bound`, up to which its ports
 * must have sent. Returns when it must next do so, or PS_NEVER. */
ps_t buffer_settle(struct shard *shard, uint32_t node, ps_t bound);

/* Frees the room of a frame that the visited node does not send on. */
static ALWAYS_INLINE void buffer_free(struct shard *shard, const struct hop *hop, ps_t now, ps_t at)
{
	struct datapath *dp = &shard->dp;

	if (hop->flags & HOP_FEEDBACK) {
		bool instant = !dp->links.topo->nodes[dp->node].latency;

		dp->handed_over++;
		datapath_feed_back(
			dp, hop->in_port, hop->lane, dp->links.n_lanes,
			(struct feedback){at, instant ? FREED_AFTER_ARRIVAL : FREED_BEFORE_ARRIVAL,
					  hop->length});
	} else if (hop->flags & HOP_HELD) {
		buffer_release(shard, hop->in_port, hop->lane, hop->length, now, at);
	}
}
