/*
 * What holds a sender back. A flow control reads the feedback that the far buffer has sent, and
 * answers when the next frame may start.
 *
 * None of it is events. Feedback lies in the lane's queue until the lane's `credit` no longer
 * covers its front frame, and is read only up to the time that the port has come to.
 */
#pragma once

#include "fabric/link/link.h"

/* One lane of one port. It is passed in two registers. */
struct lane_ref {
	const struct links *links; /* A shard's copy. */
	uint32_t port, lane;
};

struct flow_control_ops {
	uint8_t hop_flags; /* What a lane's frames expect of the far node. */
	int64_t (*first_credit)(const struct link_kind *kind);
	/* Reads all feedback up to `now`. */
	void (*catch_up)(struct lane_ref ref, ps_t now);
	/* Asked when neither `credit` nor `open_until` lets a frame of `cost` start at `now`.
	 * Returns when it may. A time after `through` is only one before which it may not. It may
	 * read feedback up to the earlier of the two, and the lane must start nothing before that.
	 */
	ps_t (*opens_at)(struct lane_ref ref, uint32_t cost, ps_t now, ps_t through);
	/* Whether a lane that is closed at `now` stays so for as long as the far buffer holds
	 * `held`. */
	bool (*is_held)(struct lane_ref ref, uint32_t cost, uint64_t held, ps_t now);
};

/* By enum lane_control. */
extern const struct flow_control_ops flow_controls[];

/* Reads all of a lane's feedback up to `now`. The port must start no frame before that. */
void flow_control_catch_up(struct lane_ref ref, ps_t now);

/* The host at the far end pauses a lane from `now`, or lets it go. */
void flow_control_hold(struct lane_ref ref, bool held, ps_t now);

/* Whether a watchdog times the lane's pauses. */
bool flow_control_is_watched(struct lane_ref ref);

/* Since when a watched lane has been paused without a break, or PS_NEVER if it is not paused or is
 * in a storm. It reads feedback as flow_control_catch_up() does. */
ps_t flow_control_paused_since(struct lane_ref ref, ps_t now);

/* A watched lane's storm lasts until it has had no pause for the fabric's `restore`. */
void flow_control_begin_storm(struct lane_ref ref);

/* For any lane of a fabric with PFC. During a storm it reads feedback up to `now`. */
bool flow_control_in_storm(struct lane_ref ref, ps_t now);

/* For a new epoch. The old one's times are all before `end`. */
void flow_control_forget_times(struct lane_ref ref, ps_t end);

/* By `now` the sender has heard of all that the far buffer did before this time. */
static inline ps_t flow_control_heard_before(const struct link_kind *kind, ps_t now)
{
	return now < kind->latency ? 0 : now - kind->latency + 1;
}

/* The rest of this file is here so that the ports' loops can have it inline. */

/* The opens_at() of credits, which takes them in their order. */
static ALWAYS_INLINE ps_t credit_opens_at(struct lane *lane, const struct link_kind *kind,
					  int64_t cost, ps_t now, ps_t through,
					  struct slab_cache *memory)
{
	struct queue *feedback = &lane->feedback;

	queue_order(feedback, sizeof(struct feedback), memory);
	while (!queue_is_empty(feedback)) {
		const struct feedback *next = queue_begin(feedback);
		ps_t heard_at = next->time + kind->latency;

		if (heard_at > through)
			return heard_at;
		feedback->head += sizeof(*next);
		lane->credit += link_cost(kind, (uint32_t)next->amount);
		if (lane->credit >= cost)
			return ps_max(now, heard_at);
	}
	queue_empty_out(feedback);
	return PS_NEVER;
}

/* Takes all credits that have come before `now`, before which the port must start no frame. Their
 * order makes no difference. Those that are left move to the front, so the queue keeps to one or
 * two cache lines. */
static ALWAYS_INLINE void credit_take_all(struct lane *lane, const struct link_kind *kind, ps_t now)
{
	struct queue *feedback = &lane->feedback;
	const struct feedback *item = queue_begin(feedback), *end = queue_end(feedback);
	ps_t heard_before = now - ps_min(now, kind->latency);
	int64_t credit = lane->credit;
	char *kept = feedback->items;

	for (; item < end; item++) {
		uint64_t has_come = -(uint64_t)(item->time < heard_before);

		credit += (int64_t)(link_cost(kind, (uint32_t)item->amount) & has_come);
		*(struct feedback *)kept = *item;
		kept += sizeof(*item) & ~has_come;
	}
	lane->credit = credit;
	feedback->head = feedback->ordered = 0;
	feedback->tail = (uint32_t)(kept - feedback->items);
}

/* A lane that replays the far buffer exactly starts a frame, which enters that buffer at `arrival`.
 */
static ALWAYS_INLINE void pfc_note_arrival(struct pfc_state *pfc, uint32_t length, ps_t arrival,
					   struct slab_cache *memory)
{
	pfc->arriving_bytes += length;
	queue_push_feedback(&pfc->arrivals, (struct feedback){arrival, ARRIVED, (int32_t)length},
			    memory);
}
