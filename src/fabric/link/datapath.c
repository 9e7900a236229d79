#include "fabric/link/datapath.h"

static uint32_t node_of(const struct datapath *dp, uint32_t port)
{
	return dp->links.topo->ports[port].node;
}

static COLD void wake(struct datapath *dp, uint32_t port, struct lane *lane)
{
	lane->asleep = false;
	datapath_mark_busy(dp, port);
	agenda_list(&dp->agenda, node_of(dp, port), 0);
}

static ALWAYS_INLINE void deliver_feedback(struct datapath *dp, struct lane *lane,
					   const struct feedback *feedback)
{
	memcpy(queue_append(&lane->feedback, sizeof(*feedback), &dp->agenda.memory), feedback,
	       sizeof(*feedback));
	if (__builtin_expect(lane->asleep, 0))
		wake(dp, (uint32_t)((size_t)(lane - dp->links.lanes) / dp->links.n_lanes), lane);
}

NEVER_INLINE void datapath_post_feedback(struct datapath *dp, const struct peer *peer,
					 uint32_t lane, struct feedback feedback)
{
	agenda_post(&dp->agenda, peer->shard,
		    (struct posting){
			    .feedback = feedback, peer->port, POSTING_FEEDBACK, (uint8_t)lane});
}

static void accept_hop(struct datapath *dp, const struct posting *posting, ps_t soon)
{
	bool to_inbox = posting->kind == POSTING_INBOX;
	uint32_t node = to_inbox ? posting->target : node_of(dp, posting->target);

	if (posting->hop.time >= soon) {
		agenda_park_posting(&dp->agenda, dp->agenda.nodes[node].side, posting);
		return;
	}
	if (to_inbox) {
		queue_push_hop(&dp->agenda.nodes[node].inbox, &posting->hop, &dp->agenda.memory);
	} else {
		queue_insert_hop(&links_lane(&dp->links, posting->target, posting->lane)->frames,
				 &posting->hop, &dp->agenda.memory);
		datapath_mark_busy(dp, posting->target);
	}
	agenda_list(&dp->agenda, node, posting->hop.time);
}

void datapath_accept(struct datapath *dp, const struct posting *posting, ps_t soon)
{
	if (posting->kind == POSTING_FEEDBACK)
		deliver_feedback(dp, links_lane(&dp->links, posting->target, posting->lane),
				 &posting->feedback);
	else if (posting->kind == POSTING_EVENT)
		agenda_post_event(&dp->agenda, posting->target, posting->event);
	else
		accept_hop(dp, posting, soon);
}

NEVER_INLINE struct hop *datapath_post_hop(struct datapath *dp, const struct peer *peer,
					   uint32_t step, uint32_t lane)
{
	posting_list *outbox = &dp->agenda.outboxes[peer->shard];

	agenda_post(&dp->agenda, peer->shard,
		    (struct posting){.target = step ? peer->first_port + step - 1 : peer->node,
				     .kind = step ? POSTING_QUEUE : POSTING_INBOX,
				     .lane = (uint8_t)lane});
	return dp->agenda.failed ? (struct hop *)dp->agenda.memory.scrap
				 : &outbox->items[outbox->count - 1].hop;
}

#define FOR_EACH_ITEM(type, item, queue) \
	for (const type *item = (type *)(queue)->items, *end = queue_end(queue); item < end; item++)

/* A load that misses the cache holds up all that follow it, where many fetches overlap. */
static void prefetch_tails(const struct datapath *dp)
{
	FOR_EACH_ITEM(struct handover, handover, &dp->handovers) {
		const struct hop *tail = queue_end(&handover->lane->frames);

		memory_prefetch(tail - 1);
		memory_prefetch(tail);
	}
	FOR_EACH_ITEM(struct reply, reply, &dp->replies)
		queue_prefetch_tail(&reply->lane->feedback);
}

NEVER_INLINE void datapath_flush(struct datapath *dp)
{
	posting_list *own = &dp->agenda.outboxes[dp->agenda.shard];

	if (dp->outgrows_cache)
		prefetch_tails(dp);
	FOR_EACH_ITEM(struct reply, reply, &dp->replies)
		deliver_feedback(dp, reply->lane, &reply->feedback);
	FOR_EACH_ITEM(struct handover, handover, &dp->handovers) {
		queue_insert_hop(&handover->lane->frames, &handover->hop, &dp->agenda.memory);
		datapath_mark_busy(dp, handover->port);
	}
	for (size_t i = 0; i < own->count; i++)
		accept_hop(dp, &own->items[i], 0);
	dp->handovers.tail = dp->replies.tail = 0;
	own->count = 0;
}
