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
	/* There are no inboxes to decide in, and no marks, schedules, cut-through or datelines. */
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
	ps_t time; /* When it joins, or PS_NEVER if the lane has none. */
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
	struct queue *out; /* Where its frames go. */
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
		.out = peer->posted ? &dp->outgoing : &dp->agenda.nodes[peer->node].inbox,
		.number = number,
		.n_lanes = n_lanes,
		.plain = variant.plain,
	};
}

static ALWAYS_INLINE struct mailbox *transmitter_mailbox(const struct transmitter *tx,
							 uint32_t lane)
{
	return &tx->dp->links.mailboxes[(size_t)tx->peer->mailbox * tx->n_lanes + lane];
}

static ALWAYS_INLINE struct lane_ref transmitter_lane(const struct transmitter *tx, uint32_t lane)
{
	return (struct lane_ref){&tx->dp->links, tx->number, lane};
}

/* When a frame of `length` that is ready at `now` may start, as flow_control_ops.opens_at(). */
static ALWAYS_INLINE ps_t transmitter_opens_at(const struct transmitter *tx, uint32_t number,
					       uint32_t length, ps_t now, ps_t through)
{
	struct lane *lane = &tx->lanes[number];
	uint32_t cost = link_cost(tx->kind, length);

	if (lane->credit >= cost || now < lane->open_until)
		return now;
	if (tx->kind->controls[number] == CONTROL_CREDIT)
		return credit_opens_at(lane, &transmitter_mailbox(tx, number)->feedback, tx->kind,
				       cost, now, through, &tx->dp->agenda.memory);
	return flow_controls[tx->kind->controls[number]].opens_at(transmitter_lane(tx, number),
								  cost, now, through);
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
	/* If this is not before the bound, nothing starts, and it is only a time before which
	 * nothing will unless the port is given more. */
	ps_t time;
	ps_t waited_from; /* Since when the port has been idle with a frame waiting. */
	uint32_t lane;
};

/* A lane reads feedback ahead only if nothing can change its front before it starts. At a host,
 * another data lane's frame may bring an event that does. */
static ALWAYS_INLINE struct start transmitter_next(const struct transmitter *tx,
						   struct front *fronts, ps_t bound, bool at_switch)
{
	ps_t first = fronts[0].time;

	for (uint32_t i = 1; i < tx->n_lanes; i++)
		first = ps_min(first, fronts[i].time);

	struct start start = {.waited_from = ps_max(first, tx->port->idle_at)};

	if (tx->n_lanes == 1) {
		start.time = start.waited_from >= bound
				     ? start.waited_from
				     : transmitter_opens_at(tx, 0, fronts[0].length,
							    start.waited_from, bound - 1);
		return start;
	}
	for (;;) {
		ps_t now = fronts[0].ready;
		uint64_t open = 0;

		for (uint32_t i = 1; i < tx->n_lanes; i++)
			now = ps_min(now, fronts[i].ready);
		start.time = now = ps_max(now, tx->port->idle_at);
		if (now >= bound)
			return start;
		if (tx->n_lanes == 2 && tx->dp->links.data_lanes == 1) {
			start.lane = fronts[1].ready <= now;

			ps_t opens =
				transmitter_opens_at(tx, start.lane, fronts[start.lane].length, now,
						     at_switch || !start.lane ? bound - 1 : now);

			if (opens == now)
				return start;
			fronts[start.lane].ready = opens;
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
			start.lane = transmitter_pick(tx, fronts, open);
			return start;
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
		timeline_queue(&tx->dp->tally.timeline, hop->time, length);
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

static ALWAYS_INLINE void transmitter_count(const struct transmitter *tx, struct start start,
					    uint32_t length, bool first, ps_t end)
{
	struct datapath *dp = tx->dp;
	struct port *port = tx->port;
	ps_t arrival = end + tx->kind->latency;

	port->packets++;
	port->bytes += length;
	port->busy += end - start.time;
	port->stalled += start.time - start.waited_from;
	if (__builtin_expect(arrival < dp->window_end, 1))
		dp->tally.last_arrival = ps_max(dp->tally.last_arrival, arrival);
	else
		tally_note_transit(&dp->tally,
				   (struct in_transit){start.waited_from, start.time, end, arrival,
						       tx->number, (uint16_t)length, first},
				   dp->round_start);
}

/* Sends a frame, which has been taken from a queue if it is `dequeued`. Returns when it has left.
 */
static ALWAYS_INLINE ps_t transmitter_send(const struct transmitter *tx, struct start start,
					   const struct hop *hop, bool dequeued, bool at_switch)
{
	struct datapath *dp = tx->dp;
	const struct link_kind *kind = tx->kind;
	struct lane *lane = &tx->lanes[start.lane];
	uint64_t label = hop->label & (struct hop){.length = UINT16_MAX, .flags = HOP_CARRIED}.label;
	uint32_t length = hop->length;
	ps_t end = start.time + link_wire_time(kind, length), due = end;
	uint64_t path = hop->path >> kind->path_bits;
	bool first = false;

	if (__builtin_expect(hop->flags & HOP_FIRST, !tx->plain))
		first = transmitter_note_flow(dp, tx->number, hop->frame, start.time);
	if (!tx->plain && at_switch && dp->links.marks &&
	    transmitter_marks(tx, start.lane, hop->flags, end))
		label |= (struct hop){.flags = HOP_MARKED}.label;
	if (!tx->plain && kind->cuts_through) {
		due = ps_min(end, start.time + kind->head_wire);
		path = kind->stamps_left_at ? end : path;
	}

	struct hop *next = queue_append(tx->out, sizeof(*next), &dp->agenda.memory);

	next->time = due + kind->flight;
	next->label = label | kind->labels[start.lane] | (struct hop){.in_port = tx->peer->port}.label;
	next->path = path;
	next->frame = hop->frame;
	tx->port->idle_at = end;
	lane->credit -= link_cost(kind, length);
	if (lane->credit < 0 && kind->controls[start.lane] == CONTROL_PFC_REPLAYED)
		pfc_note_arrival(&dp->links.pfc[(size_t)tx->number * tx->n_lanes + start.lane],
				 length, due + kind->latency, &dp->agenda.memory);
	transmitter_count(tx, start, length, first, end);
	timeline_send(&dp->tally.timeline, kind->stage, start.time, end, dequeued ? length : 0);
	return end;
}

/* To be called once a port has sent `count` frames, which is above 0. */
static ALWAYS_INLINE void transmitter_sent(const struct transmitter *tx, uint64_t count)
{
	tx->dp->handed_over += count;
	if (tx->peer->posted)
		datapath_post_hops(tx->dp, tx->peer);
	else
		agenda_list(&tx->dp->agenda, tx->peer->node,
			    tx->dp->round_start + tx->kind->flight);
}

/* When the port is next to be visited, given the start that it could not make before `bound`. A
 * port that waits for feedback looks again in the next round if it has just sent, as feedback is
 * then likely to come. Otherwise it sleeps, and whoever gives it feedback wakes it. */
static ALWAYS_INLINE ps_t transmitter_next_visit(const struct transmitter *tx, struct start start,
						 bool sent, ps_t bound)
{
	if (start.waited_from >= bound)
		return start.time;
	if (sent)
		return bound;
	for (uint32_t i = 0; i < tx->n_lanes; i++)
		transmitter_mailbox(tx, i)->asleep = true;
	return start.time;
}
