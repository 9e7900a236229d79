#include "support/rig.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "topo/link_name.h"

static void load(struct rig *rig, const struct rig_options *options)
{
	struct error error = {0};
	struct run_options run = {.fabric = &rig->specs[0],
				  .traffic = &rig->specs[1],
				  .n_traffic = 1,
				  .faults = &rig->specs[2],
				  .scheme = options->scheme,
				  .transport = options->transport,
				  .seed = 1,
				  .payload = options->payload};
	char fabric[512];

	snprintf(fabric, sizeof(fabric), "%s%s", options->fabric,
		 options->fabric_keys ? options->fabric_keys : "");
	for (; run.n_faults < RIG_FAULTS && options->faults[run.n_faults][0]; run.n_faults++)
		ck_assert_msg(spec_parse(&rig->specs[2 + run.n_faults],
					 options->faults[run.n_faults], &error),
			      "%s", error.text);
	ck_assert_msg(spec_parse(&rig->specs[0], fabric, &error) &&
			      spec_parse(&rig->specs[1], options->traffic, &error) &&
			      setup_load(&rig->setup, &run, &error),
		      "%s", error.text);
	if (options->mirrors) {
		rig->mirror_stream = fopen("/dev/null", "w");
		rig->mirror = capture_writer_create(rig->mirror_stream, rig->setup.capture_format,
						    &error);
		ck_assert_msg(rig->mirror, "%s", error.text);
	}
	if (!options->captures)
		return;
	rig->stream = open_memstream(&rig->captured, &rig->captured_size);
	rig->capture = capture_writer_create(rig->stream, rig->setup.capture_format, &error);
	ck_assert_msg(rig->capture, "%s", error.text);
}

struct rig *rig_create(struct rig_options options)
{
	struct rig *rig = calloc(1, sizeof(*rig));
	struct error error = {0};

	ck_assert_ptr_nonnull(rig);
	rig->seed = options.seed;
	load(rig, &options);

	unsigned shards = options.shards ? options.shards : 1;
	uint16_t *shard_of = calloc(rig->setup.topo->n_nodes, sizeof(*shard_of));

	ck_assert_ptr_nonnull(shard_of);
	for (uint32_t node = 0; node < rig->setup.topo->n_nodes; node++)
		shard_of[node] = (uint16_t)random_below(
			random_draw(options.seed, RANDOM_TEST, node, shards), shards);

	rig->setup.jobs.items[0]->endless = options.endless;

	struct fabric_config config = setup_fabric_config(&rig->setup, 1);

	config.capture = rig->capture;
	config.mirror.capture = rig->mirror;
	config.interval = options.interval;
	config.n_shards = shards;
	config.shard_of = shard_of;
	rig->fabric = fabric_create(&config, &error);
	free(shard_of);
	ck_assert_msg(rig->fabric, "%s", error.text);
	return rig;
}

void rig_destroy(struct rig *rig)
{
	fabric_destroy(rig->fabric);
	setup_clear(&rig->setup);
	for (size_t i = 0; i < ARRAY_LENGTH(rig->specs); i++)
		spec_clear(&rig->specs[i]);
	capture_writer_destroy(rig->capture);
	if (rig->stream)
		fclose(rig->stream);
	capture_writer_destroy(rig->mirror);
	if (rig->mirror_stream)
		fclose(rig->mirror_stream);
	free(rig->captured);
	free(rig);
}

void rig_finish(struct rig *rig, struct counters *counters)
{
	counters_clear(counters);
	rig_destroy(rig);
}

uint32_t rig_port(const struct rig *rig, const char *from, const char *to)
{
	const struct topo *topo = rig->setup.topo;
	struct error error;
	uint32_t link;

	ck_assert_msg(link_named(topo, from, to, 0, &link, &error), "%s", error.text);

	const uint32_t *ports = topo->links[link].ports;

	return ports[topo->ports[ports[0]].node != topo_find_node(topo, from)];
}

static ps_t find_next(struct fabric *fabric, ps_t next[SIDES])
{
	next[0] = next[1] = PS_NEVER;
	for (uint32_t i = 0; i < fabric_n_shards(fabric); i++)
		shard_lower_next(fabric_shard(fabric, i), next);
	return ps_min(next[0], next[1]);
}

wide_ps rig_next(const struct rig *rig)
{
	ps_t next[SIDES], first = find_next(rig->fabric, next);

	return fabric_deadlocked(rig->fabric) ? WIDE_NEVER : fabric_next(rig->fabric, first);
}

