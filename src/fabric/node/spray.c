#include "fabric/node/spray.h"

#include "fabric/link/next_start.h"
#include "fabric/node/path.h"

/* Whether flow control has stopped a port, or a fault has slowed it and it has work already. */
static bool is_behind(struct shard *shard, uint32_t port, const struct flow *flow, ps_t now)
{
	const struct transmitter tx = transmitter_of(&shard->dp, port, (struct variant){0});
	uint32_t lane = (uint32_t)flow->vc << shard->dp.links.layer_bits;

	if (tx.kind->rate_bps < topo_port_link(shard->network->topo, port)->rate_bps &&
	    (tx.port->idle_at > now || tx.lanes[lane].line.head))
		return true;
	/* Reading feedback hides how long the port has waited for it, so that is counted first. */
	port_end_wait(&shard->dp, port, now);
	return transmitter_opens_at(&tx, lane, roce_length(shard->transport.payload), now, now) !=
	       now;
}

/* A plane can fail beyond the host's own link, where only the flow's losses show it. */
static bool is_shunned(const struct network *network, uint32_t port, struct flow *flow)
{
	return flow->kind == FLOW_RELIABLE &&
	       entropy_shuns(&flow_connection(flow)->sender.entropy,
			     port - network->nodes[flow->src].first_port);
}

/* If all ports are bad, the flow comes round to the one whose turn it was. */
static void skip_bad_ports(struct shard *shard, struct flow *flow, ps_t now)
{
	const struct network *network = shard->network;
	uint32_t n_members = routers_members(network->routers, flow->src, flow->dst).count;
	bool adapts = path_spraying(network, flow) == SPRAY_ADAPTIVELY;

	for (uint32_t i = 0; n_members > 1 && i < n_members; i++) {
		uint32_t port = path_flow_port(network, flow);

		if (!is_shunned(network, port, flow) &&
		    !(adapts && is_behind(shard, port, flow, now)))
			return;
		flow->turns_taken++;
	}
}

void spray_pick_port(struct shard *shard, struct flow *flow, ps_t now)
{
	const struct network *network = shard->network;
	const struct node *host = &network->nodes[flow->src];

	if (path_spraying(network, flow) != SPRAY_NONE)
		skip_bad_ports(shard, flow, now);
	flow->port = path_flow_port(network, flow);
	if (path_spraying(network, flow) != SPRAY_NONE && flow->kind == FLOW_RELIABLE)
		entropy_confine(&flow_connection(flow)->sender.entropy,
				flow->port - host->first_port, host->n_ports);
}

uint64_t spray_line_rate(const struct network *network, const struct flow *flow)
{
	const struct topo *topo = network->topo;
	struct members members = {0};
	uint64_t rate_bps = 0;

	if (path_spraying(network, flow) != SPRAY_NONE)
		members = routers_members(network->routers, flow->src, flow->dst);
	for (uint32_t i = 0; i < members.count; i++) {
		uint32_t port = topo->nodes[flow->src].first_port + members.ports[i];

		rate_bps = MIN(rate_bps + topo_port_link(topo, port)->rate_bps, TOPO_MAX_RATE_BPS);
	}
	return members.count ? rate_bps : topo_port_link(topo, flow->port)->rate_bps;
}
