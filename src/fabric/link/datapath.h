/* One shard's way to the ports, and how frames and feedback get from one node to the next. */
#pragma once

#include "fabric/core/agenda.h"
#include "fabric/link/link.h"
#include "fabric/stats/flow_paths.h"

/* How many bytes of frames and feedback are gathered before they are written into their queues. */
#define DATAPATH_BATCH 8192

/* A busy lane takes about 700 bytes of cache. */
#define LANES_IN_CACHE 1024

/* How many ports ahead of the one that sends their state is fetched. */
#define PORTS_AHEAD 8

/* A frame on its way to a lane of this shard. */
struct handover {
	struct hop hop;
	struct lane *lane;
	uint32_t port;
};

/* Feedback on its way to a lane of this shard. */
struct reply {
	struct feedback feedback;
	struct lane *lane;
};

struct datapath {
	struct links links; /* A copy of the fabric's, which saves a load at every use. */
	/* By port: whether a visit to its switch must look at it. They are read eight at a time, so
	 * the array has eight more than there are ports. */
	bool *busy;
	ps_t round_start, window_end;
	uint64_t
		handed_over; /* Frames and feedback that have gone to other nodes, in this round. */
	struct tally tally;
	struct agenda agenda;

	bool outgrows_cache; /* Its queues are too many to stay in an L2 cache. */

	/* The switch ports that were busy as the round began, and where the round has come to among
	 * them. They only say what to fetch ahead. PORTS_AHEAD more than the last may be read. */
	uint32_t *senders;
	const uint32_t *senders_ahead, *senders_end;

	/* The node that is being visited. */
	uint32_t node;
	struct queue *frees; /* Where its ports note the frames that leave its receive buffers. */

	struct flow_paths *flow_paths; /* NULL where flows keep their paths and lose nothing. */
	bool logs_first_uses;
	wide_ps epoch;

	/* Other nodes' queues are seldom in cache. A short loop that writes to many of them waits
	 * for all at once, where a send loop would wait for each in turn. They are written only
	 * between visits, as a node may be sent something while it reads its queues. */
	struct queue handovers, replies;
};

static inline void datapath_mark_busy(struct datapath *dp, uint32_t port)
{
	dp->busy[port] = true;
}

/* A bit for each busy port from `first` until `end`, or for each of the first 64. */
static inline uint64_t datapath_busy_from(const struct datapath *dp, uint32_t first, uint32_t end)
{
	uint32_t count = MIN(end - first, 64);
	uint64_t busy = 0, eight;

	for (uint32_t i = 0; i < count; i += 8) {
		memcpy(&eight, &dp->busy[first + i], sizeof(eight));
		/* This gathers the lowest bit of each byte in the highest byte. */
		busy |= eight * UINT64_C(0x0102040810204080) >> 56 << i;
	}
	return count < 64 ? busy & ((UINT64_C(1) << count) - 1) : busy;
}

/* HOP_FIRST, if a data frame that enters the fabric may be the first of its flow on some link. */
static inline uint8_t datapath_first_flag(const struct datapath *dp, const struct frame *frame)
{
	return frame->flags & FRAME_FIRST || (dp->flow_paths && !(frame->flags & FRAME_FOLLOWS))
		       ? HOP_FIRST
		       : 0;
}

/* Takes in a posting for this shard, which is in its queue after the next flush. A frame that is
 * not due before `soon` is parked. */
void datapath_accept(struct datapath *dp, const struct posting *posting, ps_t soon);

/* Returns where to write a frame that goes by a `posted` link, to a lane of the far node's port
 * `step`, counted from 1, or to its inbox if `step` is 0. */
struct hop *datapath_post_hop(struct datapath *dp, const struct peer *peer, uint32_t step,
			      uint32_t lane);

/* The slow half of datapath_feed_back(). */
void datapath_post_feedback(struct datapath *dp, const struct peer *peer, uint32_t lane,
			    struct feedback feedback);

/* Writes the handovers and replies into their queues, and parks the frames of long links. */
void datapath_flush(struct datapath *dp);

/* Flushes if a whole batch has been gathered. */
static inline void datapath_flush_batch(struct datapath *dp)
{
	if (dp->handovers.tail + dp->replies.tail >= DATAPATH_BATCH)
		datapath_flush(dp);
}

/* Sends feedback to a lane of this shard. */
static ALWAYS_INLINE void datapath_reply(struct datapath *dp, struct lane *lane,
					 struct feedback feedback)
{
	struct reply *reply = queue_append(&dp->replies, sizeof(*reply), &dp->agenda.memory);

	*reply = (struct reply){feedback, lane};
	memory_prefetch(lane);
}

/* Sends feedback to the sender of the link that ends at `in_port`. */
static ALWAYS_INLINE void datapath_feed_back(struct datapath *dp, uint32_t in_port, uint32_t lane,
					     uint32_t n_lanes, struct feedback feedback)
{
	const struct peer *peer = &dp->links.peers[in_port];

	if (__builtin_expect(peer->shard != dp->agenda.shard, 0))
		datapath_post_feedback(dp, peer, lane, feedback);
	else
		datapath_reply(dp, &dp->links.lanes[(size_t)peer->port * n_lanes + lane], feedback);
}

/* Returns where to write a frame that is for a lane of one of this shard's ports. The caller must
 * list the port's node. */
static ALWAYS_INLINE struct hop *datapath_hand_over(struct datapath *dp, uint32_t port,
						    uint32_t lane, uint32_t n_lanes)
{
	struct handover *handover =
		queue_append(&dp->handovers, sizeof(*handover), &dp->agenda.memory);

	handover->port = port;
	handover->lane = &dp->links.lanes[(size_t)port * n_lanes + lane];
	memory_prefetch(handover->lane);
	return &handover->hop;
}
