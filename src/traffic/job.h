/*
 * A job is what some hosts want to send. It describes and decides; the fabric does the sending.
 * There are two ways in, and a job may use both.
 *
 * Between windows, on one thread, it is a feed: it says when it next has something, and releases
 * whole flows or ready-made frames. That suits traffic which waits for nothing.
 *
 * Within a window it is a state machine per host, called at its start, at a message's end and on a
 * timer. Calls for different hosts come from different workers at once, so a call may change only
 * that host's share of the job's state, and reaches other hosts through job_host.wake().
 *
 * A switch takes part through its local port. It can be an end of a flow, and is then called as a
 * host is; and it can show the job each of its fed frames that passes.
 */
#pragma once

#include "base/histogram.h"
#include "capture/writer.h"
#include "packet/drop.h"
#include "packet/frame_pool.h"
#include "packet/roce.h"
#include "topo/topo.h"
#include "traffic/active_periods.h"

/* How much later an end counts at any host but the one where it happened. */
#define JOB_NOTICE_DELAY PS_PER_US

#define JOB_MAX_JOBS 4096
#define JOB_MAX_WORKERS (UINT8_MAX + 1)
#define JOB_MAX_FLOWS (UINT64_C(1) << 40)

/* A flow as its job means it. */
struct flow_plan {
	uint64_t index; /* Within the job, in the order given. */
	uint64_t bytes; /* Of all its messages. */
	uint64_t messages;
	ps_t start; /* It is not ready before this. */
	uint32_t src, dst;
	/* A flow with a switch at either end crosses only one link: that of this port of `src`. A
	 * switch queues all frames of a message at once, and frees a frame's credit as it takes it.
	 */
	uint32_t port;
	struct stated_tuple stated;
	uint16_t sport;
	uint8_t vc;
	bool warmup; /* It is left out of the distributions. */
};

/* What became of a flow. */
struct flow_record {
	wide_ps start; /* When it was first ready, or else its plan's start. */
	wide_ps end;   /* WIDE_NEVER if it did not end. */
	uint64_t bytes;
	uint64_t frames;
	/* Of a fed flow: its key, which the job owns, and how long after the start its last frame
	 * was ready. */
	const struct flow_key *key;
	double offered_ps;
	/* Of a fed or stepped flow, as far as its data has arrived; or none if they were not kept.
	 */
	const struct active_period *periods;
	uint32_t n_periods;
	uint32_t src, dst;
	struct stated_tuple stated;
	uint16_t job;
	uint16_t sport;
	bool warmup;
	bool fed;     /* `bytes` are then whole frames, not payload. */
	bool stepped; /* It has several messages, so its time includes the waits between them. */
	bool bare;    /* As its job is. */
	bool pauses_omitted; /* It may have paused at times that `periods` do not show. */
};

/* What caches and their homes did. Snoops and write-backs are those that crossed the fabric. */
struct coherence_counters {
	uint64_t accesses; /* That have begun. */
	uint64_t misses, snoops, back_invalidations, write_backs, bias_flips;
	uint64_t filter_victims; /* Lines that a full snoop filter took from their holders. */
	uint64_t filter_entries, filter_entries_needed;
	/* The few lines that keep changing hands, and how often they have in all. */
	uint64_t bouncing_lines, bounces;
	struct {
		uint32_t home, line;
		uint64_t bounces;
	} hottest;
};

/* What only a job of memory accesses can know. */
struct access_counters {
	struct distribution time; /* From a request's making to its answer's arrival. */
	uint64_t bytes;
	bool coherent;
	struct coherence_counters coherence;
};

/* A datagram's first fragment, from which its others' headers follow. */
struct first_fragment {
	struct headers headers;
	uint32_t src, dst;
};

/* What only a job that feeds frames can know. */
struct feed_counters {
	uint64_t frames, delivered, oversize, segmented, backwards, held, guessed_endpoints;
	uint64_t reordered;
	uint64_t flows;
	uint64_t refused[DROP_REASONS]; /* Frames that it dropped instead of feeding them. */
	uint64_t lost[DROP_REASONS];	/* Delivered frames that it could not hand on. */
	/* Of the first few fragmented datagrams. They are the job's. */
	const struct first_fragment *fragments;
	size_t n_fragments;
};

/* A connection. The fabric owns it, and frees it when its last message has ended. */
struct flow;

