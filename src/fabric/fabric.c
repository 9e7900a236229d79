/* Lays a fabric's state out from its graph. */
#include <stdlib.h>

#include "analysis/summary.h"
#include "fabric/marks.h"
#include "fabric/node/nic.h"
#include "fabric/recall.h"
#include "topo/round_trip.h"

void fabric_size_rounds(struct fabric *fabric)
{
	struct network *network = &fabric->network;

	network->lookahead = links_lookahead(&network->links, network->nodes);
	network->stride = rounds_stride(&network->lookahead);
	fabric->window = rounds_window(&network->lookahead, network->topo);
	if (fabric->jobs_wait)
		fabric->window = ps_min(fabric->window, JOB_NOTICE_DELAY);
}

static bool paths_vary(const struct fabric *fabric)
{
	return routers_may_split(fabric->network.routers, fabric->has_fed_frames);
}

static void follow_scheme(struct fabric *fabric)
{
	bool vary = paths_vary(fabric), recycles = routers_recycle_entropy(fabric->network.routers);

	fabric->network.host_spraying = routers_host_spraying(fabric->network.routers);
	fabric->network.rerouted |= fabric->network.host_spraying != SPRAY_NONE;
	FOR_EACH_SHARD(shard, fabric) {
		shard->transport.paths_vary = vary;
		shard->transport.recycles_entropy = recycles;
	}
}

void fabric_scheme_changed(struct fabric *fabric, wide_ps now)
{
	fabric_recall_paths(fabric, fabric_in_epoch(fabric, now));
	follow_scheme(fabric);
}

/* Whether a link's fault or a change of scheme can come during the run. */
static bool may_change(const struct fabric *fabric)
{
	return fabric->endless || faults_exist(fabric->faults);
}

static bool has_go_back_n(const struct network *network)
{
	for (uint32_t job = 0; job < network->jobs.count; job++)
		if (network->transports[job]->recovery == RECOVERY_GO_BACK_N)
			return true;
	return false;
}

/* Works out what a transport takes from the fabric as a whole. */
static bool prepare_for(struct network *network, const struct transport *transport)
{
	const struct topo *topo = network->topo;

	if (transport->recovery == RECOVERY_NONE)
		return true;
	if (transport->entropy != ENTROPY_NONE)
		routers_expect_entropy(network->routers);
	if (transport->entropy != ENTROPY_NONE && topo_has_multiport_hosts(topo))
		network->multiport = network->rerouted = true;
	if (transport->frame_flags & FRAME_CREDITED && !network->granters) {
		network->oversubscription = topo_oversubscription(topo);
		network->granters =
			memory_aligned(2 * (size_t)topo->n_hosts, sizeof(*network->granters));
		if (!network->granters)
			return false;
	}
	network->round_trip = network->round_trip ?: topo->round_trip ?: topo_round_trip(topo);
	return network->round_trip;
}

static bool add_transports(struct fabric *fabric, const struct fabric_config *config)
{
	struct network *network = &fabric->network;

	/* Before the routers are told that senders split flows. */
	fabric->ports_fix_paths =
		!may_change(fabric) && !routers_may_split(network->routers, false);
	network->transports =
		(const struct transport **)calloc(config->n_jobs + 1, sizeof(*network->transports));
	for (uint32_t job = 0; network->transports && job < config->n_jobs; job++) {
		network->transports[job] =
			config->job_transports ? &config->job_transports[job] : config->transport;
		network->has_transport |= network->transports[job]->recovery != RECOVERY_NONE;
		if (!prepare_for(network, network->transports[job]))
			return false;
	}
	return network->transports;
}

