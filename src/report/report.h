/* A report is a value. Text, CSV and the page are drawn from it, so each figure is computed once.
 *
 * A time that there is none of is WIDE_NEVER, and such a real number is NAN. Both are null in JSON.
 * fields.c gives each member its name there. */
#pragma once

#include "base/array.h"
#include "base/histogram.h"
#include "fabric/core/counts.h"

#define REPORT_VERSION 1

/* A count that there is none of, and null in JSON. */
#define REPORT_NO_COUNT UINT64_MAX

enum outcome {
	OUTCOME_COMPLETE,
	OUTCOME_INCOMPLETE,
	OUTCOME_DEADLOCK,
	OUTCOME_INTERRUPTED,
};

/* Lists within a row, from report_allocate(). With NULL items there is none, and JSON has null. */
struct report_indexes {
	const uint32_t *items;
	size_t count;
};

struct report_reals {
	const double *items;
	size_t count;
};

struct report_texts {
	const char *const *items; /* A NULL follows the last. */
	size_t count;
};

/* A file that the run read. */
struct report_input {
	const char *path;
	/* REPORT_NO_COUNT and NULL for a pipe, which cannot be read a second time. */
	uint64_t bytes;
	const char *sha256;
};

struct report_fault {
	const char *text;	     /* As it was given to --fail. */
	const char *effect;	     /* "down", "slow", "lossy" or "storm". */
	struct report_indexes links; /* Both directions of each. */
	wide_ps at, until;
	wide_ps down, up; /* A flap's two phases. */
	wide_ps detect, converge;
	double rate_gbps, loss; /* Of a slow link, and of a lossy one. */
};

/* How the runs were shortened from which a report was estimated. */
struct report_estimate {
	struct report_reals scales; /* Of each run's sizes and durations. */
	uint64_t repeats; /* The iterations or steps that stood for all, or REPORT_NO_COUNT. */
};

struct report_fabric {
	const char *name;
	uint64_t hosts, switches, links;
};

struct report_packets {
	uint64_t sent, delivered, dropped, in_flight, reordered, hops;
};

struct report_tally {
	const char *name;
	uint64_t count;
};

struct report_times {
	wide_ps min, mean, p50, p99, p999, max;
};

/* The flows of more than half of `max_bytes`, up to it. `count` of them ended. */
struct report_slowdown {
	uint64_t max_bytes, count, unfinished;
	double p50, p95, p99;
};

/* The communication that compute did not hide in one step, by kind of parallelism. */
struct report_exposed {
	wide_ps tp, cp, ep, pp, dp, other;
};

/* One kind of it. The count and the bytes are one step's, at the rank that has the most. */
struct report_communication {
	const char *parallelism, *operation;
	uint64_t count, bytes;
	wide_ps exposed;
};

/* A pipeline stage's work on one micro-batch, in the first step. */
struct report_pass {
	const char *direction;
	uint64_t stage, micro_batch;
	wide_ps start, end;
};

/* A training job's or a trace's operations. The counts are of one step, on all ranks. */
struct report_graph {
	uint64_t ranks, operations, waits, messages, message_bytes;
	wide_ps work;
	uint64_t busiest_rank;
	struct report_reals steps_ns;
	ARRAY(struct report_communication) communication;
	ARRAY(struct report_pass) passes;
};

/* How a collective was carried out. */
struct report_method {
	const char *library, *algo;
	const char *proto; /* NULL on the wire alone. */
	uint64_t channels;
};

struct report_job {
	const char *traffic;
	wide_ps time;
	double algbw_gbytes_s, busbw_gbytes_s;
	struct report_times *access; /* NULL unless it made memory accesses. From malloc(). */
	double gbytes_s;	     /* Of their data, or of all its flows. NAN for a collective. */
	struct report_times *latency, *flow_time; /* NULL if it is the only job. From malloc(). */
	struct report_method *method; /* NULL unless it is a collective. From malloc(). */
	/* Without coherence these have no value. */
	double hit_rate;
	uint64_t snoops, back_invalidations, write_backs, bias_flips;
	/* The rest are of a job that runs a graph. Its times are a step's, on average. */
	wide_ps step, compute, bubble;
	double flops_share;
	struct report_exposed *exposed; /* These two are from malloc(), or NULL. */
	struct report_graph *graph;
};

struct report_stage {
	uint64_t from_tier, to_tier, links, links_used;
	uint64_t links_working; /* Those that the means are over. It is not saved. */
	double max_over_mean, utilization, peak_utilization;
};

struct report_class {
	const char *name;
	uint64_t hops;
	wide_ps latency;
};

struct report_bisection {
	double capacity_gbps, carried_gbps, utilization;
};

struct report_node {
	const char *name;
	uint64_t tier;
};

struct report_link {
	const char *from, *to, *link_class;
	uint64_t index, packets, bytes, flows, peak_queue_bytes;
	LINK_COUNT_MEMBERS;
	wide_ps stalled, starved;
	double utilization;
};

/* A switch's shared buffer. */
struct report_buffer {
	const char *name;
	uint64_t memory_bytes, pool_bytes, peak_pool_bytes, peak_headroom_bytes, refused;
};

