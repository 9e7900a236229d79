/*
 * The state of every port, in flat arrays by the port's number.
 *
 * A port is the sending end of one direction of a link. It has a lane for each virtual channel: the
 * lanes of data come first, and then those of a transport's ACKs. On a torus each channel has two
 * lanes, of which the odd one is for frames past a dateline. Only a port's own shard touches it
 * during a window.
 */
#pragma once

#include "analysis/stage_map.h"
#include "fabric/core/agenda.h"
#include "fabric/core/counters.h"
#include "fabric/core/faults.h"
#include "fabric/core/queue.h"
#include "fabric/core/rounds.h"
#include "fabric/transport/settings.h"
#include "topo/timing.h"

#define MOST_LANES (2 * (TOPO_MAX_VCS + TOPO_MAX_JOB_VCS + 1))

/* What holds a lane's sender back: a row of `flow_controls`. */
enum lane_control {
	CONTROL_NONE,
	CONTROL_CREDIT,
	CONTROL_PFC_REPLAYED,
	CONTROL_PFC_SIGNALLED,
	CONTROL_PFC_POOLED, /* Signalled too, from a shared buffer. */
};

/* Where a switch keeps a lane's frames, if it counts them itself: a row of `buffers` in
 * node/buffer.c. */
enum buffer_kind {
	BUFFER_RECEIVE, /* A lossless lane's own, at the port that frames come in by. */
	BUFFER_QUEUE,	/* A lossy lane's own, at the port that they wait at. */
	BUFFER_SHARED,	/* The switch's pool, with an account at one of those two ports. */
};

/* What faults have made of one end of a link. */
struct link_faults {
	ps_t broken_until;     /* A frame that has left the far end by then is lost. */
	wide_ps last_delivery; /* At this end, counted from the run's start. */
	double loss;
	uint64_t draws;
	bool shunned;
	bool storm; /* The host at the far end keeps it paused. */
};

#define MOST_MARKINGS 4

/* The lengths of a queue between which ECN marks set in. */
struct marking_levels {
	uint64_t kmin_bytes, kmax_bytes;
	double pmax;
};

/* Which transport's settings each channel is marked by. Number 0 stands for none. */
struct marking_plan {
	struct marking_settings settings[MOST_MARKINGS];
	uint32_t count; /* 0 if switches give no marks. */
	uint8_t of_channel[MOST_LANES / 2];
};

/* What a port needs to know of its link. Ports that are alike share one, so it stays in cache. */
struct link_kind {
	ps_t latency;
	ps_t flight; /* From a frame's last bit leaving until the frame is due at the far node. */
	ps_t byte_time;	    /* On Ethernet, if it is whole picoseconds. Otherwise 0. */
	uint32_t path_mask; /* For the far node's port in a path, or 0 if it looks at each frame. */
	uint32_t stage;
	/* A frame's credit is its length rounded up: (length + `cost_slack`) & `cost_mask`. */
	uint32_t cost_slack, cost_mask;
	uint8_t controls[MOST_LANES]; /* Each lane's enum lane_control. */

	bool down;
	bool at_host, to_host;
	bool cuts_through; /* A frame is due at the far node by its head, not by its last bit. */
	bool wraps, scale_up;
	uint8_t framing;
	uint8_t lane_flow[MOST_LANES]; /* Each lane's enum flow_control. */
	uint8_t buffers[MOST_LANES];   /* Each lane's enum buffer_kind, at this end. */
	uint64_t pooled_queues; /* A bit for each lossy lane whose queue is in a shared buffer. */
	uint32_t dimension;
	uint64_t rate_bps;
	ps_t head_wire; /* The wire time of the part that a cut-through switch waits for. */

	/* The far end's receive buffer, for each lane. Without flow control, this end's queue. */
	uint64_t buffer_bytes;
	uint64_t pause_bytes, resume_bytes; /* The levels of that buffer at which PFC acts. */
	ps_t pause_delay; /* From such a level until this end acts: latency and response. */