static bool add_jobs(struct fabric *fabric, const struct fabric_config *config)
{
	wide_ps first = WIDE_NEVER;

	for (uint32_t i = 0; i < config->n_jobs; i++) {
		const struct job *job = config->jobs[i];
		wide_ps start = job->endless ? 0 : job->ops->start ? job->start : job_due(job);

		first = start < first ? start : first;
		fabric->has_fed_frames |= job->ops->returned != NULL;
		fabric->orders_departures |= job->ops->returned && !job->endless;
		fabric->endless |= job->endless;
		fabric->jobs_wait |= job->waits;
	}
	fabric->start = first <= PS_INPUT_MAX ? (ps_t)first : 0;
	fabric->network.streams = memory_aligned(config->n_jobs, sizeof(*fabric->network.streams));
	return fabric->network.streams && job_records_init(&fabric->network.jobs, config->jobs,
							   config->n_jobs, config->payload);
}

static bool create_nodes(struct network *network, const uint16_t *shard_of)
{
	const struct topo *topo = network->topo;
	bool *sides = calloc(topo->n_nodes, sizeof(*sides));

	network->nodes = memory_aligned(topo->n_nodes, sizeof(*network->nodes));
	network->switches = memory_aligned(topo->n_switches, sizeof(*network->switches));
	network->bare_waiting = calloc(topo->n_nodes, sizeof(*network->bare_waiting));

	bool made = sides && network->nodes && network->switches && network->bare_waiting &&
		    rounds_choose_sides(topo, sides);

	for (uint32_t i = 0; made && i < topo->n_nodes; i++) {
		network->nodes[i] = (struct node){.events = EVENT_HEAP_EMPTY,
						  .first_port = topo->nodes[i].first_port,
						  .n_ports = topo->nodes[i].n_ports,
						  .shard = shard_of ? (uint8_t)shard_of[i] : 0,
						  .side = sides[i]};
		if (!topo_is_host(topo, i))
			network->switches[i - topo->n_hosts].router =
				routers_at(network->routers, i);
	}
	free(sides);
	return made;
}

/* Who routes a fabric's frames as it starts. */
struct forwarding {
	bool paths_known;     /* As a struct network has it. */
	bool switches_decide; /* As a struct link_options has it. */
	bool tracks_paths;    /* It needs a struct flow_paths. */
};

static struct forwarding plan_forwarding(const struct fabric *fabric,
					 const struct fabric_config *config)
{
	const struct topo *topo = config->topo;
	/* A frame that is cut through has no room for what it would take to recall its path. */
	bool paths_fixed = !faults_exist(fabric->faults) && !paths_vary(fabric) &&
			   !(fabric->endless && topo->cut_through);
	/* A sender that replays PFC could not hand the far buffer over at a recall. */
	bool may_signal = fabric->endless && topo->flow_control == FLOW_PFC;

	return (struct forwarding){
		.paths_known = paths_fixed &&
			       (config->n_shards == 1 || routers_are_reentrant(config->routers)),
		.switches_decide = !paths_fixed || topo_may_overflow(topo) || may_signal ||
				   config->mirror.capture || topo->has_pools,
		/* On fixed paths with no loss, a flow's first frame crosses all of its links. */
		.tracks_paths = !paths_fixed || fabric->endless || topo_may_overflow(topo),
	};
}

static bool create_links(struct fabric *fabric, const struct fabric_config *config,
			 const struct marking_plan *marking)
{
	struct network *network = &fabric->network;
	const struct topo *topo = network->topo;
	struct forwarding forwarding = plan_forwarding(fabric, config);
	struct link_options options = {
		.switches_decide = forwarding.switches_decide,
		.may_decide = fabric->endless,
		.vcs = jobs_vcs(config->topo, config->jobs, config->n_jobs),
		.has_acks = network->has_transport,
		.marking = marking,
		.seed = config->seed,
		.shard_of = config->shard_of,
	};

	network->paths_known = forwarding.paths_known;
	network->spreads_over_fixed_routes =
		paths_vary(fabric) && !may_change(fabric) && !topo->forwarding;
	if (!links_init(&network->links, topo, &fabric->stages, &options) ||
	    (config->mirror.capture && !links_unshare_kinds(&network->links, config->mirror.link)))
		return false;
	fabric_size_rounds(fabric);
	links_post_long_links(&network->links, network->stride);
	for (struct node *host = network->nodes; host < network->nodes + topo->n_hosts; host++)
		host->in_order = host->n_ports == 1 &&
				 !network->links.peers[topo->ports[host->first_port].peer].posted;
	if (forwarding.tracks_paths)
		fabric->flow_paths = flow_paths_create(topo, &network->jobs, config->n_shards);
	return fabric->flow_paths || !forwarding.tracks_paths;
}

