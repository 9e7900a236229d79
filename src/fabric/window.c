/* When windows start and end, and what the fabric does between them by itself. */
#include "fabric/link/deadlock.h"
#include "fabric/node/buffer.h"
#include "fabric/node/line.h"
#include "fabric/node/watchdog.h"
#include "fabric/recall.h"

#define DEADLOCK_CHECK_PERIOD (100 * PS_PER_US)

static wide_ps earlier(wide_ps a, wide_ps b)
{
	return a < b ? a : b;
}

/* Only shortest-path routing can deadlock an intact lossless fabric, and a watchdog breaks any
 * deadlock. */
static bool may_deadlock(const struct fabric *fabric)
{
	const struct topo *topo = fabric->network.topo;

	return !flow_control_is_lossy(topo->flow_control) && !topo->watchdog &&
	       (topo->routing == ROUTING_SHORTEST || faults_exist(fabric->faults));
}

static bool needs_deadlock_check(const struct fabric *fabric)
{
	return fabric->shards->has_run && (fabric->deadlock.count || fabric_has_frames(fabric));
}

static bool check_deadlock(struct fabric *fabric, ps_t now, struct error *error)
{
	if (!needs_deadlock_check(fabric))
		return true;
	fabric->shards->has_run = false;
	return deadlock_find(&fabric->shards->dp, now, &fabric->deadlock) || error_no_memory(error);
}

/* Whether flows wait at a host with several links, which a fault may move them between. */
static bool has_movable_flows(const struct fabric *fabric)
{
	const struct network *network = &fabric->network;

	for (const struct node *host = network->nodes;
	     host < network->nodes + network->topo->n_hosts; host++)
		for (uint32_t i = 0; host->n_ports > 1 && i < host->n_ports; i++)
			if (port_waiting_since(&fabric->shards->dp, host->first_port + i) !=
			    PS_NEVER)
				return true;
	return false;
}

wide_ps fabric_next(const struct fabric *fabric, ps_t first_event)
{
	const struct job_records *jobs = &fabric->network.jobs;
	wide_ps next = first_event == PS_NEVER ? WIDE_NEVER : fabric->epoch + first_event;
	wide_ps change = faults_next_change(fabric->faults);

	for (uint32_t i = 0; i < jobs->count; i++)
		next = earlier(next, job_due(jobs->items[i].job));
	/* Neither a check for a deadlock nor a fault keeps a run going, but for a storm that holds
	 * frames. An empty fabric notices no fault, but for a storm that its watchdog times. */
	if (next != WIDE_NEVER || fabric_has_frames(fabric))
		next = earlier(next, faults_next_storm_change(fabric->faults));
	if (next == WIDE_NEVER)
		return next;
	if (fabric->next_deadlock_check < next && needs_deadlock_check(fabric))
		next = fabric->next_deadlock_check;
	if (change < next && (fabric_has_frames(fabric) || has_movable_flows(fabric)))
		next = change;
	return next;
}

struct change {
	struct fabric *fabric;
	ps_t now;
	bool lookahead_changes;
};

static bool set_link(void *context, uint32_t link, const struct link_state *state)
{
	struct change *change = context;
	struct network *network = &change->fabric->network;
	const uint32_t *ends = network->topo->links[link].ports;
	const struct link_kind *before = network->links.ports[ends[0]].kind;
	bool goes_down = state->down && !before->down;

	change->lookahead_changes |= !before->faults;
	if (!links_unshare_kinds(&network->links, link))
		return false;
	links_set_state(&network->links, link, state);
	fabric_set_storm(change->fabric, link, state->storm && !state->down, change->now);
	for (unsigned end = 0; goes_down && end < 2; end++) {
		uint32_t node = network->topo->ports[ends[end]].node;

		if (!topo_is_host(network->topo, node))
			shard_schedule(fabric_shard_of(change->fabric, node), node,
				       (struct event){change->now,
						      event_rank(EVENT_FLUSH, ends[end]),
						      {0}});
	}
	return true;
}

