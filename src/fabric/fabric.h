/*
 * The model: links, switches and hosts, with their jobs. It takes time as an argument and knows no
 * thread or clock.
 *
 * A shard is a set of nodes, and may be run by one thread while other threads run the others. Time
 * passes in windows. Each starts at fabric_next(), and takes:
 *
 *	fabric_begin() and fabric_release(), on one thread;
 *	rounds from fabric_round(), until nothing is left before its end:
 *		shard_run() on every shard, in any order or at once;
 *		shard_accept() for all that is in the outboxes, before its shard runs again;
 *	fabric_collect(), on one thread.
 *
 * Results do not depend on where windows fall, nor on which node is in which shard.
 */
#pragma once

#include "fabric/core/agenda.h"
#include "fabric/core/counters.h"
#include "fabric/transport/settings.h"
#include "route/router.h"
#include "topo/fault.h"

/* A capture of what crosses one link, either way. */
struct mirror_config {
	struct capture_writer *capture; /* Or NULL. */
	uint32_t link;
};

/* What these point to must outlive the fabric, but for `shard_of`. */
struct fabric_config {
	const struct topo *topo;
	const struct routes *routes; /* Of the intact fabric. */
	struct routers *routers;     /* For this fabric alone. */
	const fault_list *faults;
	const struct transport *transport;
	const struct transport *job_transports; /* By job, in place of `transport`; or NULL. */
	struct job *const *jobs;
	uint32_t n_jobs;
	uint64_t seed;
	uint32_t payload;
	uint32_t first_far_host;	/* Where the bisection lies. */
	struct capture_writer *capture; /* For every delivered frame, or NULL. */
	struct mirror_config mirror;
	ps_t interval; /* Of the timeline; 0 picks. */
	uint32_t n_shards;
	const uint16_t *shard_of; /* By node. NULL with one shard. */
};

struct fabric;
struct shard;

/* If a job feeds frames, EAL must be running. */
struct fabric *fabric_create(const struct fabric_config *config, struct error *error);
void fabric_destroy(struct fabric *fabric);

uint32_t fabric_n_shards(const struct fabric *fabric);
struct shard *fabric_shard(struct fabric *fabric, uint32_t index);

/* When the next window is to start, given the first event of all shards and rings; WIDE_NEVER if
 * nothing more can happen. */
wide_ps fabric_next(const struct fabric *fabric, ps_t first_event);

/* Whether a window from `start` begins with a check for a deadlock. All postings must have been
 * accepted before that. */
bool fabric_checks_deadlock_at(const struct fabric *fabric, wide_ps start);

/* Brings the faults up to `start`, and checks for a deadlock if it is time to. Returns the latest
 * end of the window, or 0 on an error. */
wide_ps fabric_begin(struct fabric *fabric, wide_ps start, struct error *error);

/* The next round of a window, given each side's first event in all shards and rings. */
struct round fabric_round(const struct fabric *fabric, const ps_t next[SIDES], ps_t end);

/* To be called when nothing more can happen. Frames that are left are then in a deadlock. */
bool fabric_check_final_deadlock(struct fabric *fabric, struct error *error);

bool fabric_deadlocked(const struct fabric *fabric);

/* The list of faults has changed, from `now` on. Only for a fabric that was made with faults or
 * with an endless job. */
void fabric_faults_changed(struct fabric *fabric, wide_ps now);

/* The routers have another scheme, from `now` on. Only for a fabric with an endless job. */
void fabric_scheme_changed(struct fabric *fabric, wide_ps now);

/* The time from which the shards count theirs. */
wide_ps fabric_epoch(const struct fabric *fabric);

/* Makes `epoch` the shards' time 0. No event may be pending, and it must be past PS_INPUT_MAX.
 * Returns false, having done nothing, if frames are stuck in the fabric. */
bool fabric_move_epoch(struct fabric *fabric, wide_ps epoch);

/* Takes what the jobs have ready before the window's end. */
bool fabric_release(struct fabric *fabric, wide_ps end, struct error *error);

/* Hands the frames that left in the last window to their jobs and to the capture. Fails if memory
 * ran out in it. */
bool fabric_collect(struct fabric *fabric, struct error *error);

/* The bytes of a job's fed frames that wait at a host on a channel, at the fullest of its ports. */
uint64_t fabric_host_backlog(const struct fabric *fabric, uint32_t job, uint32_t host, uint32_t vc);

/* Holds or releases a channel of the links to a host at `now`, up to which all has run. A held
 * channel starts no frame. Holds and releases must take turns. */
void fabric_hold_host(struct fabric *fabric, uint32_t host, uint32_t vc, bool held, wide_ps now);

/* Frames delivered so far. */
uint64_t fabric_delivered(const struct fabric *fabric);

/* Starts the counters afresh at `now`, up to which all has run. Frames in flight count as sent
 * then. Flows' rows stay as they are. */
bool fabric_reset(struct fabric *fabric, wide_ps now, struct error *error);

/* The counters as they stand once all before `end` has run and the outboxes have been accepted. */
bool fabric_count(struct fabric *fabric, wide_ps end, struct counters *counters,
		  struct error *error);

/* As fabric_count(), but only for frames, their latency, links and jobs, in a time that does not
 * grow with flows. */
bool fabric_count_frames(struct fabric *fabric, wide_ps end, struct counters *counters,
			 struct error *error);

/* Runs all that happens in a round, and returns how many frames and credits it sent. */
uint64_t shard_run(struct shard *shard, const struct round *round);

/* Whether the shard's memory has run out. The window must then be given up, and fabric_collect()
 * gives the error. */
bool shard_failed(const struct shard *shard);

/* Lowers each of `next` to no later than anything that the shard holds for that side, or has
 * posted. */
void shard_lower_next(const struct shard *shard, ps_t next[SIDES]);

/* The postings that a shard has for the shard `to`. Whoever moves them empties the list. */
posting_list *shard_outbox(struct shard *shard, uint32_t to);

void shard_accept(struct shard *shard, const struct posting *postings, size_t count);
