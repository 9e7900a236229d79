#include "run/live.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/interrupt.h"
#include "base/units.h"
#include "engine/wall_clock.h"
#include "ethdev/ports.h"
#include "report/live_flows.h"
#include "run/live_waiter.h"
#include "run/reading.h"

/* In the machine's time: how far the fabric may fall behind, and how late one frame in a hundred
 * may leave, before the user is warned. */
#define WARNED_LAG (250 * PS_PER_MS)
#define WARNED_LATENESS (2 * PS_PER_MS)

/* A reading lists the flows that have had a frame within so much of the machine's time. */
#define LATELY (3 * PS_PER_S)

#define REMEDY "send less, or raise --slowdown"

struct live {
	struct live_options options;
	struct run *run;
	struct ports *ports; /* The run's. */
	struct engine *engine;
	struct wall_clock clock;
	struct waiter waiter;
	wide_ps limit, reset_at, scheme_set_at;
	bool stopped, warned;
};

static struct job *make_ports(void *context, const struct job_setting *setting, struct error *error)
{
	struct live *live = context;
	const struct live_options *options = &live->options;

	live->ports = ports_create(&(struct ports_config){options->ports, options->n_ports,
							  options->slowdown, options->own_port},
				   setting, error);
	return live->ports ? ports_job(live->ports) : NULL;
}

struct live *live_create(const struct live_options *options, struct error *error)
{
	if (!(options->slowdown >= 1 && options->slowdown <= WALL_MAX_SLOWDOWN)) {
		error_set(error, ERROR_INPUT, "--slowdown: %g is out of range; give 1 to %s",
			  options->slowdown, format_count(WALL_MAX_SLOWDOWN).text);
		return NULL;
	}

	struct live *live = calloc(1, sizeof(*live));
	struct run_options run = options->run;

	if (!live) {
		(void)error_no_memory(error);
		return NULL;
	}
	live->options = *options;
	live->limit = run.until == WIDE_NEVER ? WIDE_NEVER : run.until + 1;
	wall_clock_start(&live->clock, options->slowdown);
	run.workers = MAX(run.workers, 1);
	run.progress = NULL;
	run.last_job = make_ports;
	run.context = live;
	live->run = run_create(&run, error);
	if (live->run)
		return live;
	free(live);
	return NULL;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	run_destroy(live->run);
	waiter_clear(&live->waiter);
	free(live);
}

const struct topo *live_topo(const struct live *live)
{
	return run_topo(live->run);
}

const char *const *live_files(const struct live *live)
{
	return run_files(live->run);
}

struct eal_options live_eal(const struct live *live)
{
	struct ports_needs needs = ports_needs(live->ports);

	return (struct eal_options){.lcores = run_workers(live->run) + needs.lcores,
				    .devices = needs.options,
				    .device_bytes = needs.bytes};
}

static void note_paths(struct live *live)
{
	ports_set_steady(live->ports, !run_may_split(live->run));
}

bool live_open(struct live *live, FILE *capture, struct error *error)
{
	if (!ports_open(live->ports, run_faults(live->run), run_workers(live->run), error))
		return false;
	for (size_t i = 0; i < live->options.n_ports; i++)
		if (!waiter_add_device(&live->waiter, ports_descriptor(live->ports, i)))
			return error_no_memory(error);
	note_paths(live);
	if (live->options.run.mirror)
		run_set_mirror(live->run, capture);
	live->engine = run_start(live->run, live->options.run.mirror ? NULL : capture, error);
	return live->engine;
}

const char *live_interface(const struct live *live, size_t port)
{
	return ports_interface(live->ports, port);
}

void live_set_mac(struct live *live, uint32_t host, const uint8_t mac[6])
{
	ports_set_mac(live->ports, host, mac);
}

bool live_watch(struct live *live, struct live_watch watch, struct error *error)
{
	return waiter_watch(&live->waiter, watch) || error_no_memory(error);
}

void live_unwatch(struct live *live, int fd)
{
	waiter_unwatch(&live->waiter, fd);
}

static void warn_of_lag(struct live *live, wide_ps lag)
{
	if (live->warned || wall_clock_span(&live->clock, lag) < WARNED_LAG)
		return;
	live->warned = true;
	warnings_add(live->options.run.warnings,
		     "this machine cannot keep up: the fabric is %s behind the clock; " REMEDY,
		     format_time(wall_clock_span(&live->clock, lag)).text);
}

static void warn_of_lateness(struct live *live)
{
	ps_t p99 = wall_clock_span(&live->clock, ports_lateness(live->ports).p99);

	if (p99 > WARNED_LATENESS)
		warnings_add(live->options.run.warnings,
			     "this machine could not keep up: one frame in a hundred left %s late "
			     "or more; " REMEDY,
			     format_time(p99).text);
	else if (ports_missed(live->ports))
		warnings_add(
			live->options.run.warnings,
			"this machine could not keep up: the devices missed %s frames; send less",
			format_count(ports_missed(live->ports)).text);
}

/* The clock is read after the ports, so that no frame enters before it came. Watches are served
 * once the fabric has been run, so that they act at the present and not at the start of a sleep. */