struct report_flow {
	const char *src, *dst;
	/* A flow from outside has one of these pairs. Any other has the addresses of its hosts. */
	const char *src_ip, *dst_ip, *src_mac, *dst_mac;
	uint64_t job, sport, bytes;
	uint64_t dport, proto; /* REPORT_NO_COUNT if its frames have none. */
	wide_ps start, end, ideal;
	double slowdown;
	struct report_indexes path; /* Of links. None unless the flow is known to have one path. */
};

/* A flow that came through a port. */
struct report_live_flow {
	const char *src, *dst;	     /* `dst` is NULL if no node has its address. */
	const char *src_ip, *dst_ip; /* NULL unless it is IP. `proto` is then REPORT_NO_COUNT. */
	uint64_t proto, sport, dport, packets, bytes, dropped;
	wide_ps start, end;
	double gbps;
	struct report_indexes path; /* Of links: its last frame's, if that is known. */
};

/* The pause frames of a port with pause=on. */
struct report_port_pauses {
	uint64_t port;
	const char *device;
	uint64_t sent, received;
};

/* An address from outside, and the host that it was guessed to be on. */
struct report_endpoint {
	uint64_t job;
	const char *address, *host;
};

/* The interval that ends at `time`. */
struct report_sample {
	wide_ps time;
	double delivered_gbps;
	uint64_t queued_bytes;
	struct report_reals stage_utilization; /* In the order of the stages. */
};

struct report_moves {
	uint64_t all, needless; /* Or REPORT_NO_COUNT. */
};

struct report_transport {
	TRANSPORT_COUNTS(COUNT_MEMBER)
};

/* Each rate is the mean since the time before, so the first is 0. */
struct report_flow_history {
	uint64_t flow; /* Its row. */
	struct report_reals times_ns, gbps, window_bytes;
};

struct report_finding {
	const char *kind, *text;
	/* Options, keys of the fabric, or a whole command from "weft" on; or NULL. */
	const char *remedy;
	struct report_texts arguments; /* The report's own, with the remedy applied. */
	struct report_indexes links;   /* Those that it speaks of. */
};

struct report_capture {
	uint64_t frames, delivered, oversize, segmented, backwards, held, guessed_endpoints;
};

/* How long after their time frames left a live fabric. */
struct report_lateness {
	wide_ps p50, p99, max;
};

/* The only part that differs between runs of one input. */
struct report_run {
	uint64_t workers, peak_rss_bytes;
	double wall_s, hops_per_s;
	struct report_lateness *late; /* NULL unless it was live. From malloc(). */
};

struct report {
	uint64_t version;
	const char *weft;
	/* The command line from the command's name on, without the options that change no result.
	 * Operands come first, and each option and each value is a word of its own. */
	struct report_texts arguments;
	ARRAY(struct report_input) inputs;
	ARRAY(struct report_fault) faults;
	const char *scheme;
	uint64_t seed;
	enum outcome outcome;
	struct report_estimate *estimate; /* NULL if it is exact. From malloc(). */
	struct report_fabric fabric;
	wide_ps reset; /* When a live fabric's counters last began afresh, or 0. */
	wide_ps start, elapsed;
	struct report_packets packets;
	ARRAY(struct report_tally) drops;
	struct report_times latency, host_wait, flow_time;
	ARRAY(struct report_slowdown) slowdown;
	ARRAY(struct report_job) jobs;
	ARRAY(struct report_stage) stages;
	ARRAY(struct report_class) link_classes;
	struct report_bisection bisection;
	ARRAY(struct report_node) nodes;
	ARRAY(struct report_link) links;
	ARRAY(struct report_buffer) buffers;
	ARRAY(struct report_flow) flows;
	uint64_t flows_omitted, flows_unfinished;
	struct report_moves flows_moved;
	ARRAY(struct report_live_flow) live_flows; /* The heaviest first. */
	ARRAY(struct report_port_pauses) port_pauses;
	ARRAY(struct report_sample) timeline;
	ARRAY(struct report_flow_history) flow_histories; /* The slowest first. */
	struct report_transport *transport;		  /* NULL unless there was one. */
	struct report_capture *capture;			  /* NULL unless a capture was replayed. */
	ARRAY(struct report_endpoint) endpoints;
	ARRAY(struct report_finding) findings;
	struct report_run run;
	ARRAY(char *) blocks; /* What its members point into. */
	size_t block_room;    /* Unused, at the start of the last block. */
};

/* One of several that are shown side by side. */
struct named_report {
	const char *name;
	const struct report *report;
};

/* An empty one, or NULL if memory runs out. */
struct report *report_create(void);
void report_destroy(struct report *report);

/* Memory, or a copy of `text`, that lasts as long as the report. NULL if memory runs out. */
void *report_allocate(struct report *report, size_t size);
const char *report_keep(struct report *report, const char *text);

/* Copies `count` texts and the list of them. Returns false if memory runs out. */
bool report_keep_texts(struct report *report, const char *const *texts, size_t count,
		       struct report_texts *kept);

/* Each is WIDE_NEVER if `all` is empty. */
struct report_times report_times_of(const struct distribution *all);

/* "complete" and so on. */
const char *outcome_name(enum outcome outcome);

/* "h0 → h1", or "tcp 10.0.0.1:40000 → 10.0.0.2:80" for a flow with addresses of its own. */
struct flow_name {
	char text[320];
};

struct flow_name flow_name(const struct report_flow *flow);

/* "hosts → tier 1" and so on. */
struct stage_name {
	char text[64];
};

struct stage_name stage_name(uint64_t from_tier, uint64_t to_tier);
