/*
 * When a port starts its next frame, and from which lane.
 *
 * A port is a recurrence, and needs no events. A frame starts at the latest of three times: when it
 * joined its queue, when the port is idle, and when feedback lets it. All that bears on a start
 * before the round's end is in the port's queues already, so a visit works them out one by one.
 */
#pragma once

#include "fabric/link/scheduler.h"
#include "fabric/link/transmitter.h"

/* A lane's next frame. */
struct front {
	ps_t time;  /* When it joins, or PS_NEVER if the lane has none. */
	ps_t ready; /* That time, or a later one until which flow control is known to hold it. */
	uint32_t length;
};

static ALWAYS_INLINE struct front front_of_hop(const struct hop *hop)
{
	return (struct front){hop->time, hop->time, hop->length};
}

/* A host's data lane `is_line`. */
static ALWAYS_INLINE struct front front_of_lane(struct lane *lane, bool is_line,
						struct slab_cache *memory)
{
	if (!is_line)
		return front_of_hop(queue_hops(&lane->frames, memory));

	ps_t time = lane->line.head ? 0 : PS_NEVER;

	return (struct front){time, time, lane->line.length};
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
	if (tx->kind->lane_flow[number] == FLOW_PFC &&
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
	ps_t waited; /* How long the port has by then been idle with a frame waiting. */
	uint32_t lane, cost;
};

/* Puts a start off until `time`. Returns whether that is before `bound`. */
static ALWAYS_INLINE bool start_put_off(struct start *start, ps_t time, ps_t bound)
{
	start->waited += time - start->time;
	start->time = time;
	return time < bound;
}

/* Puts a start off until some lane is ready. Returns whether that is before `bound`. */
static ALWAYS_INLINE bool transmitter_wait(const struct transmitter *tx, const struct front *fronts,
					   ps_t bound, struct start *start)
{
	ps_t ready = fronts[0].ready;

	for (uint32_t i = 1; i < tx->n_lanes; i++)
		ready = ps_min(ready, fronts[i].ready);
	return start_put_off(start, ps_max(ready, start->time), bound);
}

/* For a port with one data lane and perhaps one of ACKs, which needs no scheduler. Picks the lane
 * that would go at the start's time, and returns whether it may with no look at its feedback. */
static ALWAYS_INLINE bool transmitter_may_start(const struct transmitter *tx,
						const struct front *fronts, struct start *start)
{
	start->lane = tx->n_lanes > 1 && fronts[1].ready <= start->time;
	start->cost = link_cost(tx->kind, fronts[start->lane].length);
	return (tx->n_lanes == 1 || fronts[start->lane].ready <= start->time) &&
	       transmitter_has_credit(tx, start->lane, start->cost);
}

/*
 * The next two are for a port with several lanes. They return whether one may start at the start's
 * time, and pick it. If none may, the fronts that they have asked about are ready later.
 *
 * A lane reads feedback ahead, as far as `through`, only if nothing can change its front before it
 * starts. At a host, a data frame of another lane may bring an event that does.
 */

static ALWAYS_INLINE bool transmitter_try_pair(const struct transmitter *tx, struct front *fronts,
					       ps_t bound, ps_t through, struct start *start)
{
	if (transmitter_may_start(tx, fronts, start))
		return true;

	struct front *front = &fronts[start->lane];

	if (front->ready > start->time)
		return false;
	front->ready = transmitter_ask(tx, start->lane, start->cost, start->time,
				       start->lane ? through : bound - 1);
	return front->ready == start->time;
}

static ALWAYS_INLINE bool transmitter_try_lanes(const struct transmitter *tx, struct front *fronts,
						ps_t through, struct start *start)
{
	ps_t now = start->time;
	uint64_t open = 0;

	for (uint32_t i = 0; i < tx->n_lanes; i++) {
		if (fronts[i].ready > now)
			continue;
		fronts[i].ready = transmitter_opens_at(tx, i, fronts[i].length, now, through);
		open |= (uint64_t)(fronts[i].ready == now) << i;
	}
	if (!open)
		return false;
	start->lane = transmitter_pick(tx, fronts, open);
	start->cost = link_cost(tx->kind, fronts[start->lane].length);
	return true;
}

/* Returns whether a frame starts before `bound`. If none does, the start's time is only one before
 * which none will unless the port is given more. */
static ALWAYS_INLINE bool transmitter_next(const struct transmitter *tx, struct front *fronts,
					   ps_t bound, bool at_switch, struct start *start)
{
	ps_t joins = fronts[0].time;

	for (uint32_t i = 1; i < tx->n_lanes; i++)
		joins = ps_min(joins, fronts[i].time);
	*start = (struct start){.time = ps_max(joins, tx->port->idle_at)};
	if (start->time >= bound)
		return false;
	if ((tx->n_lanes == 1 || tx->is_pair) && transmitter_may_start(tx, fronts, start))
		return true;
	if (tx->n_lanes == 1)
		return start_put_off(
			start, transmitter_ask(tx, 0, start->cost, start->time, bound - 1), bound);
	do {
		ps_t through = at_switch ? bound - 1 : start->time;

		if (tx->is_pair ? transmitter_try_pair(tx, fronts, bound, through, start)
				: transmitter_try_lanes(tx, fronts, through, start))
			return true;
	} while (transmitter_wait(tx, fronts, bound, start));
	return false;
}

/* When the port is next to be visited, given the start that it could not make before `bound`. A
 * port that waits for feedback looks again in the next round if it has just sent, as feedback is
 * then likely to come. Otherwise it sleeps, and whoever gives it feedback wakes it. */
static ALWAYS_INLINE ps_t transmitter_next_visit(const struct transmitter *tx, struct start start,
						 bool sent, ps_t bound)
{
	if (start.time - start.waited >= bound)
		return start.time;
	if (sent)
		return bound;
	for (uint32_t i = 0; i < tx->n_lanes; i++)
		tx->lanes[i].asleep = true;
	return start.time;
}
