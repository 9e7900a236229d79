#include "run/run.h"

#include <stdlib.h>
#include <time.h>

#include "base/interrupt.h"
#include "engine/partition.h"
#include "engine/virtual_clock.h"
#include "packet/link_type.h"
#include "report/build.h"
#include "route/initial_faults.h"
#include "run/exact.h"
#include "run/progress.h"
#include "run/reading.h"
#include "run/sampling.h"
#include "traffic/placement.h"

struct run {
	struct run_options options;
	struct setup setup;
	double started_s;
	double expected_frames; /* 0 until progress is first told. */
	uint64_t delivered_at_reset;
	bool schemes_mixed; /* As a report_source says. */
	struct link_samples samples;

	/* While it executes. */
	FILE *mirror_stream;
	struct capture_writer *capture, *mirror;
	struct fabric *fabric;
	struct engine *engine;
};

static double wall_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct run *run_create(const struct run_options *options, struct error *error)
{
	struct run *run = calloc(1, sizeof(*run));

	if (!run) {
		error_no_memory(error);
		return NULL;
	}
	run->options = *options;
	if (setup_load(&run->setup, options, error) &&
	    (!options->estimate || setup_check_estimate(&run->setup, options, error)))
		return run;
	run_destroy(run);
	return NULL;
}

static void stop(struct run *run)
{
	engine_destroy(run->engine);
	fabric_destroy(run->fabric);
	capture_writer_destroy(run->capture);
	capture_writer_destroy(run->mirror);
	run->mirror = NULL;
	run->engine = NULL;
	run->fabric = NULL;
	run->capture = NULL;
}

void run_destroy(struct run *run)
{
	if (!run)
		return;
	stop(run);
	setup_clear(&run->setup);
	free(run->samples.bytes);
	free(run);
}

const struct setup *run_setup(const struct run *run)
{
	return &run->setup;
}

const struct run_options *run_options(const struct run *run)
{
	return &run->options;
}

unsigned run_workers(const struct run *run)
{
	return run->setup.workers;
}

bool run_needs_eal(const struct run *run)
{
	bool needed = run->setup.workers > 1;

	for (size_t i = 0; i < run->setup.jobs.count; i++)
		needed |= run->setup.jobs.items[i]->ops->returned != NULL;
	return needed;
}

const char *const *run_files(const struct run *run)
{
	return run->setup.files.items;
}

const struct topo *run_topo(const struct run *run)
{
	return run->setup.topo;
}

const struct job *run_job(const struct run *run, size_t number)
{
	return run->setup.jobs.items[number];
}

void run_set_mirror(struct run *run, FILE *stream)
{
	run->mirror_stream = stream;
}

static bool open_capture(const struct run *run, FILE *stream, struct capture_writer **writer,
			 struct error *error)
{
	if (stream)
		*writer = capture_writer_create(stream, run->setup.capture_format, error);
	return !stream || *writer;
}

static bool pin_flows(const struct run *run, struct error *error)
{
	return placement_pin(run->setup.routers, run->setup.jobs.items, run->setup.jobs.count,
			     error);
}

struct engine *run_start(struct run *run, FILE *capture, struct error *error)
{
	const struct setup *setup = &run->setup;

	run->started_s = wall_seconds();
	if (!open_capture(run, capture, &run->capture, error) ||
	    !open_capture(run, run->mirror_stream, &run->mirror, error))
		return NULL;

	uint16_t *shard_of = partition_create(setup->topo, setup->workers, error);
	struct fabric_config config = setup_fabric_config(setup, run->options.seed);

	config.capture = run->capture;
	config.mirror = (struct mirror_config){run->mirror, setup->mirrored_link};
	config.interval = run->options.interval;
	config.n_shards = setup->workers;
	config.shard_of = shard_of;
	run->fabric = shard_of ? fabric_create(&config, error) : NULL;
	free(shard_of);
	/* Flows are pinned around the links that are down from the start. */
	if (run->fabric && fabric_begin(run->fabric, 0, error) && pin_flows(run, error))
		run->engine = engine_create(
			run->fabric, engine_default_tuning(setup->topo, setup->workers), error);
	return run->engine;
}

static void tell_progress(void *context)
{
	struct run *run = context;
	struct error unused;
	struct run_progress progress = {
		.now = engine_now(run->engine),
		.delivered = fabric_delivered(run->fabric),
		.wall_s = wall_seconds() - run->started_s,
		.estimable = run->options.cut.scale == 0 &&
			     setup_check_estimate(&run->setup, &run->options, &unused),
	};

	if (run->expected_frames == 0)
		run->expected_frames = progress_frames(&run->setup);
	progress.share = progress_share(&run->setup, run->expected_frames, progress.delivered);
	run->options.progress(run->options.context, &progress);
}

static enum outcome judge(const struct counters *counters, enum stop_reason stop)
{
	bool traffic_left = false;

	for (uint32_t i = 0; i < counters->n_jobs; i++)
		traffic_left |= counters->jobs[i].end == WIDE_NEVER;
	if (stop == STOP_SIGNAL)
		return OUTCOME_INTERRUPTED;
	if (counters->deadlock.count)
		return OUTCOME_DEADLOCK;
	return traffic_left ? OUTCOME_INCOMPLETE : OUTCOME_COMPLETE;
}

/* The fabric takes a job to end with its last message, and some jobs work on after that. With
 * `whole_run`, the counters start at time 0 and the run lasts until the last job's end. */
