#include "fabric/link/datapath.h"

/* How many handovers or replies ahead of the one that is written their queues' tails are fetched.
 */
#define TAILS_AHEAD 16

NEVER_INLINE void datapath_post_feedback(struct datapath *dp, const struct peer *peer,
					 uint32_t lane, struct feedback feedback)
{
	agenda_post(
		&dp->agenda, peer->shard,
		(struct posting){
			.feedback = feedback, peer->port, .kind = POSTING_FEEDBACK, (uint8_t)lane});
}

NEVER_INLINE struct hop *datapath_post_hop(struct datapath *dp, const struct peer *peer,
					   uint32_t step, uint32_t lane)
{
	struct posting posting = {.target = peer->node, (uint16_t)step, POSTING_HOP, (uint8_t)lane};

	return &agenda_post(&dp->agenda, peer->shard, posting)->hop;
}

static void accept_hop(struct datapath *dp, const struct posting *posting, ps_t soon)
{
	struct node *node = &dp->agenda.nodes[posting->target];

	if (posting->hop.time >= soon) {
		agenda_park_posting(&dp->agenda, node->side, posting);
		return;
	}
	if (posting->step)
		*datapath_hand_over(dp, node->first_port + posting->step - 1, posting->lane,
				    dp->links.n_lanes) = posting->hop;
	else
		queue_push_hop(&node->inbox, &posting->hop, &dp->agenda.memory);
	agenda_list(&dp->agenda, posting->target, posting->hop.time);
}

void datapath_accept(struct datapath *dp, const struct posting *posting, ps_t soon)
{
	if (posting->kind == POSTING_FEEDBACK)
		datapath_reply(dp, links_lane(&dp->links, posting->target, posting->lane),
			       posting->feedback);
	else if (posting->kind == POSTING_EVENT)
		agenda_post_event(&dp->agenda, posting->target, posting->event);
	else
		accept_hop(dp, posting, soon);
}

/* `ahead` is the first handover whose queue's tail has yet to be fetched. */
static ALWAYS_INLINE void write_handovers(struct datapath *dp, const struct handover *ahead)
{
	const struct handover *next = queue_begin(&dp->handovers), *end = queue_end(&dp->handovers);

	for (; next < end; next++) {
		if (ahead < end)
			queue_prefetch_insertion(&ahead++->lane->frames);
		queue_insert_hop(&next->lane->frames, &next->hop, &dp->agenda.memory);
		datapath_mark_busy(dp, next->port);
	}
}

static COLD void wake(struct datapath *dp, struct lane *lane)
{
	uint32_t port = (uint32_t)((size_t)(lane - dp->links.lanes) / dp->links.n_lanes);

	lane->asleep = false;
	datapath_mark_busy(dp, port);
	agenda_list(&dp->agenda, dp->links.topo->ports[port].node, 0);
}

static ALWAYS_INLINE void write_replies(struct datapath *dp, const struct reply *ahead)
{
	const struct reply *next = queue_begin(&dp->replies), *end = queue_end(&dp->replies);

	for (; next < end; next++) {
		struct lane *lane = next->lane;

		if (ahead < end)
			queue_prefetch_tail(&ahead++->lane->feedback);
		/* In one move, where queue_push_feedback() would copy each field. */
		memcpy(queue_append(&lane->feedback, sizeof(next->feedback), &dp->agenda.memory),
		       &next->feedback, sizeof(next->feedback));
		if (__builtin_expect(lane->asleep, 0))
			wake(dp, lane);
	}
}

NEVER_INLINE void datapath_flush(struct datapath *dp)
{
	posting_list *own = &dp->agenda.outboxes[dp->agenda.shard];
	const struct handover *handover = queue_begin(&dp->handovers);
	const struct reply *reply = queue_begin(&dp->replies);

	for (size_t i = MIN(queue_count(&dp->handovers, sizeof(*handover)), TAILS_AHEAD); i; i--)
		queue_prefetch_insertion(&handover++->lane->frames);
	for (size_t i = MIN(queue_count(&dp->replies, sizeof(*reply)), TAILS_AHEAD); i; i--)
		queue_prefetch_tail(&reply++->lane->feedback);
	write_handovers(dp, handover);
	write_replies(dp, reply);
	queue_empty_out(&dp->handovers);
	queue_empty_out(&dp->replies);
	for (size_t i = 0; i < own->count; i++)
		agenda_park_posting(&dp->agenda, dp->agenda.nodes[own->items[i].target].side,
				    &own->items[i]);
	own->count = 0;
}