static bool take_turn(struct live *live, struct error *error)
{
	bool came = ports_read(live->ports);
	uint64_t now_ns = wall_ns();
	wide_ps now = wall_clock_at(&live->clock, now_ns);
	wide_ps limit = MIN(now + 1, live->limit);

	if (came)
		ports_stamp(live->ports, MAX(now, live->clock.reached));
	if (!wall_clock_advance(&live->clock, live->engine, limit, error))
		return false;
	if (live->clock.reached < limit)
		warn_of_lag(live, now - live->clock.reached);
	ports_regulate(live->ports, engine_fabric(live->engine), live->clock.reached);
	now_ns = wall_ns();
	ports_write(live->ports, live->clock.reached, wall_clock_at(&live->clock, now_ns));
	if (came)
		live->waiter.active_ns = now_ns;
	if (waiter_serve(&live->waiter, now_ns))
		return true;

	wide_ps event = engine_next(live->engine), held = ports_due(live->ports);

	waiter_wait(&live->waiter, now_ns,
		    wall_clock_slack_ns(&live->clock, now_ns, MIN(MIN(event, held), live->limit)));
	return true;
}

bool live_run(struct live *live, struct error *error)
{
	wall_clock_start(&live->clock, live->options.slowdown);
	while (!live->stopped && !interrupt_signal() && live->clock.reached < live->limit)
		if (!take_turn(live, error))
			return false;
	ports_settle(live->ports, WIDE_NEVER);
	warn_of_lateness(live);
	return true;
}

void live_stop(struct live *live)
{
	live->stopped = true;
}

static struct live_flows list_flows(struct live *live, wide_ps since)
{
	struct live_flows flows = {.now = live->clock.reached,
				   .scheme_set_at = live->scheme_set_at};

	flows.count = ports_heaviest(live->ports, since, flows.items, ARRAY_LENGTH(flows.items));
	return flows;
}

/* These return false if memory runs out. */
static bool add_lateness(const struct live *live, struct report *report)
{
	struct distribution late = ports_lateness(live->ports);

	report->run.late = malloc(sizeof(*report->run.late));
	if (!report->run.late)
		return false;
	*report->run.late = (struct report_lateness){WIDE_NEVER, WIDE_NEVER, WIDE_NEVER};
	if (late.count)
		*report->run.late = (struct report_lateness){
			.p50 = wall_clock_span(&live->clock, late.p50),
			.p99 = wall_clock_span(&live->clock, late.p99),
			.max = wall_clock_span(&live->clock, late.max),
		};
	return true;
}

static bool add_port_pauses(const struct live *live, struct report *report)
{
	for (size_t i = 0; i < live->options.n_ports; i++) {
		struct port_pauses pauses = ports_pauses(live->ports, i);

		if (!pauses.device)
			continue;

		struct report_port_pauses row = {i, report_keep(report, pauses.device), pauses.sent,
						 pauses.received};

		if (!row.device || !array_push(&report->port_pauses, row))
			return false;
	}
	return true;
}

struct report *live_report(struct live *live, struct error *error)
{
	ports_settle(live->ports, live->clock.reached);

	struct live_flows flows = list_flows(live, 0);
	struct report *report = run_report(live->run, &flows, live->clock.reached, error);

	if (!report)
		return NULL;
	report->reset = live->reset_at;
	if (add_lateness(live, report) && add_port_pauses(live, report))
		return report;
	report_destroy(report);
	(void)error_no_memory(error);
	return NULL;
}

struct reading *live_read(struct live *live, struct error *error)
{
	ports_settle(live->ports, live->clock.reached);

	wide_ps now = live->clock.reached, lately = (ps_t)(LATELY / live->options.slowdown);
	struct live_flows flows = list_flows(live, now - MIN(now, lately));
	struct reading *reading = run_read(live->run, &flows, now, error);
	struct distribution late = ports_lateness(live->ports);

	if (!reading)
		return NULL;
	reading->since = live->reset_at;
	reading->changed_at = MAX(reading->changed_at, live->scheme_set_at);
	reading->late = (struct distribution){
		.count = late.count,
		.mean = wall_clock_span(&live->clock, late.mean),
		.p50 = wall_clock_span(&live->clock, late.p50),
		.p99 = wall_clock_span(&live->clock, late.p99),
		.max = wall_clock_span(&live->clock, late.max),
	};
	return reading;
}

bool live_reset(struct live *live, struct error *error)
{
	live->reset_at = live->clock.reached;
	ports_reset(live->ports);
	note_paths(live);
	return run_reset(live->run, live->clock.reached, error);
}

bool live_set_scheme(struct live *live, const char *text, struct error *error)
{
	bool set = run_set_scheme(live->run, text, live->clock.reached, error);

	if (set)
		live->scheme_set_at = live->clock.reached;
	note_paths(live);
	return set;
}

bool live_fail(struct live *live, const char *text, struct error *error)
{
	struct spec spec;
	bool done = spec_parse(&spec, text, error) &&
		    run_fail(live->run, &spec, live->clock.reached, error);

	spec_clear(&spec);
	note_paths(live);
	return done;
}

bool live_restore(struct live *live, const char *text, struct error *error)
{
	struct spec spec = {0};
	bool done = (!text || spec_parse(&spec, text, error)) &&
		    run_restore(live->run, text ? &spec : NULL, live->clock.reached, error);

	spec_clear(&spec);
	note_paths(live);
	return done;
}
