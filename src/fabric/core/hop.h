/* The two values that cross a link: a frame going forwards, and feedback going backwards. */
#pragma once

#include "packet/frame.h"

enum hop_flag {
	/* These stay with a frame from link to link. */
	/* It is the first of its flow on each link. Where flows' paths are tracked it only may be,
	 * and each node's set of flows decides. */
	HOP_FIRST = 1 << 0,
	HOP_ECT = 1 << 1,    /* A switch may give it an ECN mark. */
	HOP_MARKED = 1 << 2, /* A switch has given it one. */

	/* These say what the frame's last link expects of the node. */
	HOP_FEEDBACK = 1 << 3, /* The sender is to be told when the frame's room is freed. */
	HOP_HELD = 1 << 4,     /* The switch counts the frame in a receive buffer. */
	HOP_LINK_RX = 1 << 5,  /* The node checks it on arrival, before any latency. */

	/* A cut-through switch has picked `out_port`, and waits for more of the frame. */
	HOP_ROUTED = 1 << 6,
	/* The switch has made the frame, whose `in_port` only gives it a place in a queue. */
	HOP_LOCAL = 1 << 7,
};

#define HOP_CARRIED (HOP_FIRST | HOP_ECT | HOP_MARKED)

/*
 * A frame in the fabric. A port sends one from this value alone. Only the two ends follow `frame`,
 * and so does a switch that must hash, inspect or drop it.
 *
 * Queues are ordered by `time` and then `in_port`, which is the model's rule for ties.
 */
struct hop {
	ps_t time; /* When it joins the queue that it is in. */
	union {
		struct {
			uint32_t in_port; /* The port that it came in by, numbered across the
					     fabric. */
			uint16_t length;
			uint8_t lane; /* Of the link that it came by. */
			uint8_t flags;
		};
		uint64_t label; /* The four fields above as one word: see hop_label(). */
	};
	union {
		/* The ports that it is to leave the next switches by, the first in the lowest bits.
		 * Each is numbered within its switch, from 1. At a 0 the switch must pick. */
		uint64_t path;
		/* In the inbox of a cut-through switch: when its last bit leaves the sender. */
		ps_t left_at;
		uint32_t out_port;
	};
	struct frame *frame;
};

static_assert(sizeof(struct hop) == 32, "two share a cache line");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "as hop_label() has it");

static inline uint64_t hop_label(uint32_t in_port, uint16_t length, uint8_t lane, uint8_t flags)
{
	return in_port | (uint64_t)length << 32 | (uint64_t)lane << 48 | (uint64_t)flags << 56;
}

/* A change in a receive buffer, as its sender is told of it. The sender sees it one link latency
 * after `time`. Queues are ordered by `time` and then `order`. */
struct feedback {
	ps_t time;
	uint32_t order;
	int32_t amount; /* The length of a frame that has left; or 1 to pause, and -1 to resume. */
};

/* At one instant a buffer frees frames and then takes one in. Only a switch with no latency can
 * free a frame after that, which is then the one that it has just taken in. */
enum {
	FREED_BEFORE_ARRIVAL,
	ARRIVED,
	FREED_AFTER_ARRIVAL,
};
