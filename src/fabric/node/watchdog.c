#include "fabric/node/watchdog.h"

#include "fabric/link/flow_control.h"

void watchdog_start(struct shard *shard, uint32_t port, uint32_t lane, ps_t time)
{
	const struct links *links = &shard->dp.links;

	if (!topo_is_host(links->topo, links->topo->ports[port].node))
		shard_schedule(shard, links->topo->ports[port].node,
			       (struct event){time + links->topo->watchdog,
					      event_rank(EVENT_WATCHDOG, port),
					      {lane}});
}

bool watchdog_check(struct shard *shard, const struct event *event)
{
	struct datapath *dp = &shard->dp;
	uint32_t port = event_port(event), lane = (uint32_t)event->value;
	ps_t now = event->time;

	shard->port_ops->catch_up(dp, port, now);
	port_end_wait(dp, port, now);

	struct lane_ref ref = {&dp->links, port, lane};
	ps_t since = flow_control_paused_since(ref, now);
	ps_t *check_at = &shard->network->checks_at[lane_index(&dp->links, port, lane)];

	if (since == PS_NEVER)
		return false;

	ps_t due = since + dp->links.topo->watchdog;

	if (due <= now) {
		flow_control_begin_storm(ref);
	} else if (*check_at != due) {
		*check_at = due;
		watchdog_start(shard, port, lane, since);
	}
	return due <= now;
}

void watchdog_forget_times(struct network *network)
{
	size_t all_lanes = lane_index(&network->links, network->topo->n_ports, 0);

	for (size_t i = 0; network->watched_until && i < all_lanes; i++)
		network->watched_until[i] = network->checks_at[i] = 0;
}
