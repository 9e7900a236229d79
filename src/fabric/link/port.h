/* A port's queues: sending from them at a switch, and what can be asked of them anywhere. */
#pragma once

#include "fabric/link/datapath.h"

/* A switch's send loop, compiled for one kind of fabric. */
struct port_ops {
	/* Sends all that a port starts before `bound`. */
	void (*catch_up)(struct datapath *dp, uint32_t port, ps_t bound);
	/* The same for every busy port of a switch. Returns a time before which none of them will
	 * start another frame unless it is given something, or PS_NEVER. */
	ps_t (*run_all)(struct datapath *dp, const struct node *node, ps_t bound);
};

const struct port_ops *port_ops_for(const struct links *links);

/* Counts a frame into a lane's backlog if `sign` is 1, or out of it if that is -1. */
static inline void port_count_backlog(const struct links *links, uint32_t port, uint32_t lane,
				      uint32_t length, int64_t sign)
{
	struct backlog *backlog = &links->backlogs[lane_index(links, port, lane)];

	backlog->bytes += (uint64_t)(sign * length);
	backlog->cost += (uint64_t)(sign * link_cost(links->ports[port].kind, length));
}

/* Queues a frame that a port's own switch has for it. */
static ALWAYS_INLINE void port_enqueue(struct datapath *dp, uint32_t number, uint32_t lane,
				       const struct hop *hop)
{
	struct queue *frames = &links_lane(&dp->links, number, lane)->frames;

	if (dp->links.switches_decide)
		port_count_backlog(&dp->links, number, lane, hop->length, 1);
	queue_insert_hop(frames, hop, &dp->agenda.memory);
	datapath_mark_busy(dp, number);
}

/* The functions below that take `now` are for a port that has sent all that it starts before then.
 */

/* Counts in the frames that have joined its queues before `now`. */
void port_join_before(struct datapath *dp, uint32_t number, ps_t now);

/* The length of a lane's front frame. Returns false unless one has joined before `now`. */
bool port_front(struct datapath *dp, uint32_t number, uint32_t lane, ps_t now, uint32_t *length);

/* Since when the port has been idle with a frame waiting. That may be after `now`, or PS_NEVER. */
ps_t port_waiting_since(struct datapath *dp, uint32_t number);

/* Has each of the port's lanes read the feedback that has come by `now`. */
void port_read_feedback(struct datapath *dp, uint32_t number, ps_t now);

/* A port whose link is down takes as long over a frame as if it had sent it. */
void port_send_nowhere(struct datapath *dp, uint32_t number, ps_t waited_from, ps_t start,
		       uint32_t length);

/* To be called before the port's front frames change in any way but by being sent. */
void port_end_wait(struct datapath *dp, uint32_t number, ps_t now);

/* For a new epoch, in a fabric that has no frames. The old one's times are all before `end`. */
void port_forget_times(struct datapath *dp, uint32_t number, ps_t end);

/* For a switch that is about to decide: moves the frames that have yet to join a lane to `inbox`.
 * The rest must have been counted in. */
void port_recall(struct datapath *dp, uint32_t number, uint32_t lane, struct queue *inbox);

/* At a switch that decides: the cost of its queued frames, plus its credit in use. */
uint64_t port_load(struct datapath *dp, uint32_t number, ps_t now);

/* At a switch that decides: takes the front frame off a lane's queue, unsent. It must have been
 * counted in. */
struct hop port_discard(struct datapath *dp, uint32_t number, uint32_t lane, ps_t now);
