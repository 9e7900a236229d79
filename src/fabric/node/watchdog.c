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

static struct pfc_state *read_pauses(struct shard *shard, uint32_t port, uint32_t lane, ps_t now)
{
	struct datapath *dp = &shard->dp;

	flow_control_catch_up((struct lane_ref){&dp->links, port, lane}, now);
	return &dp->links.pfc[lane_index(&dp->links, port, lane)];
}

bool watchdog_check(struct shard *shard, const struct event *event)
{
	struct datapath *dp = &shard->dp;
	uint32_t port = event_port(event), lane = (uint32_t)event->value;
	ps_t now = event->time;

	shard->port_ops->catch_up(dp, port, now);
	port_end_wait(dp, port, now);

	struct pfc_state *pfc = read_pauses(shard, port, lane, now);
	ps_t *check_at = &shard->network->checks_at[lane_index(&dp->links, port, lane)];
	ps_t due = pfc->changed_at + dp->links.topo->watchdog;

	if (!pfc->paused || pfc->in_storm)
		return false;
	if (due <= now) {
		pfc->in_storm = true;
		dp->links.counts[port].storms++;
	} else if (*check_at != due) {
		*check_at = due;
		watchdog_start(shard, port, lane, pfc->changed_at);
	}
	return pfc->in_storm;
}

bool watchdog_drops(struct shard *shard, uint32_t port, uint32_t lane, ps_t now)
{
	const struct links *links = &shard->dp.links;

	if (!links->pfc[lane_index(links, port, lane)].in_storm)
		return false;

	struct pfc_state *pfc = read_pauses(shard, port, lane, now);

	pfc_restore(pfc, links->topo, now);
	return pfc->in_storm;
}
