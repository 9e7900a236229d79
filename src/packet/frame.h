/* What the fabric knows of a frame. A fed frame is an rte_mbuf, with this at the start of its
 * private area. A generated frame is this alone, and roce_fill() gives it bytes where they can be
 * seen. */
#pragma once

#include <assert.h>

#include "base/time.h"
#include "packet/headers.h"

struct rte_mbuf;

enum frame_flag {
	FRAME_FED = 1 << 0,	  /* It came from outside, and has a struct frame_detail. */
	FRAME_FIRST = 1 << 1,	  /* The first of its flow. Links count flows by these. */
	FRAME_FOLLOWS = 1 << 2,	  /* Each link on its way is known to have counted its flow. */
	FRAME_INSPECTED = 1 << 3, /* Each switch shows it to its job: see job_ops.inspect(). */
	FRAME_WARMUP = 1 << 4,	  /* It is left out of the distributions. */
	FRAME_MARKED = 1 << 5,	  /* It has arrived with an ECN mark. */
	FRAME_RELIABLE = 1 << 6,  /* It is of a transport, and its owner is a connection. */
	FRAME_CONTROL = 1 << 7,	  /* It goes from a receiver to a sender, as an ACK does. */
	FRAME_RESENT = 1 << 8,
	FRAME_ACK_REQUEST = 1 << 9,
	FRAME_ECN_ECHO = 1 << 10,    /* The frame that it answers had an ECN mark. */
	FRAME_COUNTS_DOWN = 1 << 11, /* Its flow keeps `links_unused`. */
	FRAME_UET = 1 << 12,	     /* It is of Ultra Ethernet, and has a struct uet_fields. */
	FRAME_CREDITED = 1 << 13,    /* Its flow's sender waits for grants. */
	FRAME_TRIMMED = 1 << 14,     /* It, or the frame that it answers, was cut to its headers. */
	FRAME_LAST_HOP = 1 << 15,    /* That was at the link to its receiver. */
};

#define FRAME_TUPLE_SIZE 13

struct frame {
	union {
		struct frame *next; /* While a fed frame waits at its host. */
		struct {
			/* What an ACK echoes of a frame: its sequence number, or a probe's serial.
			 */
			uint32_t cause;
			uint32_t messages_ended; /* By the receiver that sends an ACK. */
		};
	};
	void *owner; /* A generated frame's message. A fed frame's job may keep anything here. */
	/* A generated frame's addresses, protocol and ports, as the default hash key. */
	uint8_t tuple[16];
	union {
		ps_t sent_at; /* Its start or, in an ACK, that of the frame that it answers. */
		ps_t held;    /* Before a fed frame starts: how long its job has kept it back. */
	};
	uint32_t dst; /* The node. */
	union {
		uint32_t src;	  /* A generated frame's node. */
		uint32_t in_port; /* Where a fed frame has left the fabric, numbered across it. */
	};
	uint32_t sequence; /* Within its flow. */
	uint32_t qp;	   /* Of a generated frame. */
	uint16_t length;   /* For timing: it may be more than the bytes that the mbuf holds. */
	uint16_t job;
	uint8_t vc;
	uint8_t kind : 6; /* A generated frame's enum roce_kind. */
	uint8_t pad : 2;  /* The bytes that round its payload up. */
	uint16_t flags;
};

static_assert(sizeof(struct frame) == 64, "it is one cache line");

/* Follows a fed frame's struct frame. */
struct frame_detail {
	struct headers headers;
	uint32_t src; /* The node. */
	bool adopted; /* See frame_adopt(). */
	/* If above 0, a FRAME_INSPECTED frame's TTL, in place of that in its bytes. Its job then
	 * lets a switch lower this and route the frame unseen, so long as it stays above 0. */
	uint8_t ttl;
	ps_t ready_at;
	uint64_t serial; /* Rises in the order in which its job feeds frames. */
	/* The frame's path, as a struct hop has it, once its host has found that. A job feeds a
	 * frame with 0 here, or with the path of an earlier frame of the same flow to spare the
	 * search. */
	uint64_t path;
};

static inline struct frame_detail *frame_detail(const struct frame *frame)
{
	return (struct frame_detail *)(frame + 1);
}

/* The node that a frame came from. */
static inline uint32_t frame_source(const struct frame *frame)
{
	return frame->flags & FRAME_FED ? frame_detail(frame)->src : frame->src;
}

/* Whether a switch may give a data frame an ECN mark. */
static inline bool frame_is_ect(const struct frame *frame)
{
	return frame->flags & FRAME_FED ? frame_detail(frame)->headers.ect
					: frame->flags & FRAME_RELIABLE;
}

#define FRAME_MBUF_SIZE 128 /* sizeof(struct rte_mbuf), without DPDK's headers. */

static inline struct rte_mbuf *frame_mbuf(const struct frame *frame)
{
	return (struct rte_mbuf *)((char *)frame - FRAME_MBUF_SIZE);
}

static inline struct frame *mbuf_frame(const struct rte_mbuf *mbuf)
{
	return (struct frame *)((char *)mbuf + FRAME_MBUF_SIZE);
}
