/* Merges the shards' tallies and the ports' counters, and starts them afresh. A count changes no
 * result, so a fabric can be counted and then run on. */
#include <stdlib.h>
#include <sys/param.h>

#include "fabric/link/port_counters.h"
#include "fabric/state.h"
#include "fabric/stats/unreachable.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `transit` is a name that it declares. */
#define FOR_EACH_TRANSIT(transit, shard) \
	for (const struct in_transit *transit = (shard)->dp.tally.in_transit.items; \
	     transit && \
	     transit < (shard)->dp.tally.in_transit.items + (shard)->dp.tally.in_transit.count; \
	     transit++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* When the last frame arrived before `end`. */
static wide_ps find_elapsed(const struct fabric *fabric, ps_t end)
{
	wide_ps elapsed = MAX(fabric_last_arrival(fabric), fabric->network.jobs.reset_at);

	FOR_EACH_SHARD(shard, fabric)
		FOR_EACH_TRANSIT(transit, shard)
			if (transit->arrival && transit->arrival < end)
				elapsed = MAX(elapsed, fabric->epoch + transit->arrival);
	return elapsed;
}

/* The time at which links are said to be up or down: the last at which the fabric was at work. */
static wide_ps find_last_activity(const struct fabric *fabric, wide_ps elapsed, wide_ps end)
{
	if (end != WIDE_NEVER && end && (fabric->endless || fabric_has_frames(fabric)))
		return end - 1;
	FOR_EACH_SHARD(shard, fabric)
		elapsed = MAX(elapsed, fabric->epoch + shard->dp.tally.last_event);
	return elapsed;
}

/* The part of the time from `start` to `end` that is after `elapsed`. */
static ps_t beyond(ps_t start, ps_t end, ps_t elapsed)
{
	return end - ps_min(end, ps_max(start, elapsed));
}

static void take_back(struct link_counters *link, const struct in_transit *transit, ps_t elapsed,
		      ps_t end)
{
	link->stalled -= beyond(transit->waited_from, transit->start, elapsed);
	if (!transit->arrival || transit->arrival < end)
		return;
	link->packets--;
	link->bytes -= transit->length;
	link->flows -= transit->first;
	link->busy -= ps_min(link->busy, beyond(transit->start, transit->left_at, elapsed));
}

static void count_links(struct fabric *fabric, wide_ps wide_end, struct counters *counters)
{
	const struct topo *topo = fabric->network.topo;
	ps_t end = fabric_in_epoch(fabric, wide_end);
	wide_ps wide_elapsed = find_elapsed(fabric, end);
	wide_ps last_activity = find_last_activity(fabric, wide_elapsed, wide_end);
	ps_t elapsed = fabric_in_epoch(fabric, wide_elapsed);

	for (uint32_t i = 0; i < topo->n_ports; i++) {
		counters->links[i] = port_counters_read(&fabric->shards->dp, i, elapsed, end);
		counters->links[i].down =
			counters->has_faults &&
			faults_link_was_down(fabric->faults, topo->ports[i].link, last_activity);
	}
	FOR_EACH_SHARD(shard, fabric)
		FOR_EACH_TRANSIT(transit, shard)
			take_back(&counters->links[transit->port], transit, elapsed, end);
	counters->reset_at = fabric->network.jobs.reset_at;
	counters->elapsed = wide_elapsed - counters->reset_at;
	counters->start = MIN(fabric->start, counters->elapsed);
}

static void count_frames(const struct fabric *fabric, struct counters *counters)
{
	for (uint32_t job = 0; job < counters->n_jobs; job++) {
		const struct transport *transport = fabric->network.transports[job];
		struct job_tally sum = {0};

		FOR_EACH_SHARD(shard, fabric)
			job_tally_add(&sum, &shard->dp.tally.jobs[job]);
		job_records_count(&fabric->network.jobs, job, &sum, counters);
		counters->jobs[job].is_uet = transport_is_uet(transport);
		counters->jobs[job].has_entropy = transport->entropy != ENTROPY_NONE;
		counters->jobs[job].heeds_cnps = transport->cc && transport->cc->sends_cnp;
	}
	FOR_EACH_SHARD(shard, fabric) {
		tally_add_frames(&shard->dp.tally, counters);
#define ADD_COUNT(name, ...) counters->transport.name += shard->transport.counters.name;
		TRANSPORT_COUNTS(ADD_COUNT)
	}
	for (unsigned reason = 0; reason < DROP_REASONS; reason++)
		counters->dropped += counters->drops[reason];
	counters->in_flight = counters->sent - counters->delivered - counters->dropped;
}

/* Merges the histogram that each tally has at `offset` into `sum`, which it first empties. */
static struct histogram *merge_histograms(const struct fabric *fabric, size_t offset,
					  struct histogram *sum)
{
	histogram_clear(sum);
	FOR_EACH_SHARD(shard, fabric)
		histogram_merge(sum,
				*(struct histogram *const *)((char *)&shard->dp.tally + offset));
	return sum;
}

static bool count_timeline(const struct fabric *fabric, struct counters *counters)
{
	const struct network *network = &fabric->network;
	const struct timeline *timelines[JOB_MAX_WORKERS] = {0};
	ps_t *stage_busy = calloc(fabric->stages.stages.count + 1, sizeof(*stage_busy));

	for (uint32_t i = 0; i < network->n_shards; i++)
		timelines[i] = &fabric->shards[i].dp.tally.timeline;
	for (uint32_t i = 0; stage_busy && i < network->topo->n_ports; i++)
		stage_busy[network->links.ports[i].kind->stage] += counters->links[i].busy;

	bool counted = stage_busy && timeline_count(timelines, network->n_shards, &fabric->stages,
						    stage_busy, counters);

	free(stage_busy);
	return counted;
}

static bool count_faults(const struct fabric *fabric, struct counters *counters)
{
	const struct network *network = &fabric->network;
	const struct number_set *unreachable[JOB_MAX_WORKERS] = {0};

	for (uint32_t i = 0; i < network->n_shards; i++)
		unreachable[i] = &fabric->shards[i].unreachable;
	for (size_t i = 0; i < fabric->deadlock.count; i++)
		if (!array_push(&counters->deadlock, fabric->deadlock.items[i]))
			return false;
	if (fabric->shards->transport.paths_vary)
		counters->flows_moved = counters->flows_moved_needlessly = UINT64_MAX;
	else if (counters->has_faults &&
		 !flow_paths_count_moves(fabric->flow_paths, fabric->faults, counters))
		return false;
	return unreachable_count(unreachable, network->n_shards, network->topo,
				 faults_routes(fabric->faults), counters);
}

static bool count_pools(const struct network *network, struct counters *counters)
{
	if (!network->pools)
		return true;
	counters->pools = calloc(network->topo->n_switches, sizeof(*counters->pools));
	for (uint32_t i = 0; counters->pools && i < network->topo->n_switches; i++)
		counters->pools[i] = network->pools[i].counters;
	return counters->pools;
}

static void count_job_times(const struct fabric *fabric, uint32_t job, struct histogram *sum,
			    struct job_counters *counted)
{
	histogram_clear(sum);
	FOR_EACH_SHARD(shard, fabric)
		histogram_merge(sum, shard->dp.tally.job_times[job].latency);
	counted->latency = histogram_summary(sum);
	histogram_clear(sum);
	FOR_EACH_SHARD(shard, fabric)
		histogram_merge(sum, shard->dp.tally.job_times[job].flow_time);
	counted->flow_time = histogram_summary(sum);
}

static bool count_the_rest(const struct fabric *fabric, struct histogram *sum,
			   struct counters *counters)
{
	for (uint32_t job = 0; job < fabric->shards->dp.tally.n_job_times; job++)
		count_job_times(fabric, job, sum, &counters->jobs[job]);
	counters->host_wait =
		histogram_summary(merge_histograms(fabric, offsetof(struct tally, host_wait), sum));
	return job_records_list_flows(
		       &fabric->network.jobs,
		       merge_histograms(fabric, offsetof(struct tally, flow_time), sum),
		       counters) &&
	       count_timeline(fabric, counters) && count_pools(&fabric->network, counters) &&
	       count_faults(fabric, counters);
}

static bool count(struct fabric *fabric, wide_ps end, bool all, struct counters *counters,
		  struct error *error)
{
	const struct network *network = &fabric->network;
	struct histogram *sum = histogram_create();

	*counters = (struct counters){
		.links = calloc(network->topo->n_ports, sizeof(*counters->links)),
		.jobs = calloc(network->jobs.count + 1, sizeof(*counters->jobs)),
		.n_jobs = network->jobs.count,
		.has_transport = network->has_transport,
		.has_faults = faults_exist(fabric->faults),
	};

	bool counted = sum && counters->links && counters->jobs;

	if (counted) {
		counters->latency = histogram_summary(
			merge_histograms(fabric, offsetof(struct tally, latency), sum));
		count_frames(fabric, counters);
		count_links(fabric, end, counters);
		counted = !shard_failed(fabric->shards) &&
			  (!all || count_the_rest(fabric, sum, counters));
	}
	histogram_destroy(sum);
	if (!counted)
		counters_clear(counters);
	return counted || error_no_memory(error);
}

bool fabric_count(struct fabric *fabric, wide_ps end, struct counters *counters,
		  struct error *error)
{
	return count(fabric, end, true, counters, error);
}

bool fabric_count_frames(struct fabric *fabric, wide_ps end, struct counters *counters,
			 struct error *error)
{
	return count(fabric, end, false, counters, error);
}

uint64_t fabric_delivered(const struct fabric *fabric)
{
	uint64_t delivered = 0;

	FOR_EACH_SHARD(shard, fabric)
		delivered += shard->dp.tally.frames.delivered;
	return delivered;
}

bool fabric_reset(struct fabric *fabric, wide_ps now, struct error *error)
{
	struct counters counted;

	if (!fabric_count_frames(fabric, now, &counted, error))
		return false;
	fabric->start = 0;
	job_records_reset(&fabric->network.jobs, now);
	FOR_EACH_SHARD(shard, fabric) {
		tally_reset(&shard->dp.tally, fabric_in_epoch(fabric, now));
		shard->transport.counters = (struct transport_counters){0};
		number_set_clear(&shard->unreachable);
	}
	for (uint32_t i = 0; i < fabric->network.topo->n_ports; i++)
		port_counters_reset(&fabric->shards->dp, i, &counted.links[i],
				    fabric_in_epoch(fabric, now));
	for (uint32_t i = 0; fabric->network.pools && i < fabric->network.topo->n_switches; i++)
		pool_reset(&fabric->network.pools[i]);
	if (fabric->flow_paths)
		flow_paths_reset(fabric->flow_paths);
	counters_clear(&counted);
	return true;
}