static bool apply_faults(struct fabric *fabric, wide_ps now, struct error *error)
{
	struct network *network = &fabric->network;
	struct change change = {fabric, (ps_t)(now - fabric->epoch), false};
	bool hosts_rerouted;

	network->has_faults = faults_exist(fabric->faults);
	assert(network->links.switches_decide || !network->has_faults);
	if (!faults_apply(fabric->faults, now, set_link, &change, &hosts_rerouted, error))
		return false;
	if (change.lookahead_changes)
		fabric_size_rounds(fabric);
	for (uint32_t host = 0; hosts_rerouted && host < network->topo->n_hosts; host++) {
		if (network->nodes[host].n_ports > 1) {
			network->rerouted = true;
			line_reroute(fabric_shard_of(fabric, host), host, change.now);
		}
	}
	return true;
}

void fabric_faults_changed(struct fabric *fabric, wide_ps now)
{
	fabric_recall_paths(fabric, fabric_in_epoch(fabric, now));
	faults_list_changed(fabric->faults, now);
}

bool fabric_checks_deadlock_at(const struct fabric *fabric, wide_ps start)
{
	return start >= fabric->next_deadlock_check;
}

wide_ps fabric_begin(struct fabric *fabric, wide_ps start, struct error *error)
{
	bool was_deadlocked = fabric_deadlocked(fabric),
	     checks = fabric_checks_deadlock_at(fabric, start);

	if (checks && !check_deadlock(fabric, (ps_t)(start - fabric->epoch), error))
		return 0;
	if (may_deadlock(fabric) && (checks || fabric->next_deadlock_check == WIDE_NEVER))
		fabric->next_deadlock_check =
			(start / DEADLOCK_CHECK_PERIOD + 1) * DEADLOCK_CHECK_PERIOD;
	if (start >= faults_next_change(fabric->faults) && !apply_faults(fabric, start, error))
		return 0;
	/* The window is cut short, so that a clock can stop at the very time of the check. */
	if (fabric_deadlocked(fabric) && !was_deadlocked)
		return start + 1;
	return earlier(start + fabric->window,
		       earlier(fabric->next_deadlock_check, faults_next_change(fabric->faults)));
}

bool fabric_check_final_deadlock(struct fabric *fabric, struct error *error)
{
	return check_deadlock(fabric, END_OF_EPOCH, error);
}

bool fabric_deadlocked(const struct fabric *fabric)
{
	return fabric->deadlock.count;
}

wide_ps fabric_epoch(const struct fabric *fabric)
{
	return fabric->epoch;
}

/* Leaves no time of the old epoch in the ports and switches of an empty fabric. */
static void forget_times(struct fabric *fabric)
{
	struct shard *shard = fabric->shards;
	const struct links *links = &fabric->network.links;

	for (uint32_t node = links->topo->n_hosts; node < links->topo->n_nodes; node++)
		buffer_settle(shard, node, END_OF_EPOCH);
	datapath_flush(&shard->dp);
	for (uint32_t port = 0; port < links->topo->n_ports; port++)
		port_forget_times(&shard->dp, port, END_OF_EPOCH);
	watchdog_forget_times(&fabric->network);
}

bool fabric_move_epoch(struct fabric *fabric, wide_ps epoch)
{
	if (fabric_has_frames(fabric))
		return false;
	forget_times(fabric);
	FOR_EACH_SHARD(shard, fabric)
		tally_prune(&shard->dp.tally, PS_NEVER);
	fabric->last_arrival_before_epoch = fabric_last_arrival(fabric);
	FOR_EACH_SHARD(shard, fabric) {
		struct tally *tally = &shard->dp.tally;

		tally->last_arrival = tally->last_event = 0;
		tally->in_transit.count = 0;
		timeline_move_epoch(&tally->timeline, epoch - fabric->epoch);
		shard->dp.epoch = epoch;
		shard->dp.round_start = 0;
	}
	fabric->epoch = epoch;
	return true;
}