	struct marking_levels marking[MOST_MARKINGS]; /* By the numbers of a struct marking_plan. */

	struct link_faults *faults; /* Or NULL. A kind that has them belongs to one port. */

	/* What each lane adds to a hop's label: its number, and what it expects of the far node. */
	uint64_t labels[MOST_LANES];
};

/* A port's hot state. Its counters include a frame from the frame's start. */
struct port {
	alignas(CACHE_LINE) const struct link_kind *kind;
	ps_t idle_at; /* When its last frame has left. No wait counts from before this. */
	uint64_t queued_bytes, peak_queue_bytes;
	uint64_t packets, bytes;
	ps_t busy, stalled;
};

/* The far end of a port's link. It never changes, so any shard may read it. */
struct peer {
	uint32_t port, node;
	uint32_t first_port; /* Of that node. */
	uint8_t shard;
	bool posted; /* Frames go to it as postings: it is another shard's, or the link is long. */
};

/* At a host a data lane has no frames. It has a line of flows, which make them as they are sent. */
struct flow_line {
	struct flow *head, *tail;
	uint32_t length; /* Of the frame that the first flow has next. */
};

struct lane {
	/* The frames may include some that have yet to join. */
	alignas(CACHE_LINE) union {
		struct queue frames;
		struct flow_line line;
	};
	struct queue feedback;
	/* A frame that costs no more than this may start with no look at the feedback. Under
	 * credits it is the room that the sender knows to be free. */
	int64_t credit;
	uint32_t n_joined; /* The frames at the front that the port's `queued_bytes` include. */
	bool asleep; /* The port waits for feedback, and will not be visited until that comes. */
};

static_assert(sizeof(struct port) == CACHE_LINE && sizeof(struct lane) == CACHE_LINE,
	      "a visit touches one line of each");

/* What a sender under PFC knows of the far buffer, while its `credit` cannot say. */
struct pfc_state {
	alignas(CACHE_LINE) struct queue arrivals; /* Its own frames, which `level` lacks. */
	ps_t open_until; /* A frame that starts before this needs no look at the feedback. */
	uint64_t arriving_bytes;
	uint64_t level;
	int32_t paused;	 /* Pauses less resumes. */
	bool in_storm;	 /* As of the last look: see flow_control_in_storm(). */
	ps_t changed_at; /* When it last paused or resumed. */
};

/* One lane's receive buffer, if the switch counts it and not the sender. */
struct receive_buffer {
	uint64_t bytes : 63; /* Some of them may have left already. */
	uint64_t pausing : 1;
};

/* A channel's standing with a port's scheduler. */
struct channel_share {
	uint64_t debt;
	ps_t waited; /* While it has been passed over, and is not yet in `starved`. */
	ps_t starved;
	uint32_t passed_over; /* Consecutive picks of other channels. */
	uint8_t odd_lane_next;
};

/* The part of a port's state that is seldom touched. */
struct port_extra {
	uint32_t flows;
	uint8_t next_lane; /* The first data lane to be offered the next turn. */
};

/* All frames in a lane's queue, joined or not. It is kept only where switches decide. */
struct backlog {
	uint64_t bytes, cost;
};

/* What is settled when a fabric is made, so that ports skip the work that it does not need. */
struct link_options {
	/* Switches look at every frame, in their inboxes. Otherwise senders write a frame that has
	 * a path straight into the next queue. */
	bool switches_decide;
	bool may_decide; /* links_let_switches_decide() may be called. */
	uint32_t vcs;	 /* The fabric's, and those that its jobs add. */
	bool has_acks;
	const struct marking_plan *marking;
	uint64_t seed;
	const uint16_t *shard_of; /* By node. NULL with one shard. */
};

