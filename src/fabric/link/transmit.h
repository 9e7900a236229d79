/*
 * The two steps of every port, at a switch or at a host: finding its next start, and sending.
 *
 * A port is a recurrence, and needs no events. A frame starts at the latest of three times: when it
 * joined its queue, when the port is idle, and when feedback lets it. All that bears on a start
 * before the round's end is in the port's queues already, so a visit works them out one by one.
 *
 * These are templates. A caller gives a constant struct variant, and gets a loop that is compiled
 * for that number of lanes, and that leaves out what only some fabrics need.
 */
#pragma once

#include "fabric/link/datapath.h"
#include "fabric/link/flow_control.h"
#include "fabric/link/marking.h"
#include "fabric/link/scheduler.h"

struct variant {
	uint32_t lanes; /* Or 0 for any number. */
	/* Switches do not decide, bytes take whole picoseconds, and there are no schedules,
	 * cut-through or datelines. A port with several lanes gives no marks. */
	bool plain;
};

/* ROW(name, lanes, plain), from the most particular. A fabric takes the first that fits. */
#define VARIANTS(ROW) \
	ROW(one_plain_lane, 1, true) \
	ROW(two_plain_lanes, 2, true) \
	ROW(one_lane, 1, false) \
	ROW(two_lanes, 2, false) \
	ROW(any, 0, false)

/* The row of VARIANTS that these links take. */
unsigned variant_for(const struct links *links);

/* A lane's next frame. */
struct front {
	ps_t time;  /* When it joins, or PS_NEVER if the lane has none. */
	ps_t ready; /* No earlier: it is known not to start before this. */
	uint32_t length;
};

static ALWAYS_INLINE struct front front_of_hop(const struct hop *hop)
{
	return (struct front){hop->time, hop->time, hop->length};
}

static ALWAYS_INLINE struct front front_of_line(const struct flow_line *line)
{
	ps_t time = line->head ? 0 : PS_NEVER;

	return (struct front){time, time, line->length};
}

/* One port, during a visit. */
struct transmitter {
	struct datapath *dp;
	struct port *port;
	struct lane *lanes;
	const struct link_kind *kind;
	const struct peer *peer;
	struct timeline_cell *cell; /* Of its stage, in the present row. */
	ps_t last_left; /* Of the frames that it has sent in the visit and has not noted as in
			   transit. */
	uint32_t number, n_lanes;
	bool plain;
};

static ALWAYS_INLINE struct transmitter transmitter_of(struct datapath *dp, uint32_t number,
						       struct variant variant)
{
	uint32_t n_lanes = variant.lanes ? variant.lanes : dp->links.n_lanes;
	struct port *port = &dp->links.ports[number];
	const struct peer *peer = &dp->links.peers[number];

	if (!n_lanes)
		__builtin_unreachable();
	return (struct transmitter){
		.dp = dp,
		.port = port,
		.lanes = &dp->links.lanes[(size_t)number * n_lanes],
		.kind = port->kind,
		.peer = peer,
		.cell = timeline_stage(&dp->tally.timeline, port->kind->stage),
		.number = number,
		.n_lanes = n_lanes,
		.plain = variant.plain,
	};
}

static ALWAYS_INLINE struct lane_ref transmitter_lane(const struct transmitter *tx, uint32_t lane)
{
	return (struct lane_ref){&tx->dp->links, tx->number, lane};
}

static ALWAYS_INLINE struct pfc_state *transmitter_pfc(const struct transmitter *tx, uint32_t lane)
{
	return &tx->dp->links.pfc[(size_t)tx->number * tx->n_lanes + lane];
}

static ALWAYS_INLINE bool transmitter_has_credit(const struct transmitter *tx, uint32_t lane,
						 uint32_t cost)
{
	return __builtin_expect(tx->lanes[lane].credit >= cost, 1);
}

static ALWAYS_INLINE ps_t transmitter_ask(const struct transmitter *tx, uint32_t number,
					  uint32_t cost, ps_t now, ps_t through)
{
	struct lane *lane = &tx->lanes[number];

	if (tx->kind->controls[number] == CONTROL_CREDIT)
		return credit_opens_at(lane, tx->kind, cost, now, through, &tx->dp->agenda.memory);
	if (tx->kind->controls[number] != CONTROL_NONE &&
	    now < transmitter_pfc(tx, number)->open_until)
		return now;
	return flow_controls[tx->kind->controls[number]].opens_at(transmitter_lane(tx, number),
								  cost, now, through);
}

/* When a frame of `length` that is ready at `now` may start, as flow_control_ops.opens_at(). */
static ALWAYS_INLINE ps_t transmitter_opens_at(const struct transmitter *tx, uint32_t number,
					       uint32_t length, ps_t now, ps_t through)
{
	return transmitter_has_credit(tx, number, link_cost(tx->kind, length))
		       ? now
		       : transmitter_ask(tx, number, link_cost(tx->kind, length), now, through);
}

/* ACKs go first. */
static ALWAYS_INLINE uint32_t transmitter_pick(const struct transmitter *tx,
					       const struct front *fronts, uint64_t open)
{
	const struct links *links = &tx->dp->links;
	uint32_t data_lanes = links->data_lanes;

	if (open >> data_lanes)
		return data_lanes + (uint32_t)__builtin_ctzll(open >> data_lanes);
	if (tx->plain || !links->shares)
		return scheduler_in_turn(links, tx->number, open);

	uint32_t lane = scheduler_pick(links, tx->number, open);

	scheduler_charge(links, tx->number, open, lane, fronts[lane].length);
	return lane;
}