static void count_job_ends(const struct setup *setup, struct counters *counters, bool whole_run)
{
	for (uint32_t i = 0; i < counters->n_jobs; i++) {
		const struct job *job = setup->jobs.items[i];
		wide_ps *counted = &counters->jobs[i].end;
		ps_t end = job->ops->end ? job->ops->end(job) : 0;

		if (end == PS_NEVER)
			*counted = WIDE_NEVER;
		else if (end > *counted && (whole_run || *counted || !job->n_flows))
			*counted = end;
		if (whole_run && end != PS_NEVER && end > counters->elapsed)
			counters->elapsed = end;
	}
}

/* Clears the counters. */
static struct report *make_report(const struct run *run, struct counters *counters,
				  const struct live_flows *flows, enum stop_reason stop,
				  double wall_s, struct error *error)
{
	const struct setup *setup = &run->setup;
	struct report *report = report_build(
		&(struct report_source){
			.topo = setup->topo,
			.routes = setup->routes,
			.routers = setup->routers,
			.bisection = &setup->bisection,
			.jobs = setup->jobs.items,
			.counters = counters,
			.live_flows = flows,
			.arguments = run->options.arguments,
			.inputs = &setup->inputs,
			.faults = &setup->faults,
			.scheme = setup->scheme ? scheme_text(setup->scheme) : NULL,
			.schemes_mixed = run->schemes_mixed,
			.stopped_early = stop == STOP_LIMIT || stop == STOP_SIGNAL,
			.seed = run->options.seed,
			.payload = setup->payload,
			.outcome = judge(counters, stop),
			.workers = setup->workers,
			.wall_s = wall_s,
		},
		error);

	counters_clear(counters);
	return report;
}

static bool run_clock(struct run *run, struct virtual_clock *clock, struct error *error)
{
	if (!run->options.timelines)
		return virtual_clock_run(clock, run->engine, error);
	return sampling_run(&run->samples, run->setup.topo, run->fabric, clock, run->engine, error);
}

struct report *run_execute_exactly(struct run *run, FILE *capture, struct error *error)
{
	struct virtual_clock clock = {
		.limit = run->options.until == WIDE_NEVER ? WIDE_NEVER : run->options.until + 1,
		.tick = run->options.progress ? tell_progress : NULL,
		.context = run,
	};
	struct counters counters;
	bool started = run_start(run, capture, error);

	interrupt_defer();

	bool counted = started && run_clock(run, &clock, error) &&
		       fabric_count(run->fabric, clock.reached, &counters, error);
	double wall_s = wall_seconds() - run->started_s;

	/* First, so that the report can have the fabric's memory. */
	stop(run);
	if (!counted)
		return NULL;
	count_job_ends(&run->setup, &counters, true);

	/* The fabric took its detours with it, and flows' paths are found by asking the routers. */
	struct initial_faults initial = {0};
	struct report *report = NULL;

	if (initial_faults_apply(&initial, run->setup.routers, &run->setup.faults, error))
		report = make_report(run, &counters, NULL, clock.stop, wall_s, error);
	else
		counters_clear(&counters);
	routers_set_routes(run->setup.routers, run->setup.routes);
	initial_faults_clear(&initial);
	return report;
}

bool run_write_perfetto(const struct run *run, FILE *stream, struct error *error)
{
	const struct setup *setup = &run->setup;

	return perfetto_write(&(struct perfetto_source){setup->topo, setup->jobs.items,
							setup->jobs.count, &run->samples},
			      stream, error);
}

struct report *run_report(struct run *run, const struct live_flows *flows, wide_ps now,
			  struct error *error)
{
	struct counters counters;

	engine_settle(run->engine);
	if (!fabric_count(run->fabric, now, &counters, error))
		return NULL;
	count_job_ends(&run->setup, &counters, false);
	return make_report(run, &counters, flows, STOP_LIMIT, wall_seconds() - run->started_s,
			   error);
}

struct reading *run_read(struct run *run, const struct live_flows *flows, wide_ps now,
			 struct error *error)
{
	engine_settle(run->engine);
	return reading_take(&run->setup, run->fabric, flows, now, error);
}

bool run_reset(struct run *run, wide_ps now, struct error *error)
{
	engine_settle(run->engine);
	run->started_s = wall_seconds();
	if (!fabric_reset(run->fabric, now, error))
		return false;
	run->delivered_at_reset = fabric_delivered(run->fabric);
	run->schemes_mixed = false;
	return true;
}

const fault_list *run_faults(const struct run *run)
{
	return &run->setup.faults;
}

bool run_may_split(const struct run *run)
{
	return routers_may_split(run->setup.routers, true) || run->setup.faults.count;
}

bool run_set_scheme(struct run *run, const char *text, wide_ps now, struct error *error)
{
	struct scheme *scheme = scheme_create(text, error);
	bool set = scheme &&
		   setup_check_scheme(&run->setup, scheme_recycles_entropy(scheme), error) &&
		   routers_set_scheme(run->setup.routers, scheme, error);

	scheme_destroy(set ? run->setup.scheme : scheme);
	if (!set)
		return false;
	run->setup.scheme = scheme;
	run->schemes_mixed |= fabric_delivered(run->fabric) != run->delivered_at_reset;
	fabric_scheme_changed(run->fabric, now);
	return pin_flows(run, error);
}

bool run_fail(struct run *run, const struct spec *spec, wide_ps now, struct error *error)
{
	if (!faults_add(&run->setup.faults, spec, run->setup.topo, run->options.seed, now, error))
		return false;
	fabric_faults_changed(run->fabric, now);
	return true;
}

bool run_restore(struct run *run, const struct spec *spec, wide_ps now, struct error *error)
{
	if (!faults_end(&run->setup.faults, spec, run->setup.topo, run->options.seed, now, error))
		return false;
	fabric_faults_changed(run->fabric, now);
	return true;
}