static void run_round(struct fabric *fabric, struct round round)
{
	uint32_t shards = fabric_n_shards(fabric);

	for (uint32_t i = 0; i < shards; i++) {
		shard_run(fabric_shard(fabric, i), &round);
		if (shard_failed(fabric_shard(fabric, i)))
			ck_abort_msg("a shard has run out of memory");
	}
	for (uint32_t i = 0; i < shards * shards; i++) {
		posting_list *outbox = shard_outbox(fabric_shard(fabric, i / shards), i % shards);

		shard_accept(fabric_shard(fabric, i % shards), outbox->items, outbox->count);
		outbox->count = 0;
	}
}

wide_ps rig_step(struct rig *rig, ps_t length)
{
	struct fabric *fabric = rig->fabric;
	struct error error;
	ps_t start = (ps_t)rig_next(rig), latest = (ps_t)fabric_begin(fabric, start, &error);
	ps_t end = start + ps_min(length, latest - start);

	if (!latest || !fabric_release(fabric, end, &error))
		ck_abort_msg("%s", error.text);
	for (ps_t next[SIDES]; find_next(fabric, next) < end;)
		run_round(fabric, fabric_round(fabric, next, end));
	if (!fabric_collect(fabric, &error) ||
	    (rig_next(rig) == WIDE_NEVER && !fabric_check_final_deadlock(fabric, &error)))
		ck_abort_msg("%s", error.text);
	return end;
}

struct counters rig_run(struct rig *rig, wide_ps end)
{
	struct counters counters;
	struct error error;

	while (rig_next(rig) < end)
		rig_step(rig, end == WIDE_NEVER ? PS_NEVER : (ps_t)(end - rig_next(rig)));
	ck_assert_msg(fabric_count(rig->fabric, end, &counters, &error), "%s", error.text);
	return counters;
}

static bool same_distribution(struct distribution a, struct distribution b)
{
	return a.count == b.count && a.min == b.min && a.mean == b.mean && a.p50 == b.p50 &&
	       a.p99 == b.p99 && a.max == b.max;
}

#define same_items(a, b, count) ((count) == 0 || !memcmp(a, b, (count) * sizeof(*(a))))

static bool same_timeline(const struct timeline_counters *a, const struct timeline_counters *b)
{
	return a->interval == b->interval && a->n_rows == b->n_rows &&
	       same_items(a->delivered, b->delivered, a->n_rows) &&
	       same_items(a->queued_bytes, b->queued_bytes, a->n_rows) &&
	       same_items(a->busy, b->busy, (size_t)a->n_rows * a->n_stages);
}

static bool same_flows(const struct counters *a, const struct counters *b)
{
	bool same = a->n_flows == b->n_flows && a->flows_moved == b->flows_moved &&
		    a->flows_moved_needlessly == b->flows_moved_needlessly;

	for (uint64_t i = 0; same && i < a->n_flows; i++)
		same = a->flows[i].start == b->flows[i].start && a->flows[i].end == b->flows[i].end;
	return same;
}

static bool same_capture(struct rig *a, struct rig *b)
{
	return !a->stream ||
	       (!fflush(a->stream) && !fflush(b->stream) && a->captured_size == b->captured_size &&
		same_items(a->captured, b->captured, a->captured_size));
}

void assert_same_results(struct rig *rig_a, const struct counters *a, struct rig *rig_b,
			 const struct counters *b)
{
	const struct {
		const char *name;
		bool same;
	} parts[] = {
		{"elapsed times", a->elapsed == b->elapsed},
		{"frames", a->sent == b->sent && a->delivered == b->delivered &&
				   a->reordered == b->reordered},
		{"drops", same_items(a->drops, b->drops, DROP_REASONS)},
		{"transports", same_items(&a->transport, &b->transport, 1)},
		{"links", same_items(a->links, b->links, rig_a->setup.topo->n_ports)},
		{"pools",
		 !a->pools || same_items(a->pools, b->pools, rig_a->setup.topo->n_switches)},
		{"latencies", same_distribution(a->latency, b->latency)},
		{"host waits", same_distribution(a->host_wait, b->host_wait)},
		{"flow times", same_distribution(a->flow_time, b->flow_time)},
		{"flows", same_flows(a, b)},
		{"deadlocks",
		 a->deadlock.count == b->deadlock.count &&
			 same_items(a->deadlock.items, b->deadlock.items, a->deadlock.count)},
		{"hosts cut off", a->unreachable.count == b->unreachable.count &&
					  same_items(a->unreachable.items, b->unreachable.items,
						     a->unreachable.count)},
		{"timelines", same_timeline(&a->timeline, &b->timeline)},
		{"captures", same_capture(rig_a, rig_b)},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		ck_assert_msg(parts[i].same, "seed %u: the %s differ", (unsigned)rig_a->seed,
			      parts[i].name);
}
