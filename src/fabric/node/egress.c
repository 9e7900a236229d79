#include "fabric/node/egress.h"

#include "fabric/link/flow_control.h"
#include "fabric/node/departure.h"
#include "fabric/node/trim.h"

/* Returns DROP_REASONS if the frame may join the queue. */
static ALWAYS_INLINE enum drop_reason refusal(struct shard *shard, uint32_t port, uint32_t lane,
					      const struct hop *hop)
{
	const struct link_kind *kind = shard_link(shard, port);

	if (kind->down)
		return DROP_LINK_DOWN;
	if (flow_control_is_lossy(kind->lane_flow[lane]))
		return buffer_admit(shard, port, lane, hop) ? DROP_REASONS : DROP_QUEUE_FULL;
	if (shard->network->watched_until &&
	    flow_control_in_storm((struct lane_ref){&shard->dp.links, port, lane}, hop->time))
		return DROP_WATCHDOG;
	return DROP_REASONS;
}

static NEVER_INLINE void refuse(struct shard *shard, uint32_t port, struct hop hop,
				enum drop_reason reason)
{
	const struct links *links = &shard->dp.links;

	if (reason != DROP_QUEUE_FULL ||
	    shard_link(shard, port)->lane_flow[hop.lane] != FLOW_TRIM ||
	    !trim_frame(shard, port, &hop)) {
		departure_discard(shard, &hop, reason, hop.time);
		return;
	}
	hop.lane = (uint8_t)(links->data_lanes + (hop.lane & links->layer_bits));
	egress_enqueue(shard, port, &hop);
}

ALWAYS_INLINE void egress_enqueue(struct shard *shard, uint32_t port, const struct hop *hop)
{
	struct datapath *dp = &shard->dp;
	const struct link_kind *kind = shard_link(shard, port);
	uint32_t lane = hop->lane;

	if (dp->links.layer_bits)
		lane = link_dateline_lane(hop->flags & HOP_LOCAL ? kind
								 : shard_link(shard, hop->in_port),
					  kind, lane);

	enum drop_reason reason =
		dp->links.switches_decide ? refusal(shard, port, lane, hop) : DROP_REASONS;

	if (reason == DROP_REASONS)
		port_enqueue(dp, port, lane, hop);
	else
		refuse(shard, port, *hop, reason);
}

/* Returns whether the frame has been put off, as its last bit would leave before it had come. */
static NEVER_INLINE bool waits_for_bits(struct shard *shard, uint32_t port, struct hop *hop)
{
	ps_t joins = link_cut_through_time(shard_link(shard, port), hop->length, hop->time,
					   egress_whole_at(shard, hop));

	hop->path = 0;
	if (joins == hop->time)
		return false;
	hop->time = joins;
	hop->flags |= HOP_ROUTED;
	hop->out_port = port;
	queue_insert_hop(&shard_switch(shard, shard->dp.node)->delayed, hop,
			 &shard->dp.agenda.memory);
	return true;
}

ALWAYS_INLINE void egress_forward(struct shard *shard, uint32_t port, struct hop *hop)
{
	if (!shard->dp.links.cuts_through || hop->flags & HOP_LOCAL ||
	    !waits_for_bits(shard, port, hop))
		egress_enqueue(shard, port, hop);
}

struct switch_choice {
	struct choice choice;
	struct shard *shard;
	uint32_t first_port;
};

static uint64_t member_load(const struct choice *choice, uint16_t member)
{
	const struct switch_choice *asked = (const struct switch_choice *)choice;
	struct datapath *dp = &asked->shard->dp;
	ps_t now = choice->now - (ps_t)dp->epoch;

	asked->shard->port_ops->catch_up(dp, asked->first_port + member, now);
	return port_load(dp, asked->first_port + member, now);
}

ALWAYS_INLINE void egress_route(struct shard *shard, struct hop *hop)
{
	const struct datapath *dp = &shard->dp;
	uint32_t first_port = dp->agenda.nodes[dp->node].first_port, port;

	if (hop->path && !dp->links.cuts_through) {
		port = first_port +
		       (uint32_t)(hop->path & ((UINT64_C(1) << dp->links.path_bits) - 1)) - 1;
		hop->path >>= dp->links.path_bits;
	} else {
		struct switch_choice asked = {
			.choice = {.frame = hop->frame,
				   .in_port = hop->flags & HOP_LOCAL
						      ? UINT16_MAX
						      : (uint16_t)(hop->in_port - first_port),
				   /* It wraps, but differences stay right when the epoch moves. */
				   .now = (ps_t)dp->epoch + hop->time,
				   .load = member_load},
			.shard = shard,
			.first_port = first_port,
		};

		port = router_pick(shard_switch(shard, dp->node)->router, &asked.choice);
		if (dp->flow_paths && port != TOPO_NONE)
			flow_paths_prefetch(dp->flow_paths, dp->node, port - first_port,
					    hop->frame);
	}
	if (port == TOPO_NONE)
		departure_discard(shard, hop, DROP_NO_ROUTE, hop->time);
	else
		egress_forward(shard, port, hop);
}

void egress_flush_lane(struct shard *shard, uint32_t port, uint32_t lane, enum drop_reason reason,
		       ps_t now)
{
	struct datapath *dp = &shard->dp;

	port_join_before(dp, port, now);
	while (!queue_is_empty(&links_lane(&dp->links, port, lane)->frames)) {
		struct hop hop = port_discard(dp, port, lane, now);

		if (shard_link(shard, port)->pooled_queues >> lane & 1)
			buffer_release(shard, port, lane, hop.length, now, now);
		departure_discard(shard, &hop, reason, now);
	}
}

void egress_flush(struct shard *shard, uint32_t port, ps_t now)
{
	port_end_wait(&shard->dp, port, now);
	for (uint32_t lane = 0; lane < shard->dp.links.n_lanes; lane++)
		egress_flush_lane(shard, port, lane, DROP_LINK_DOWN, now);
}

struct hop egress_originate(struct shard *shard, struct frame *frame, ps_t now)
{
	frame->sent_at = now;
	shard->dp.tally.frames.sent++;
	return (struct hop){
		.time = now,
		.in_port = shard->cause,
		.length = frame->length,
		.lane = (uint8_t)(frame->vc << shard->dp.links.layer_bits),
		.flags = HOP_LOCAL | datapath_first_flag(&shard->dp, frame),
		.frame = frame,
	};
}
