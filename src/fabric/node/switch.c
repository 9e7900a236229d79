#include "fabric/node/switch.h"

#include "fabric/node/departure.h"
#include "fabric/node/egress.h"
#include "fabric/node/job_calls.h"
#include "fabric/node/prefetch.h"
#include "fabric/node/watchdog.h"

/* How many frames ahead in the inbox their headers are fetched. */
#define PREFETCHED 8

static void delay(struct shard *shard, struct hop hop, ps_t until)
{
	hop.time = until;
	queue_insert_hop(&shard_switch(shard, shard->dp.node)->delayed, &hop,
			 &shard->dp.agenda.memory);
}

static ps_t latency_of(const struct shard *shard)
{
	return shard->network->topo->nodes[shard->dp.node].latency;
}

static void consume(struct shard *shard, const struct hop *hop)
{
	struct message *ended =
		hop->frame->flags & FRAME_FED ? NULL : flows_receive(shard, hop->frame);
	ps_t arrival = shard->dp.links.cuts_through ? egress_whole_at(shard, hop)
						    : hop->time - latency_of(shard);

	departure_deliver(shard, hop, arrival,
			  ended ? job_call_ended(shard, ended, hop->time) : hop->time);
}

static void inspect(struct shard *shard, struct hop *hop)
{
	struct verdict verdict = job_call_inspect(shard, hop->frame, hop->time);

	switch (verdict.action) {
	case VERDICT_ROUTE:
		egress_route(shard, hop);
		break;
	case VERDICT_STEER:
		egress_forward(shard,
			       shard->dp.agenda.nodes[shard->dp.node].first_port + verdict.port,
			       hop);
		break;
	case VERDICT_CONSUME:
		consume(shard, hop);
		break;
	case VERDICT_DROP:
		departure_discard(shard, hop, verdict.reason, hop->time);
		break;
	}
}

/* For a frame that the switch's job is to see, or that is for the switch and must have come whole.
 */
static NEVER_INLINE void join_local_port(struct shard *shard, struct hop hop)
{
	shard->cause = hop.in_port;
	if (hop.frame->flags & FRAME_INSPECTED)
		inspect(shard, &hop);
	else if (shard->dp.links.cuts_through && egress_whole_at(shard, &hop) > hop.time)
		delay(shard, hop, egress_whole_at(shard, &hop));
	else
		consume(shard, &hop);
}

/* Returns whether the frame is to join at once. */
static NEVER_INLINE bool link_rx(struct shard *shard, const struct hop *hop)
{
	if (!departure_link_rx(shard, hop))
		return false;
	if (latency_of(shard))
		delay(shard, *hop, hop->time + latency_of(shard));
	return !latency_of(shard);
}

static NEVER_INLINE void end_wait_for_bits(struct shard *shard, struct hop hop)
{
	uint32_t port = hop.out_port;

	hop.path = 0;
	egress_enqueue(shard, port, &hop);
}

/* Lowers the TTL of a frame that its job need not see. A fault may call for an answer, and a mirror
 * for the frame's bytes. */
static ALWAYS_INLINE bool passes_unseen(const struct network *network, struct frame *frame)
{
	if (!(frame->flags & FRAME_INSPECTED))
		return true;
	if (frame_detail(frame)->ttl <= 1 || network->has_faults ||
	    network->mirrored_link != TOPO_NONE)
		return false;
	frame_detail(frame)->ttl--;
	return true;
}

static ALWAYS_INLINE void take_step(struct shard *shard, struct hop *hop)
{
	if (hop->flags & (HOP_LINK_RX | HOP_ROUTED)) {
		if (hop->flags & HOP_ROUTED) {
			end_wait_for_bits(shard, *hop);
			return;
		}
		hop->flags &= ~HOP_LINK_RX;
		if (!link_rx(shard, hop))
			return;
	}
	if ((hop->path && !shard->dp.links.cuts_through) ||
	    (hop->frame->dst != shard->dp.node && passes_unseen(shard->network, hop->frame)))
		egress_route(shard, hop);
	else
		join_local_port(shard, *hop);
}

static NEVER_INLINE void handle_event(struct shard *shard, struct node *node)
{
	struct event event = event_heap_pop(&node->events);

	/* A timer that finds nothing is no work of the fabric's. */
	if (event_kind(&event) == EVENT_WATCHDOG) {
		if (watchdog_check(shard, &event))
			egress_flush_lane(shard, event_port(&event), (uint32_t)event.value,
					  DROP_WATCHDOG, event.time);
		return;
	}
	shard->cause = UINT32_MAX;
	shard->dp.tally.last_event = ps_max(shard->dp.tally.last_event, event.time);
	if (event_kind(&event) == EVENT_FLUSH)
		egress_flush(shard, event_port(&event), event.time);
	else
		job_call_event(shard, &event);
}

static bool event_comes_first(const struct event_heap *events, const struct hop *hop)
{
	return events->first < hop->time ||
	       (events->first == hop->time && event_kind(events->items) < EVENT_START);
}

/* The first delayed frame if it comes no later than `arriving`. Otherwise `arriving`. */
static ALWAYS_INLINE const struct hop *first_of(struct queue *delayed, const struct hop *arriving,
						struct slab_cache *memory)
{
	if (queue_is_empty(delayed))
		return arriving;
	queue_order(delayed, sizeof(*arriving), memory);
	return queue_key(queue_begin(delayed)) <= queue_key((const char *)arriving)
		       ? queue_begin(delayed)
		       : arriving;
}

/* Takes the inbox, the delayed frames and the events in their order. Returns the time of the first
 * that is left. */
static NEVER_INLINE ps_t decide_before(struct shard *shard, struct node *node, ps_t bound)
{
	struct queue *delayed = &shard_switch(shard, shard->dp.node)->delayed;
	struct slab_cache *memory = &shard->dp.agenda.memory;
	struct hop *first = (struct hop *)queue_hops(&node->inbox, memory), *hop = first;
	const struct hop *end = first + queue_count(&node->inbox, sizeof(*first));

	prefetch_egress(shard, node);
	for (const struct hop *ahead = first; ahead < end && ahead < first + PREFETCHED; ahead++)
		memory_prefetch(ahead->frame);
	for (;;) {
		const struct hop *next = first_of(delayed, hop, memory);

		if (node->events.first < bound && event_comes_first(&node->events, next)) {
			handle_event(shard, node);
		} else if (next->time >= bound) {
			break;
		} else if (next != hop) {
			struct hop due = *next;

			queue_remove(delayed, 1, sizeof(due));
			take_step(shard, &due);
		} else {
			if (end - hop > PREFETCHED)
				memory_prefetch(hop[PREFETCHED].frame);
			take_step(shard, hop++);
		}
	}
	queue_remove(&node->inbox, (size_t)(hop - first), sizeof(*hop));
	return ps_min(ps_min(hop->time, queue_hops(delayed, memory)->time), node->events.first);
}

ps_t switch_visit(struct shard *shard, ps_t bound)
{
	struct datapath *dp = &shard->dp;
	struct node *node = &dp->agenda.nodes[dp->node];
	struct switch_state *state = shard_switch(shard, dp->node);
	ps_t next = PS_NEVER;

	dp->frees = &state->frees;
	if (!queue_is_empty(&node->inbox) || node->events.count || !queue_is_empty(&state->delayed))
		next = decide_before(shard, node, bound);
	next = ps_min(next, shard->port_ops->run_all(dp, node, bound));
	if (!queue_is_empty(&state->frees) || state->has_pool)
		next = ps_min(next, buffer_settle(shard, dp->node, bound));
	return next;
}