struct links {
	struct port *ports;
	struct peer *peers;
	struct lane *lanes; /* By port and then lane, as are the next four. */
	struct pfc_state *pfc;
	struct receive_buffer *buffers; /* By the port that receives. */
	/* NULL unless ports mark and have several lanes. The first lane's is not kept: it has the
	 * rest of its port's `queued_bytes`. */
	uint64_t *joined_bytes;
	struct backlog *backlogs;
	struct port_extra *extras;
	struct link_counts *counts;   /* Most stay 0, and their pages are never given memory. */
	struct channel_share *shares; /* By port and then channel. NULL if channels take turns. */
	uint32_t n_lanes, data_lanes;
	uint32_t fabric_lanes; /* The first data lanes, which are not a job's own. */
	uint32_t n_channels;   /* Of data. */
	uint32_t layer_bits;   /* 1 if each channel has two lanes. */
	uint32_t path_bits;    /* For each switch of a path. */
	bool switches_decide, cuts_through, marks;
	uint8_t marking_of_lane[MOST_LANES];
	bool has_pfc;
	bool whole_byte_times; /* Every kind has a `byte_time`, but for what faults do. */
	uint64_t seed;

	const struct topo *topo;
	struct link_kind *kinds;
	struct slab_cache *memory; /* For queues. Only a shard's copy of the links has it. */
};

/* The links start zeroed, and are to be cleared even if memory runs out. */
bool links_init(struct links *links, const struct topo *topo, const struct stage_map *stages,
		const struct link_options *options);
void links_clear(struct links *links);

struct lookahead links_lookahead(const struct links *links, const struct node *nodes);

/* From here on senders write every frame into the far node's inbox. No link may have faults yet. */
void links_let_switches_decide(struct links *links);

/* Has frames on links that are far longer than a round go as postings. */
void links_post_long_links(struct links *links, ps_t stride);

/* Gives both ends of a link kinds of their own, which faults may change, and under which frames
 * have HOP_LINK_RX. Returns false if memory runs out. */
bool links_unshare_kinds(struct links *links, uint32_t link);

/* For a link that has had links_unshare_kinds(). All that starts before the present must have been
 * sent. */
void links_set_state(struct links *links, uint32_t link, const struct link_state *state);

static inline size_t lane_index(const struct links *links, uint32_t port, uint32_t lane)
{
	return (size_t)port * links->n_lanes + lane;
}

static inline struct lane *links_lane(const struct links *links, uint32_t port, uint32_t lane)
{
	return &links->lanes[lane_index(links, port, lane)];
}

/* A bit for each lane of a channel. */
static inline uint64_t links_lanes_of(const struct links *links, uint32_t channel)
{
	return (links->layer_bits ? UINT64_C(3) : 1) << (channel << links->layer_bits);
}

static inline uint8_t link_hop_flags(const struct link_kind *kind, uint32_t lane)
{
	return (struct hop){.label = kind->labels[lane]}.flags;
}

static inline ps_t link_wire_time(const struct link_kind *kind, uint32_t length)
{
	return __builtin_expect(kind->byte_time != 0, 1)
		       ? wire_bytes(length) * kind->byte_time
		       : framing_wire_time((enum framing)kind->framing, length, kind->rate_bps);
}

static inline uint32_t link_cost(const struct link_kind *kind, uint32_t length)
{
	return (length + kind->cost_slack) & kind->cost_mask;
}

/* From a link that wraps until it leaves that dimension, a frame has its channel's odd lane. */
static inline uint32_t link_dateline_lane(const struct link_kind *in, const struct link_kind *out,
					  uint32_t lane)
{
	return (lane & ~1U) | (((lane & 1) && in->dimension == out->dimension) || out->wraps);
}

/* When a frame that is cut through joins the queue of `out`. It is due at `head`, and its last bit
 * comes in at `whole`, before which that bit cannot leave. */
static inline ps_t link_cut_through_time(const struct link_kind *out, uint32_t length, ps_t head,
					 ps_t whole)
{
	ps_t wire = link_wire_time(out, length);

	return whole > head + wire ? whole - wire : head;
}
