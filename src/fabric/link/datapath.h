/* One shard's way to the ports, and how frames and feedback get from one node to the next. */
#pragma once

#include "fabric/core/agenda.h"
#include "fabric/link/link.h"
#include "fabric/stats/flow_paths.h"

struct datapath {
	struct links links; /* A copy of the fabric's, which saves a load at every use. */
	uint64_t *busy; /* A bit for each of the shard's switch ports that a visit must look at. */
	ps_t round_start, window_end;
	uint64_t
		handed_over; /* Frames and feedback that have gone to other nodes, in this round. */
	struct tally tally;
	struct agenda agenda;

	/* The node that is being visited. */
	uint32_t node;
	struct queue *frees; /* Where its ports note the frames that leave its receive buffers. */

	struct flow_paths *flow_paths; /* NULL where flows keep their paths and lose nothing. */
	bool logs_first_uses;
	wide_ps epoch;

	struct queue outgoing; /* The frames of a port whose link is `posted`, during its visit. */
};

static inline void datapath_mark_busy(struct datapath *dp, uint32_t port)
{
	dp->busy[port / 64] |= UINT64_C(1) << port % 64;
}

/* The busy ports from `first` until `end`, as far as the word of `first` holds them. */
static inline uint64_t datapath_busy_from(const struct datapath *dp, uint32_t first, uint32_t end)
{
	uint64_t busy = dp->busy[first / 64] >> first % 64 << first % 64;

	return end - first / 64 * 64 < 64 ? busy & ((UINT64_C(1) << end % 64) - 1) : busy;
}

/* HOP_FIRST, if a data frame that enters the fabric may be the first of its flow on some link. */
static inline uint8_t datapath_first_flag(const struct datapath *dp, const struct frame *frame)
{
	return frame->flags & FRAME_FIRST || (dp->flow_paths && !(frame->flags & FRAME_FOLLOWS))
		       ? HOP_FIRST
		       : 0;
}

/* Takes in a posting for this shard. A frame that is not due before `soon` is parked. */
void datapath_accept(struct datapath *dp, const struct posting *posting, ps_t soon);

/* Empties `outgoing` into postings for the far node. */
void datapath_post_hops(struct datapath *dp, const struct peer *peer);

/* The slow half of datapath_feed_back(). */
COLD void datapath_route_feedback(struct datapath *dp, uint32_t in_port, uint32_t lane,
				  struct feedback feedback);

/* Sends feedback to the sender of the link that ends at `in_port`. */
static ALWAYS_INLINE void datapath_feed_back(struct datapath *dp, uint32_t in_port, uint32_t lane,
					     uint32_t n_lanes, struct feedback feedback)
{
	struct mailbox *mailbox = &dp->links.mailboxes[(size_t)in_port * n_lanes + lane];
	struct queue *queue = &mailbox->feedback;

	if (__builtin_expect(queue->tail == queue->capacity || mailbox->asleep, 0))
		datapath_route_feedback(dp, in_port, lane, feedback);
	else
		((struct feedback *)queue->items)[queue->tail++] = feedback;
}