/* The fabric, as a job sees it from one host at one instant. */
struct job_host {
	uint32_t host;
	ps_t now;
	/* Opens a flow from this host. NULL if memory ran out, which ends the run. */
	struct flow *(*open)(struct job_host *at, const struct flow_plan *plan);
	/* Makes a message ready now. `tag` comes back at its end. Does nothing on a NULL flow. */
	void (*send)(struct job_host *at, struct flow *flow, uint64_t bytes, uint64_t tag);
	/* Sets a timer: here, from now on; at another host, from JOB_NOTICE_DELAY on. Timers of
	 * one host and instant go off in order of tag. */
	void (*wake)(struct job_host *at, uint32_t host, ps_t time, uint64_t tag);
	/* Ends the run, because the job could not get memory. */
	void (*fail)(struct job_host *at);
	/* How many messages of bare jobs this host has that have yet to start. */
	uint64_t (*waiting)(struct job_host *at);
	/* When the credit of the frame that ended a message is freed. ended() may put it off. */
	ps_t free_at;
	uint8_t worker; /* Calls with the same one never overlap. No result may depend on it. */
};

/* The fabric, as a job sees it between windows. */
struct job_feed {
	struct frame_cache *frames;
	/* Starts a flow of one message, ready at its plan's start. The tag is its index. If it
	 * returns false the fabric is full, and will end the run: release no more. */
	bool (*start)(struct job_feed *feed, const struct flow_plan *plan);
	/* Takes a fed frame with its length, vc, dst, headers, src, serial and path set, and with
	 * FRAME_FIRST if it is its flow's first. It comes back through job_ops.returned(). */
	void (*inject)(struct job_feed *feed, struct frame *frame, wide_ps ready_at);
};

/* The fabric, as a job sees it from a switch that one of its frames has come to. */
struct job_switch {
	uint32_t node;
	ps_t now;
	struct frame_cache *frames;
	/* Routes a new frame from here. It is set up as for job_feed.inject(), with this switch as
	 * its src, and comes back in the same way. This switch does not inspect it. */
	void (*originate)(struct job_switch *at, struct frame *frame);
	bool unreachable; /* Faults have left it no member for the frame's `dst`. */
};

/* What a switch is to do with a frame. */
struct verdict {
	enum {
		VERDICT_ROUTE,
		VERDICT_STEER,	 /* Out of `port`, numbered within the switch. */
		VERDICT_CONSUME, /* It counts as delivered. */
		VERDICT_DROP,
	} action;
	union {
		uint32_t port;
		enum drop_reason reason;
	};
};

/* A fed frame that has left the fabric, at its `in_port`. */
struct frame_fate {
	struct frame *frame; /* The fabric frees it after the call. */
	wide_ps at;
	bool delivered; /* Or else dropped. */
};

/* How a collective is carried out. */
struct job_method {
	const char *library, *algo; /* NULL for other traffic. */
	const char *proto;	    /* NULL on the wire alone. */
	uint32_t channels;
};

struct endpoints;
struct job;

/* Any of these but `destroy` may be NULL. */
struct job_ops {
	/* Gives the flows that are known in advance, in order. `plan` is the one before, or zeroed
	 * with an index of UINT64_MAX for the first. It is called at most n_flows times. */
	void (*next_plan)(const struct job *job, struct flow_plan *plan);

	/* When it next has something to release, as far as it can tell from the frames returned so
	 * far. WIDE_NEVER if nothing, or if it must first have a frame back. */
	wide_ps (*due)(const struct job *job);
	/* Releases all that is ready before `end`. */
	bool (*release)(struct job *job, struct job_feed *feed, wide_ps end, struct error *error);
	/* Called in order of time, then host and port. `capture` may be NULL, and an endless job is
	 * then sure only of the order of each host's deliveries. */
	void (*returned)(struct job *job, const struct frame_fate *fate,
			 struct capture_writer *capture);
	/* For flows that are found only as frames are fed. `index` is below counters->flows. */
	void (*count_fed)(const struct job *job, struct feed_counters *counters);
	void (*fed_flow)(const struct job *job, uint64_t index, struct flow_record *record);
	void (*count_accesses)(const struct job *job, struct access_counters *counters);
	/* The share of its input that it has fed, or a negative number if it cannot tell. */
	double (*progress)(const struct job *job);

	/* How many bytes of its fed frames may wait in each of a host's lines. Without it, any. */
	uint64_t (*host_queue_bytes)(const struct job *job, uint32_t host);
	/* For a FRAME_INSPECTED frame, once the switch's latency has passed. It may change the
	 * frame's bytes, and that switch's share of the job's state. */
	struct verdict (*inspect)(struct job *job, struct job_switch *at, struct frame *frame);