static bool create_buffers(struct network *network)
{
	const struct topo *topo = network->topo;
	size_t all_lanes = (size_t)topo->n_ports * network->links.n_lanes;

	if (topo->watchdog &&
	    (!(network->watched_until = calloc(all_lanes, sizeof(*network->watched_until))) ||
	     !(network->checks_at = calloc(all_lanes, sizeof(*network->checks_at)))))
		return false;
	if (!topo->has_pools)
		return true;
	network->pools = memory_aligned(topo->n_switches, sizeof(*network->pools));
	network->accounts = memory_aligned(all_lanes, sizeof(*network->accounts));
	if (!network->pools || !network->accounts)
		return false;
	for (uint32_t i = 0; i < topo->n_switches; i++) {
		network->switches[i].has_pool = topo_profile(topo, topo->n_hosts + i)->memory_bytes;
		if (network->switches[i].has_pool)
			pool_init(&network->pools[i], network->accounts, &network->links,
				  topo->n_hosts + i);
	}
	return true;
}

static bool init_shard(struct fabric *fabric, struct shard *shard,
		       const struct fabric_config *config)
{
	const struct network *network = &fabric->network;
	const struct topo *topo = network->topo;
	struct datapath *dp = &shard->dp;

	shard->network = network;
	shard->port_ops = port_ops_for(&network->links);
	shard->nic_send = nic_send_for(&network->links);
	shard->transport = (struct transport_context){
		.memory = &shard->objects,
		.seed = config->seed,
		.payload = config->payload,
		.round_trip = network->round_trip,
		.ports_fix_paths = fabric->ports_fix_paths,
		.may_lose = topo_may_overflow(topo) || fabric->endless ||
			    faults_lose_frames(fabric->faults) ||
			    (paths_vary(fabric) && has_go_back_n(network)),
	};
	slab_cache_init(&shard->objects, fabric->objects);
	dp->links = network->links;
	dp->links.memory = &dp->agenda.memory;
	dp->busy = memory_aligned(topo->n_ports + sizeof(uint64_t), sizeof(*dp->busy));
	dp->node = TOPO_NONE;
	dp->outgrows_cache = (size_t)topo->n_ports * dp->links.n_lanes > LANES_IN_CACHE;
	dp->senders_ahead = dp->senders_end = dp->senders =
		calloc(topo->n_ports + PORTS_AHEAD + 1, sizeof(*dp->senders));
	dp->flow_paths = fabric->flow_paths;
	dp->logs_first_uses = may_change(fabric);
	if (!dp->busy || !dp->senders ||
	    !agenda_init(&dp->agenda, network->nodes, topo->n_nodes,
			 (uint32_t)(shard - fabric->shards), network->n_shards, fabric->queues) ||
	    !tally_init(&dp->tally, config->n_jobs, (uint32_t)fabric->stages.stages.count,
			config->interval))
		return false;
	timeline_restart(&dp->tally.timeline, -(__int128)fabric->start);
	return true;
}

static void start_jobs(struct fabric *fabric)
{
	const struct network *network = &fabric->network;

	for (uint32_t job = 0; job < network->jobs.count; job++)
		for (uint32_t host = 0;
		     network->jobs.items[job].job->ops->start && host < network->topo->n_hosts;
		     host++)
			shard_schedule(fabric_shard_of(fabric, host), host,
				       (struct event){.rank = event_rank(EVENT_START,
									 job_subject(job, 0))});
}

