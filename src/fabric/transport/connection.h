/*
 * A flow under a transport.
 *
 * Its sender and its receiver may be on different threads, and each keeps to its own part. They say
 * what is to be sent and when, and the host acts on that: a transport never drives a port.
 *
 * Both ends read the flow's messages. The receiver follows `next` only to a message of which a
 * frame has come, and the sender frees one only once a frame of the next has been acknowledged.
 */
#pragma once

#include <stdatomic.h>

#include "fabric/core/counters.h"
#include "fabric/core/queue.h"
#include "fabric/transport/entropy.h"
#include "fabric/transport/flow.h"
#include "fabric/transport/sequence_set.h"
#include "fabric/transport/settings.h"

/* What the connections of one shard have in common. */
struct transport_context {
	struct slab_cache *memory; /* For messages, frames and sequence sets. */
	uint64_t seed;
	uint32_t payload;      /* Of a full frame. */
	bool paths_vary;       /* One flow's frames may take different paths. */
	bool recycles_entropy; /* Senders do as the scheme `reps` has it. */
	bool may_lose;	       /* A frame may be dropped, or be discarded for coming early. */
	bool ports_fix_paths;  /* A flow's frames with one source port always take one path. */
	ps_t round_trip;       /* The fabric's longest, with no load. */
	struct transport_counters counters;
};

/* What has become of a sender's frames, which are numbered from 0 across all of its messages. */
struct scoreboard {
	uint64_t acked;	 /* All before this are acknowledged. */
	uint64_t next;	 /* The next in order. Go-back-N moves it back. */
	uint64_t sent;	 /* All before this have been sent at least once. */
	uint64_t frames; /* Of its messages so far. */
	/* As a window counts them: all frames, those before `next`, and those that have come. */
	uint64_t bytes, next_bytes, acked_bytes;
	struct message *near;	  /* Where to start looking for a frame's message. */
	struct sequence_set held; /* Acknowledged, though an earlier frame is not. */
	struct sequence_set lost; /* To be sent again. */
	uint64_t n_lost, lost_bytes;
	uint64_t lost_to; /* On one path: each frame before this has been taken for lost once. */
};

/* The starts of the frames that are in flight, for a sender whose frames may pass each other. */
struct send_log {
	struct queue starts;
	ps_t newest;	  /* The latest start of a frame that has been answered. */
	ps_t least_slack; /* 0 if the sender keeps no log. */
	ps_t lateness;	  /* The most by which a frame has been passed. */
};

struct retransmit_timer {
	ps_t deadline;	   /* Or PS_NEVER. */
	ps_t silent_since; /* When it last started with no timeouts behind it. */
	ps_t learned_wait; /* Before a first probe, from the silences that queues have caused. */
	uint32_t timeouts; /* Since the last progress. */
	bool has_resent;   /* Since the last progress. */
};

struct sender {
	struct scoreboard board;
	struct allowance allowance;
	struct retransmit_timer timer;
	bool gave_up;
	bool ack_is_due; /* The last frame in order is one that the receiver answers at once. */

	/* Probes are numbered from 0. While `probing`, the ACK of any from `first_probe` on
	 * shows which of the frames before `probed_to` are lost. */
	bool probe_due, probing;
	uint32_t probes, first_probe;
	uint32_t trims; /* Of the first frame that is not acknowledged. Progress halves it. */
	uint64_t probed_to;

	uint64_t messages_to_come;
	struct send_log log;
	struct entropy entropy;
};

struct receiver {
	uint64_t expected; /* All before this have come. */
	struct sequence_set held;
	struct message *at; /* The message of the frame before `expected`, or the first. */
	uint32_t unacked, messages_ended;
	bool sent_nak; /* For `expected`. */
};

/* What a receiver has besides, under Ultra Ethernet. */
struct uet_receiver {
	uint64_t low, high;    /* The first and the last of the `unacked` frames. */
	uint64_t requested_to; /* One more than the highest frame that has asked for an ACK. */
	uint64_t bytes, granted;
	/* Its places in its host's turns at grants, by enum grant_demand less 1. */
	struct connection *next_in_turn[2];
	bool in_turn[2];
	uint16_t sport; /* Of the latest frame. */
};

/* The way back for ACKs, which the receiving host works out once while routes stay fixed. */
struct return_route {
	uint64_t path;
	uint32_t port;
	bool known;
};

struct connection {
	struct flow flow;

	/* The sending host's own. */
	alignas(CACHE_LINE) const struct transport *transport;
	ps_t timer_at; /* When its earliest EVENT_TIMEOUT is due, or PS_NEVER. */
	bool in_line;  /* In its host's line, or on its way there. */
	bool finished; /* The sender no longer holds it. */
	/* Frames may come twice and ACKs late, so neither end can tell when the other is done. Each
	 * frame, event and place in a line holds the connection, as does the sender until all is
	 * acknowledged. The last to let go frees it. */
	atomic_int holders;
	struct sender sender;

	alignas(CACHE_LINE) struct receiver receiver;
	struct return_route return_route;

	/* A RoCE connection with no congestion control ends here. */
	alignas(CACHE_LINE) struct uet_receiver uet;
	alignas(CACHE_LINE) struct entropy_set entropy_set;
	uint64_t travelled; /* A bit for each port of the set by which a whole frame has arrived. */
	struct flow_history *history; /* Under congestion control, for some flows. */
	/* The congestion control's state: the sender's, and then the receiver's. */
	uint64_t congestion[];
};

static_assert(offsetof(struct connection, uet) <= 8 * CACHE_LINE,
	      "the slab's next size is twice that");

static inline struct connection *flow_connection(struct flow *flow)
{
	return (struct connection *)flow;
}

static inline size_t connection_words(size_t bytes)
{
	return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static inline size_t connection_size(const struct transport *transport)
{
	const struct congestion_control *cc = transport->cc;

	if (!cc)
		return transport_is_uet(transport) ? offsetof(struct connection, congestion)
						   : offsetof(struct connection, uet);
	return offsetof(struct connection, congestion) +
	       connection_words(cc->sender_bytes) * sizeof(uint64_t) + cc->receiver_bytes;
}

static inline void *connection_receiver_state(struct connection *connection)
{
	return connection->congestion + connection_words(connection->transport->cc->sender_bytes);
}

/* The full number of a frame, from its low bits and a number that is near it. */
static inline uint64_t sequence_near(uint32_t sequence, uint64_t near)
{
	return near + (uint64_t)(int32_t)(sequence - (uint32_t)near);
}

/* Whether all of a message's frames come before this one. */
static inline bool message_precedes(const struct message *message, uint64_t sequence,
				    uint32_t full_payload)
{
	uint64_t before = sequence - message->first_frame;

	return sequence > message->first_frame && before * full_payload >= message->bytes;
}

/* The message of a frame that exists, at or after `from`. */
static inline struct message *message_of(struct message *from, uint64_t sequence,
					 uint32_t full_payload)
{
	while (message_precedes(from, sequence, full_payload))
		from = from->next;
	return from;
}
