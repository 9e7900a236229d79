/* Back-pressure between the fabric's hosts and what lies outside it. */
#include <sys/param.h>

#include "fabric/link/flow_control.h"
#include "fabric/node/watchdog.h"
#include "fabric/state.h"
#include "fabric/transport/flow.h"

uint64_t fabric_host_backlog(const struct fabric *fabric, uint32_t job, uint32_t host, uint32_t vc)
{
	const struct topo *topo = fabric->network.topo;
	const struct topo_node *node = &topo->nodes[host];
	struct flow *const *streams = fabric->network.streams[job];
	uint64_t most = 0;

	for (size_t port = node->first_port; streams && port < node->first_port + node->n_ports;
	     port++)
		if (streams[port * topo->vcs + vc])
			most = MAX(most, streams[port * topo->vcs + vc]->stream_bytes);
	return most;
}

/* The port's wait ends first, so that it starts nothing before `now`. */
static void wake(struct datapath *dp, uint32_t node, uint32_t port, ps_t now)
{
	if (port_waiting_since(dp, port) == PS_NEVER)
		return;
	port_end_wait(dp, port, now);
	datapath_mark_busy(dp, port);
	agenda_park(&dp->agenda, node, now);
}

static void hold_lane(struct shard *shard, uint32_t port, uint32_t lane, bool held, ps_t now)
{
	struct lane_ref ref = {&shard->dp.links, port, lane};

	flow_control_hold(ref, held, now);
	if (held && flow_control_is_watched(ref))
		watchdog_start(shard, port, lane, now);
}

/* `lanes` has a bit for each that the host at the far end of `port` pauses, or lets go. */
static void hold(struct fabric *fabric, uint32_t port, uint64_t lanes, bool held, ps_t now)
{
	uint32_t node = fabric->network.topo->ports[port].node;
	struct shard *shard = fabric_shard_of(fabric, node);

	for (; lanes; lanes &= lanes - 1)
		hold_lane(shard, port, (uint32_t)__builtin_ctzll(lanes), held, now);
	shard->dp.links.counts[port].pauses += held;
	if (!held)
		wake(&shard->dp, node, port, now);
}

void fabric_hold_host(struct fabric *fabric, uint32_t host, uint32_t vc, bool held, wide_ps now)
{
	const struct links *links = &fabric->network.links;
	const struct topo_node *node = &links->topo->nodes[host];

	for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++)
		hold(fabric, links->peers[port].port, links_lanes_of(links, vc), held,
		     (ps_t)(now - fabric->epoch));
}

void fabric_set_storm(struct fabric *fabric, uint32_t link, bool storm, ps_t now)
{
	const struct links *links = &fabric->network.links;

	for (unsigned end = 0; end < 2; end++) {
		uint32_t port = links->topo->links[link].ports[end];
		const struct link_kind *kind = links->ports[port].kind;
		uint64_t lossless = 0;

		if (!kind->to_host || kind->faults->storm == storm)
			continue;
		kind->faults->storm = storm;
		for (uint32_t lane = 0; lane < links->n_lanes; lane++)
			lossless |= (uint64_t)(kind->lane_flow[lane] == FLOW_PFC) << lane;
		hold(fabric, port, lossless, storm, now);
	}
}
