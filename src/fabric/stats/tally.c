#include "fabric/stats/tally.h"

#include <sys/param.h>

#define LEAST_PRUNED 64

static bool create_job_times(struct tally *tally, uint32_t n_jobs)
{
	uint32_t count = n_jobs < 2 ? 0 : MIN(n_jobs, TALLY_MOST_JOB_TIMES);
	bool made = (tally->job_times = calloc(count + 1, sizeof(*tally->job_times)));

	for (; made && tally->n_job_times < count; tally->n_job_times++) {
		struct job_times *times = &tally->job_times[tally->n_job_times];

		*times = (struct job_times){histogram_create(), histogram_create()};
		made = times->latency && times->flow_time;
	}
	return made;
}

bool tally_init(struct tally *tally, uint32_t n_jobs, uint32_t n_stages, ps_t interval)
{
	tally->latency = histogram_create();
	tally->host_wait = histogram_create();
	tally->flow_time = histogram_create();
	tally->jobs = memory_aligned(n_jobs, sizeof(*tally->jobs));
	return tally->latency && tally->host_wait && tally->flow_time && tally->jobs &&
	       create_job_times(tally, n_jobs) &&
	       timeline_init(&tally->timeline, n_stages, interval);
}

void tally_clear(struct tally *tally)
{
	timeline_clear(&tally->timeline);
	histogram_destroy(tally->latency);
	histogram_destroy(tally->host_wait);
	histogram_destroy(tally->flow_time);
	for (uint32_t i = 0; i < tally->n_job_times; i++) {
		histogram_destroy(tally->job_times[i].latency);
		histogram_destroy(tally->job_times[i].flow_time);
	}
	free(tally->job_times);
	free(tally->jobs);
	free(tally->in_transit.items);
}

void tally_prune(struct tally *tally, ps_t now)
{
	struct in_transit *items = tally->in_transit.items;
	size_t kept = 0;

	for (size_t i = 0; i < tally->in_transit.count; i++) {
		if (items[i].arrival < now)
			tally->last_arrival = ps_max(tally->last_arrival, items[i].arrival);
		if (items[i].arrival >= now || items[i].start > tally->last_arrival)
			items[kept++] = items[i];
	}
	tally->in_transit.count = kept;
	tally->prune_at = 2 * kept + LEAST_PRUNED;
}

void tally_reset(struct tally *tally, ps_t now)
{
	timeline_restart(&tally->timeline, -(__int128)now);
	histogram_clear(tally->latency);
	histogram_clear(tally->host_wait);
	histogram_clear(tally->flow_time);
	for (uint32_t i = 0; i < tally->n_job_times; i++) {
		histogram_clear(tally->job_times[i].latency);
		histogram_clear(tally->job_times[i].flow_time);
	}
	tally->frames = (struct frame_counts){.sent = tally_in_flight(tally)};
	for (size_t i = 0; i < tally->in_transit.count; i++)
		tally->in_transit.items[i].waited_from = tally->in_transit.items[i].start;
}

void tally_add_frames(const struct tally *tally, struct counters *counters)
{
	counters->sent += tally->frames.sent;
	counters->delivered += tally->frames.delivered;
	counters->reordered += tally->frames.reordered;
	for (unsigned side = 0; side < 2; side++)
		counters->crossed_wire_bytes[side] += tally->frames.wire_bytes[side][!side];
	for (unsigned reason = 0; reason < DROP_REASONS; reason++)
		counters->drops[reason] += tally->frames.drops[reason];
}