	/* At time 0, at every host. */
	void (*start)(struct job *job, struct job_host *at);
	/* At the message's destination. */
	void (*ended)(struct job *job, struct job_host *at, uint64_t tag);
	void (*timer)(struct job *job, struct job_host *at, uint64_t tag);
	/* Between windows, for a job whose work goes on after its last message, or has none: when
	 * it ended, or PS_NEVER if it has not. */
	ps_t (*end)(const struct job *job);
	/* For a job with `repeats`, once it has ended: when the first of them did. */
	ps_t (*first_end)(const struct job *job);
	/* For the same: the bytes that a flow sends in one go, before it waits for other flows. */
	uint64_t (*burst_bytes)(const struct job *job, const struct flow_plan *plan);

	void (*destroy)(struct job *job);
};

/* The first member of each kind of job. */
struct job {
	const struct job_ops *ops;
	char *text;	       /* Its spec. */
	const char *transport; /* The value of its key `transport`, or NULL. */
	struct spec *own_spec; /* Its spec without that key, if it has it. */
	uint64_t n_flows;      /* Known in advance. */
	ps_t start;	       /* Its time counts from here. */
	/* Algorithm bandwidth is this over its time. 0 stands for what its busiest host sends. */
	uint64_t size_bytes;
	/* The iterations or steps that it was asked for, if it heeds a job_cut; or else 0. */
	uint64_t repeats;
	double bus_factor;     /* Bus bandwidth over algorithm bandwidth. */
	const uint32_t *hosts; /* Those that it was given, or NULL if it cannot say. */
	uint32_t n_hosts;
	/* It wakes other hosts or waits for frames to return, so no window may be longer than
	 * JOB_NOTICE_DELAY. */
	bool waits;
	/* Though it is a state machine, each flow is one message, ready at its plan's start. */
	bool open_loop;
	/* It feeds frames for as long as the run lasts, and the scheme may change meanwhile. It
	 * never has traffic left. */
	bool endless;
	/* Each message is one frame of just its length, with no headers and no transport, and is
	 * hashed by its two addresses. */
	bool bare;
	bool takes_sports; /* Its key `sports` can give each of its flows a source port. */
	struct job_method method;
	/* Its messages depend on what happens, so its plans are only estimates. It opens flows with
	 * no count of messages, lists those that it used through fed_flow(), and has an end(). */
	bool open_ended;
	/* Virtual channels that it adds, numbered after the fabric's. Such jobs share them. */
	uint8_t own_vcs;
	const struct capture_format *capture_format; /* Of the frames that it feeds, or NULL. */
	const struct endpoints *endpoints; /* Where it has put addresses from outside, or NULL. */
	const char *const *files;	   /* Those that it reads, ending with NULL; or NULL. */
};

/* How a job is cut down for an estimate. A zeroed one leaves it whole. */
struct job_cut {
	double scale;	  /* The share of every size and duration that is kept. */
	uint64_t repeats; /* The most iterations or steps that are run. */
};

/* What a job is made for. `topo` and `warnings` outlive the job. */
struct job_setting {
	const struct topo *topo;
	const struct warnings *warnings;
	const bool *link_down; /* By link, at time 0; or NULL. */
	bool scale_up_fails;   /* A fault names a scale-up link. */
	uint64_t seed;
	uint32_t payload;		  /* Of a full frame. */
	const struct job *const *earlier; /* The run's first `number` jobs. */
	uint32_t number;		  /* Among the run's jobs. It enters every draw. */
	struct job_cut cut;
	bool timelines; /* A job with ranks is to keep the times of their operations. */
};

/* How many of the iterations or steps that it was asked for a job is to run. */
static inline uint64_t job_repeats(const struct job_setting *setting, uint64_t asked)
{
	return setting->cut.repeats && setting->cut.repeats < asked ? setting->cut.repeats : asked;
}

/* How much of a time that it was given a job is to take. */
static inline ps_t job_cut_time(const struct job_setting *setting, ps_t time)
{
	return setting->cut.scale > 0 ? (ps_t)((double)time * setting->cut.scale) : time;
}

/* How many of its flows the fabric is to see end. */
static inline uint64_t job_ending_flows(const struct job *job)
{
	return job->open_ended ? 0 : job->n_flows;
}

/* The fabric's virtual channels, and those that its jobs add. */
static inline uint32_t jobs_vcs(const struct topo *topo, struct job *const *jobs, uint32_t n_jobs)
{
	uint32_t added = 0;

	for (uint32_t i = 0; i < n_jobs; i++)
		added = jobs[i]->own_vcs > added ? jobs[i]->own_vcs : added;
	return topo->vcs + added;
}

static inline wide_ps job_due(const struct job *job)
{
	return job->ops->due ? job->ops->due(job) : WIDE_NEVER;
}
