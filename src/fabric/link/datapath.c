#include "fabric/link/datapath.h"

#include "fabric/link/flow_control.h"

/* A sender that is never short of credit never reads its mailbox, so a full one is read for it. No
 * port has a frame still to start before the round. */
static void deliver_feedback(struct datapath *dp, uint32_t port, uint32_t number,
			     struct feedback feedback)
{
	const struct links *links = &dp->links;
	struct mailbox *mailbox = links_mailbox(links, port, number);

	if (mailbox->feedback.tail == mailbox->feedback.capacity) {
		struct lane *lane = links_lane(links, port, number);

		if (lane->credit >= 0)
			credit_take_all(lane, &mailbox->feedback, links->ports[port].kind,
					dp->round_start);
	}
	queue_push_feedback(&mailbox->feedback, feedback, &dp->agenda.memory);
	if (mailbox->asleep) {
		mailbox->asleep = false;
		datapath_mark_busy(dp, port);
		agenda_list(&dp->agenda, links->topo->ports[port].node, 0);
	}
}

void datapath_route_feedback(struct datapath *dp, uint32_t in_port, uint32_t lane,
			     struct feedback feedback)
{
	const struct peer *peer = &dp->links.peers[in_port];

	if (peer->shard == dp->agenda.shard)
		deliver_feedback(dp, peer->port, lane, feedback);
	else
		agenda_post(&dp->agenda, peer->shard,
			    (struct posting){.feedback = feedback,
					     peer->port,
					     POSTING_FEEDBACK,
					     (uint8_t)lane});
}

static void accept_hop(struct datapath *dp, const struct posting *posting, ps_t soon)
{
	struct node *node = &dp->agenda.nodes[posting->target];

	if (posting->hop.time >= soon) {
		agenda_park_posting(&dp->agenda, node->side, posting);
		return;
	}
	queue_push_hop(&node->inbox, posting->hop, &dp->agenda.memory);
	agenda_list(&dp->agenda, posting->target, posting->hop.time);
}

void datapath_accept(struct datapath *dp, const struct posting *posting, ps_t soon)
{
	if (posting->kind == POSTING_FEEDBACK)
		deliver_feedback(dp, posting->target, posting->lane, posting->feedback);
	else if (posting->kind == POSTING_EVENT)
		agenda_post_event(&dp->agenda, posting->target, posting->event);
	else
		accept_hop(dp, posting, soon);
}

NEVER_INLINE void datapath_post_hops(struct datapath *dp, const struct peer *peer)
{
	const struct hop *hops = dp->outgoing.items;

	for (uint32_t i = 0; i < dp->outgoing.tail; i++) {
		struct posting posting = {.hop = hops[i], peer->node, POSTING_HOP, 0};

		if (peer->shard == dp->agenda.shard)
			accept_hop(dp, &posting, 0);
		else
			agenda_post(&dp->agenda, peer->shard, posting);
	}
	dp->outgoing.tail = 0;
}
