/* One run, put together from its specs. Several can exist at once, each on lcores of its own. */
#pragma once

#include <stdio.h>

#include "base/spec.h"
#include "base/time.h"
#include "capture/writer.h"
#include "report/report.h"
#include "topo/fault.h"
#include "traffic/job.h"

#define RUN_DEFAULT_PAYLOAD 4096

struct engine;
struct live_flows;
struct reading;
struct topo;

struct run_progress {
	wide_ps now;
	uint64_t delivered;
	double share; /* Of the traffic that is done, or negative if that cannot be told. */
	double wall_s;
	bool estimable; /* It is exact, and an estimate could be made instead. */
};

/* What it points to must outlive the run. */
struct run_options {
	/* The command line that these options were read from, as a report holds it. It ends with
	 * NULL. It is NULL for a run that no command line gives, such as one case of a sweep. */
	const char *const *arguments;
	bool checksums; /* The report may be saved, and so is to list the input files. */
	const struct spec *fabric;
	const struct spec *traffic;
	size_t n_traffic;
	const char *scheme; /* NULL leaves each switch its own. */
	const struct spec *faults;
	size_t n_faults;
	const char *transport;	     /* NULL for none. */
	bool without_job_transports; /* The key `transport` of a job is passed over. */
	uint64_t seed;
	uint64_t payload; /* 0 for the default. */
	unsigned workers; /* 0 picks. More than the fabric can use are not started. */
	wide_ps until;	  /* WIDE_NEVER for none. */
	bool captures;	  /* run_execute() will be given a stream. */
	enum capture_naming capture_naming; /* Of that stream, or of the mirror's. */
	const char
		*mirror; /* A link whose frames are to be captured, as A-B or A-B:INDEX; or NULL. */
	ps_t interval;	 /* Of the timeline. 0 picks. */
	bool timelines;	 /* run_write_perfetto() will be called. */
	bool estimate;	 /* run_execute() makes shortened runs, which read the input afresh. */
	struct job_cut cut; /* How one of those is shortened. */
	const struct warnings *warnings;
	/* Called some ten times a second. May be NULL. */
	void (*progress)(void *context, const struct run_progress *progress);
	/* Makes one more job, which the run then owns. Its text is to be from malloc(). May be
	 * NULL. */
	struct job *(*last_job)(void *context, const struct job_setting *setting,
				struct error *error);
	void *context;
};

struct run;

/* Reads and checks the input. Needs no EAL. */
struct run *run_create(const struct run_options *options, struct error *error);
void run_destroy(struct run *run); /* Before eal_stop(). */

const struct topo *run_topo(const struct run *run);

const struct job *run_job(const struct run *run, size_t number);

/* The list stays where it is, as faults are added and ended. */
const fault_list *run_faults(const struct run *run);

/* How many lcores it needs, the caller's among them. */
unsigned run_workers(const struct run *run);

/* Whether it takes a second lcore, or mbufs for fed frames. */
bool run_needs_eal(const struct run *run);

/* The files that it reads, ending with NULL. */
const char *const *run_files(const struct run *run);

/* Where the frames of `mirror` go. To be called before it starts. */
void run_set_mirror(struct run *run, FILE *stream);

/* Runs to the end, to `until` or to the signal flag, once, and returns the report. EAL must be
 * running if it needs it. Delivered frames are written to `capture`, unless it is NULL. */
struct report *run_execute(struct run *run, FILE *capture, struct error *error);

/* After run_execute(), for a run with `timelines`. */
bool run_write_perfetto(const struct run *run, FILE *stream, struct error *error);

/* In place of run_execute(), for a caller with a clock of its own: it drives the engine, which the
 * run owns. The calls that follow are made between windows, with `now` the time up to which all
 * has run. */
struct engine *run_start(struct run *run, FILE *capture, struct error *error);

/* Its outcome is complete, or incomplete if traffic is left. */
struct report *run_report(struct run *run, const struct live_flows *flows, wide_ps now,
			  struct error *error);

struct reading *run_read(struct run *run, const struct live_flows *flows, wide_ps now,
			 struct error *error);

/* Starts the counters afresh. */
bool run_reset(struct run *run, wide_ps now, struct error *error);

/* Whether fed frames of one flow may take different paths, by the scheme or by faults. */
bool run_may_split(const struct run *run);

bool run_set_scheme(struct run *run, const char *text, wide_ps now, struct error *error);

/* Adds a fault, whose times count from `now`. */
bool run_fail(struct run *run, const struct spec *spec, wide_ps now, struct error *error);

/* Ends the faults on the links that `spec` names, or all of them if it is NULL. */
bool run_restore(struct run *run, const struct spec *spec, wide_ps now, struct error *error);