/* A port's next start. */
struct start {
	ps_t time;
	ps_t waited_from; /* Since when the port has been idle with a frame waiting. */
	uint32_t lane, cost;
};

/* For a port with one data lane and perhaps one of ACKs, which needs no scheduler. Returns whether
 * the lane's front may start at the start's time. Otherwise that front is ready later. */
static ALWAYS_INLINE bool transmitter_try(const struct transmitter *tx, struct front *fronts,
					  ps_t through, struct start *start)
{
	struct front *front = &fronts[start->lane];

	start->cost = link_cost(tx->kind, front->length);
	if (transmitter_has_credit(tx, start->lane, start->cost))
		return true;
	front->ready = transmitter_ask(tx, start->lane, start->cost, start->time, through);
	return front->ready == start->time;
}

/* Returns whether a frame starts before `bound`. If none does, the start's time is only one before
 * which none will unless the port is given more.
 *
 * A lane reads feedback ahead only if nothing can change its front before it starts. At a host,
 * a data frame of another lane may bring an event that does. */
static ALWAYS_INLINE bool transmitter_next(const struct transmitter *tx, struct front *fronts,
					   ps_t bound, bool at_switch, struct start *start)
{
	ps_t now = fronts[0].time;

	for (uint32_t i = 1; i < tx->n_lanes; i++)
		now = ps_min(now, fronts[i].time);
	now = ps_max(now, tx->port->idle_at);
	*start = (struct start){now, now, 0, 0};
	if (tx->n_lanes == 1)
		return now < bound && (transmitter_try(tx, fronts, bound - 1, start) ||
				       (start->time = fronts[0].ready) < bound);
	for (;;) {
		uint64_t open = 0;

		now = fronts[0].ready;
		for (uint32_t i = 1; i < tx->n_lanes; i++)
			now = ps_min(now, fronts[i].ready);
		start->time = now = ps_max(now, start->waited_from);
		if (now >= bound)
			return false;
		if (tx->n_lanes == 2 && tx->dp->links.data_lanes == 1) {
			start->lane = fronts[1].ready <= now;
			if (transmitter_try(tx, fronts, at_switch || !start->lane ? bound - 1 : now,
					    start))
				return true;
			continue;
		}
		for (uint32_t i = 0; i < tx->n_lanes; i++) {
			if (fronts[i].ready > now)
				continue;
			fronts[i].ready = transmitter_opens_at(tx, i, fronts[i].length, now,
							       at_switch ? bound - 1 : now);
			open |= (uint64_t)(fronts[i].ready == now) << i;
		}
		if (open) {
			start->lane = transmitter_pick(tx, fronts, open);
			start->cost = link_cost(tx->kind, fronts[start->lane].length);
			return true;
		}
	}
}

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
	tx->port->peak_queue_bytes = MAX(tx->port->peak_queue_bytes, tx->port->queued_bytes);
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
	struct hop *next;

	if (!step) {
		next = __builtin_expect(peer->posted, 0)
			       ? datapath_post_hop(dp, peer, 0, lane)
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
	next = __builtin_expect(peer->posted, 0) ? datapath_post_hop(dp, peer, step, lane)
						 : datapath_hand_over(dp, port, lane, tx->n_lanes);
	next->time = due;
	next->path = hop->path >> dp->links.path_bits;
	return next;
}

/* For the frame that a port has just started, if it will be on the link as the window ends. */
void transmitter_note_transit(struct datapath *dp, uint32_t port, ps_t waited_from, ps_t start,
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
	port->stalled += start.time - start.waited_from;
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

	next->label = (hop->label & hop_label(0, UINT16_MAX, 0, HOP_CARRIED)) |
		      kind->labels[start.lane] | tx->peer->port;
	next->frame = hop->frame;
	if (at_switch && (!tx->plain || tx->n_lanes == 1) &&
	    transmitter_marks(tx, start.lane, hop->flags, end))
		next->flags |= HOP_MARKED;

	bool first = __builtin_expect(hop->flags & HOP_FIRST, !tx->plain) &&
		     transmitter_note_flow(dp, tx->number, hop->frame, start.time);

	if (__builtin_expect(end + kind->latency < dp->window_end, 1))
		tx->last_left = end;
	else
		transmitter_note_transit(dp, tx->number, start.waited_from, start.time, length,
					 first);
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
	for (uint32_t i = 0; i < tx->n_lanes; i++)
		if (tx->lanes[i].credit >= 0)
			credit_take_all(&tx->lanes[i], tx->kind, bound);
}

/* When the port is next to be visited, given the start that it could not make before `bound`. A
 * port that waits for feedback looks again in the next round if it has just sent, as feedback is
 * then likely to come. Otherwise it sleeps, and whoever gives it feedback wakes it. */
static ALWAYS_INLINE ps_t transmitter_next_visit(const struct transmitter *tx, struct start start,
						 bool sent, ps_t bound)
{
	if (start.waited_from >= bound)
		return start.waited_from;
	if (sent)
		return bound;
	for (uint32_t i = 0; i < tx->n_lanes; i++)
		tx->lanes[i].asleep = true;
	return start.time;
}
