#include "fabric/node/host.h"

#include "fabric/node/departure.h"
#include "fabric/node/grants.h"
#include "fabric/node/job_calls.h"
#include "fabric/node/line.h"
#include "fabric/node/nic.h"
#include "fabric/transport/receiver.h"

static ALWAYS_INLINE ps_t send_each(struct shard *shard, const struct node *node, ps_t bound)
{
	ps_t next = shard->nic_send(shard, node->first_port, bound);

	for (uint32_t i = 1; i < node->n_ports; i++)
		next = ps_min(next, shard->nic_send(shard, node->first_port + i, bound));
	return next;
}

/* A frame on one port may set a timer that moves its flow to another, so none may run ahead. */
static NEVER_INLINE ps_t send_in_step(struct shard *shard, const struct node *node, ps_t bound)
{
	for (ps_t until = 0;;) {
		ps_t next = send_each(shard, node, until);

		bound = ps_min(bound, node->events.first);
		if (until >= bound)
			return next;
		until = next < bound ? next + 1 : bound;
	}
}

static NEVER_INLINE void handle_event(struct shard *shard, struct node *node)
{
	struct event event = event_heap_pop(&node->events);

	shard->dp.tally.last_event = ps_max(shard->dp.tally.last_event, event.time);
	switch (event_kind(&event)) {
	case EVENT_READY:
		line_join(shard, event.flow, event.time);
		break;
	case EVENT_FED:
		line_feed(shard, event.frame, event.time);
		break;
	case EVENT_TIMEOUT:
		line_time_out(shard, flow_connection(event.flow), event.time);
		break;
	case EVENT_GRANT:
		grants_give(shard, event.value, event.time);
		break;
	default:
		job_call_event(shard, &event);
	}
}

/* Handles the events and starts the frames that come before `bound`. Returns as host_visit(). */
static ALWAYS_INLINE ps_t run_until(struct shard *shard, struct node *node, ps_t bound)
{
	for (;;) {
		ps_t limit = ps_min(bound, node->events.first);
		ps_t next = shard->network->rerouted ? send_in_step(shard, node, limit)
						     : send_each(shard, node, limit);
		ps_t now = node->events.first;

		if (now >= bound)
			return ps_min(next, now);
		while (node->events.first == now)
			handle_event(shard, node);
	}
}

static NEVER_INLINE void receive_request(struct shard *shard, struct node *node,
					 const struct hop *hop)
{
	run_until(shard, node, hop->time);
	grants_arrive(shard, hop);
}

/* Returns the message that the frame completes, or NULL. */
static ALWAYS_INLINE struct message *receive_reliable(struct shard *shard, struct node *node,
						      const struct hop *hop)
{
	struct frame *frame = hop->frame;

	if (__builtin_expect(frame->flags & FRAME_CREDITED, 0))
		receive_request(shard, node, hop);

	struct reception reception =
		receiver_take(&shard->transport, frame->owner, frame, hop->time);

	shard->dp.tally.frames.reordered += reception.reordered;
	if (reception.sends_cnp)
		nic_send_control(shard, frame, ROCE_CNP, hop->time);
	if (reception.sends_ack)
		nic_send_control(shard, frame, (enum roce_kind)reception.ack_kind, hop->time);
	return reception.ended;
}

/* Most frames change nothing that the host's events or its lines depend on, and are taken without
 * waiting for those to catch up. */
static ALWAYS_INLINE void receive(struct shard *shard, struct node *node, const struct hop *hop)
{
	struct frame *frame = hop->frame;
	struct message *ended = NULL;
	ps_t now = hop->time, free_at = now;

	if (hop->flags & HOP_LINK_RX && !departure_link_rx(shard, hop))
		return;
	if (hop->flags & HOP_MARKED)
		frame->flags |= FRAME_MARKED;
	if (!(frame->flags & (FRAME_FED | FRAME_RELIABLE)))
		ended = flows_receive(shard, frame);
	else if (!(frame->flags & (FRAME_FED | FRAME_CONTROL)))
		ended = receive_reliable(shard, node, hop);
	if (ended || frame->flags & FRAME_CONTROL) {
		run_until(shard, node, now);
		if (ended)
			free_at = job_call_ended(shard, ended, now);
		else
			line_receive(shard, frame, now);
	}
	departure_deliver(shard, hop, now, free_at);
}

ps_t host_visit(struct shard *shard, ps_t bound)
{
	struct node *node = &shard->dp.agenda.nodes[shard->dp.node];

	if (node->in_order)
		queue_assume_order(&node->inbox);

	const struct hop *first = queue_hops(&node->inbox, &shard->dp.agenda.memory), *hop = first;

	for (; hop->time < bound; hop++)
		receive(shard, node, hop);
	queue_remove(&node->inbox, (size_t)(hop - first), sizeof(*hop));
	return ps_min(hop->time, run_until(shard, node, bound));
}
