/* How a port sends a frame: it counts it, marks it, and writes it into the next queue. */
#pragma once

#include "fabric/link/marking.h"
#include "fabric/link/next_start.h"

/* Counts in the frames of a lane that have joined by `now`, from `hop` on. Returns the first that
 * has not. */
static ALWAYS_INLINE const struct hop *transmitter_join(const struct transmitter *tx,
							const struct hop *hop, ps_t now)
{
	for (; hop->time <= now; hop++) {
		uint32_t length = hop->length;

		tx->port->queued_bytes += length;
		timeline_focused_queue(&tx->dp->tally.timeline, tx->cell, hop->time, length);
	}
	return hop;
}

static ALWAYS_INLINE void transmitter_note_peak(const struct transmitter *tx)
{
	if (__builtin_expect(tx->port->queued_bytes > tx->port->peak_queue_bytes, 0))
		tx->port->peak_queue_bytes = tx->port->queued_bytes;
}

/* At a host: takes the ACK that starts off its lane's queue. */
static ALWAYS_INLINE struct hop transmitter_take_ack(const struct transmitter *tx,
						     struct start start)
{
	struct lane *lane = &tx->lanes[start.lane];
	const struct hop *front = queue_begin(&lane->frames);
	struct hop hop = *front;

	lane->n_joined =
		(uint32_t)(transmitter_join(tx, front + lane->n_joined, start.time) - front) - 1;
	transmitter_note_peak(tx);
	tx->port->queued_bytes -= hop.length;
	queue_remove_hops(&lane->frames, front + 1);
	return hop;
}

/* For a frame with HOP_FIRST that starts: whether it is its flow's first on the link, which is then
 * counted. */
bool transmitter_note_flow(struct datapath *dp, uint32_t port, const struct frame *frame,
			   ps_t start);

/* Whether a frame that leaves that lane at `end` gets an ECN mark, which is then counted. */
bool transmitter_draws_mark(struct datapath *dp, uint32_t port, uint32_t lane, ps_t end);

/* No queue is longer than all of a port's together. */
static ALWAYS_INLINE bool transmitter_marks(const struct transmitter *tx, uint32_t lane,
					    uint8_t flags, ps_t end)
{
	return (flags & (HOP_ECT | HOP_MARKED)) == HOP_ECT &&
	       tx->port->queued_bytes >
		       tx->kind->marking[tx->dp->links.marking_of_lane[lane]].kmin_bytes &&
	       transmitter_draws_mark(tx->dp, tx->number, lane, end);
}

/* Makes room for a frame that is `due` at the far node and has left by `end`: in the queue that its
 * path names there, or else in the inbox. Returns it, with its time and its path. */
static ALWAYS_INLINE struct hop *transmitter_forward(const struct transmitter *tx,
						     const struct hop *hop, uint32_t lane, ps_t due,
						     ps_t end)
{
	struct datapath *dp = tx->dp;
	const struct link_kind *kind = tx->kind;
	const struct peer *peer = tx->peer;
	uint32_t step = (uint32_t)hop->path & kind->path_mask;
	bool posted = __builtin_expect(peer->posted, 0);
	struct hop *next;

	if (!step) {
		next = posted ? datapath_post_hop(dp, peer, 0, lane)
			      : queue_append(&dp->agenda.nodes[peer->node].inbox, sizeof(*next),
					     &dp->agenda.memory);
		next->time = due;
		next->path = !tx->plain && kind->cuts_through ? end : hop->path;
		return next;
	}

	uint32_t port = peer->first_port + step - 1;

	if (!tx->plain && kind->cuts_through)
		due = link_cut_through_time(dp->links.ports[port].kind, hop->length, due,
					    end + kind->latency);
	if (!tx->plain && dp->links.layer_bits)
		lane = link_dateline_lane(kind, dp->links.ports[port].kind, lane);
	next = posted ? datapath_post_hop(dp, peer, step, lane)
		      : datapath_hand_over(dp, port, lane, tx->n_lanes);
	next->time = due;
	next->path = hop->path >> dp->links.path_bits;
	return next;
}

/* For the frame that a port has just started, if it will be on the link as the window ends. */
void transmitter_note_transit(struct datapath *dp, uint32_t number, ps_t waited_from, ps_t start,
			      uint32_t length, bool first);

/* Sends a frame, which has been taken from a queue if it is `dequeued`. Returns when it has left.
 */
static ALWAYS_INLINE ps_t transmitter_send(struct transmitter *tx, struct start start,
					   const struct hop *hop, bool dequeued, bool at_switch)
{
	struct datapath *dp = tx->dp;
	struct port *port = tx->port;
	const struct link_kind *kind = tx->kind;
	uint32_t length = hop->length;
	ps_t wire = tx->plain ? wire_bytes(length) * kind->byte_time : link_wire_time(kind, length);
	ps_t end = start.time + wire, due = end;

	HOT_ASSERT(start.time >= dp->round_start);
	port->idle_at = end;
	port->bytes += length;
	port->busy += wire;
	port->stalled += start.waited;
	if (!tx->plain && kind->cuts_through)
		due = ps_min(end, start.time + kind->head_wire);
	if ((tx->lanes[start.lane].credit -= start.cost) < 0 &&
	    kind->controls[start.lane] == CONTROL_PFC_REPLAYED)
		pfc_note_arrival(transmitter_pfc(tx, start.lane), length, due + kind->latency,
				 &dp->agenda.memory);
	if (!timeline_focused_send(&dp->tally.timeline, tx->cell, start.time, end,
				   dequeued ? length : 0))
		timeline_send(&dp->tally.timeline, kind->stage, start.time, end,
			      dequeued ? length : 0);

	struct hop *next = transmitter_forward(tx, hop, start.lane, due + kind->flight, end);
	uint64_t label = (hop->label & hop_label(0, UINT16_MAX, 0, HOP_CARRIED)) | tx->label |
			 (tx->n_lanes == 1 ? 0 : kind->labels[start.lane]);
	bool marks = at_switch && (!tx->plain || tx->n_lanes == 1), first = false;
	uint8_t heeded = HOP_FIRST | (marks ? HOP_ECT : 0);

	next->label = label;
	next->frame = hop->frame;
	if (__builtin_expect((label & hop_label(0, 0, 0, heeded)) != 0, !tx->plain)) {
		if (marks && transmitter_marks(tx, start.lane, hop->flags, end))
			next->flags |= HOP_MARKED;
		first = hop->flags & HOP_FIRST &&
			transmitter_note_flow(dp, tx->number, hop->frame, start.time);
	}
	if (__builtin_expect(end + kind->latency >= dp->window_end, 0))
		transmitter_note_transit(dp, tx->number, start.time - start.waited, start.time,
					 length, first);
	else
		tx->last_left = end;
	return end;
}

/* To be called once a port has sent all that starts before `bound`: `count` frames, which is above
 * 0. A lane with credit in hand takes what has come, while that is still in cache. */
static ALWAYS_INLINE void transmitter_sent(const struct transmitter *tx, uint64_t count, ps_t bound)
{
	struct datapath *dp = tx->dp;

	tx->port->packets += count;
	dp->handed_over += count;
	if (tx->last_left)
		dp->tally.last_arrival =
			ps_max(dp->tally.last_arrival, tx->last_left + tx->kind->latency);
	if (!tx->peer->posted)
		agenda_list(&dp->agenda, tx->peer->node, dp->round_start + tx->kind->flight);
	FOR_EACH_LANE(i, tx)
		if (tx->lanes[i].credit >= 0)
			credit_take_all(&tx->lanes[i], tx->kind, bound);
}
