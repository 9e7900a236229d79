/* A shard's share of the counters. All of it is integers, so shares merge exactly. */
#pragma once

#include "fabric/stats/timeline.h"

struct job_tally {
	uint64_t flows_opened, flows_ended, bytes, frames_originated;
	ps_t last_end;
};

/* A job's two histograms take a few hundred kB. */
#define TALLY_MOST_JOB_TIMES 64

struct job_times {
	struct histogram *latency, *flow_time;
};

/*
 * A port counts a frame as it starts, and the wait for credit before it. The report counts a frame
 * only once it has arrived, and a wait only up to the last arrival. A run can stop only at the end
 * of a window, so a port notes each frame that will not have arrived by then, and a count takes
 * those off again. It also notes each wait that does not end with a frame on the link.
 */
struct in_transit {
	ps_t waited_from, start;
	ps_t left_at, arrival; /* Of its last bit. Both are 0 for a wait with no frame. */
	uint32_t port;
	uint16_t length;
	bool first; /* Of its flow. */
};

struct frame_counts {
	uint64_t sent, delivered, dropped, reordered;
	/* By the sides of the bisection that they came from and went to. */
	uint64_t wire_bytes[2][2];
	uint64_t drops[DROP_REASONS];
};

struct tally {
	struct timeline timeline;
	ps_t last_arrival; /* Of the frames that are not in `in_transit`. */
	ps_t last_event;   /* When a node last handled an event, or dropped a frame. */
	struct frame_counts frames;
	struct histogram *latency, *host_wait, *flow_time;
	struct job_tally *jobs;
	/* Where there are several jobs, the first have distributions of their own. */
	struct job_times *job_times;
	uint32_t n_job_times;
	ARRAY(struct in_transit) in_transit;
	size_t prune_at;
	bool failed; /* Memory has run out. */
};

/* The tally starts zeroed, and is to be cleared even if memory runs out. */
bool tally_init(struct tally *tally, uint32_t n_jobs, uint32_t n_stages, ps_t interval);
void tally_clear(struct tally *tally);

/* Forgets the frames in transit that have arrived before `now`, and the waits that they outlast. */
void tally_prune(struct tally *tally, ps_t now);

/* No frame that starts from here on can arrive before `now`. */
static inline void tally_note_transit(struct tally *tally, struct in_transit transit, ps_t now)
{
	if (tally->in_transit.count >= tally->prune_at)
		tally_prune(tally, now);
	if (!array_push(&tally->in_transit, transit))
		tally->failed = true;
}

static inline void tally_add_latency(struct tally *tally, uint32_t job, ps_t time)
{
	histogram_add(tally->latency, time);
	if (__builtin_expect(job < tally->n_job_times, 0))
		histogram_add(tally->job_times[job].latency, time);
}

static inline void tally_add_flow_time(struct tally *tally, uint32_t job, ps_t time)
{
	histogram_add(tally->flow_time, time);
	if (job < tally->n_job_times)
		histogram_add(tally->job_times[job].flow_time, time);
}

/* How many more frames it has seen enter the fabric than leave it, modulo 2^64. */
static inline uint64_t tally_in_flight(const struct tally *tally)
{
	return tally->frames.sent - tally->frames.delivered - tally->frames.dropped;
}

/* Starts afresh at `now`. The jobs' flows and the frames in transit stay. */
void tally_reset(struct tally *tally, ps_t now);

/* Adds the tally's counts of frames to `counters`. */
void tally_add_frames(const struct tally *tally, struct counters *counters);