static bool create_fed_frames(struct fabric *fabric, struct error *error)
{
	fabric->fed_frames = frame_pool_create(error);
	if (!fabric->fed_frames)
		return false;
	FOR_EACH_SHARD(shard, fabric) {
		shard->fed_frames = frame_cache_create(fabric->fed_frames, error);
		if (!shard->fed_frames)
			return false;
	}
	return true;
}

static bool lay_out(struct fabric *fabric, const struct fabric_config *config, struct error *error)
{
	fabric->faults = faults_create(config->faults, config->routers, config->routes);
	fabric->objects = slab_create();
	fabric->queues = slab_create();
	fabric->whole_frame = malloc(FRAME_MAX_LENGTH);
	fabric->shards = memory_aligned(config->n_shards, sizeof(*fabric->shards));
	if (!fabric->faults || !fabric->objects || !fabric->queues || !fabric->whole_frame ||
	    !fabric->shards || !stage_map_init(&fabric->stages, config->topo) ||
	    !add_jobs(fabric, config) || !add_transports(fabric, config) ||
	    !create_nodes(&fabric->network, config->shard_of))
		return error_no_memory(error);

	struct marking_plan marking;

	if (!marks_plan(fabric, &marking, error))
		return false;
	if (!create_links(fabric, config, &marking) || !create_buffers(&fabric->network))
		return error_no_memory(error);
	fabric->network.n_shards = config->n_shards;
	FOR_EACH_SHARD(shard, fabric)
		if (!init_shard(fabric, shard, config))
			return error_no_memory(error);
	if (fabric->has_fed_frames && !create_fed_frames(fabric, error))
		return false;
	follow_scheme(fabric);
	start_jobs(fabric);
	return true;
}

struct fabric *fabric_create(const struct fabric_config *config, struct error *error)
{
	struct fabric *fabric = malloc(sizeof(*fabric));

	if (!fabric) {
		error_no_memory(error);
		return NULL;
	}
	*fabric = (struct fabric){
		.network = {.topo = config->topo,
			    .routers = config->routers,
			    .first_far_host = config->first_far_host,
			    .mirrored_link =
				    config->mirror.capture ? config->mirror.link : TOPO_NONE,
			    .captures = config->capture},
		.capture = config->capture,
		.mirror_capture = config->mirror.capture,
		.orders_departures = config->capture || config->mirror.capture,
		.next_deadlock_check = WIDE_NEVER,
	};
	if (lay_out(fabric, config, error))
		return fabric;
	fabric_destroy(fabric);
	return NULL;
}

void fabric_destroy(struct fabric *fabric)
{
	if (!fabric)
		return;

	struct network *network = &fabric->network;

	FOR_EACH_SHARD(shard, fabric) {
		agenda_clear(&shard->dp.agenda);
		tally_clear(&shard->dp.tally);
		number_set_clear(&shard->unreachable);
		free(shard->dp.busy);
		free(shard->dp.senders);
		free(shard->departures.items);
	}
	for (uint32_t i = 0; i < network->jobs.count; i++)
		free(network->streams[i]);
	flow_paths_destroy(fabric->flow_paths);
	job_records_clear(&network->jobs);
	links_clear(&network->links);
	frame_pool_destroy(fabric->fed_frames);
	slab_destroy(fabric->objects);
	slab_destroy(fabric->queues);
	faults_destroy(fabric->faults);
	stage_map_clear(&fabric->stages);
	free((void *)network->transports);
	free(network->streams);
	free(network->granters);
	free(network->pools);
	free(network->accounts);
	free(network->watched_until);
	free(network->checks_at);
	free(network->bare_waiting);
	free(network->switches);
	free(network->nodes);
	free(fabric->deadlock.items);
	free(fabric->whole_frame);
	free(fabric->shards);
	free(fabric);
}

uint32_t fabric_n_shards(const struct fabric *fabric)
{
	return fabric->network.n_shards;
}

struct shard *fabric_shard(struct fabric *fabric, uint32_t index)
{
	return &fabric->shards[index];
}
