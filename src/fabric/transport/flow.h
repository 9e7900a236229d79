/* A flow and its messages. The sender and the receiver may be on different threads: each keeps to
 * its own fields, and the receiver frees what the sender has finished with. */
#pragma once

#include <stdatomic.h>

#include "base/memory.h"
#include "packet/roce.h"

struct message {
	struct message *next; /* In its flow. */
	struct flow *flow;
	uint64_t bytes;
	uint64_t tag;
	ps_t ready_at;
	uint64_t frames_left; /* How many the receiver still lacks. */
	uint64_t first_frame; /* Under a transport: the frames that its flow has before it. */
};

enum flow_kind {
	FLOW_PLAIN,    /* Each frame is sent once. */
	FLOW_BARE,     /* The same, and each message is one frame with no headers. */
	FLOW_RELIABLE, /* It is the start of a struct connection. */
	FLOW_STREAM,   /* A job's fed frames, which take their turns in a line as one flow does. */
};

/* What a host's port reads for each frame comes first. */
struct flow {
	struct flow *next; /* In its host's line. */
	union {
		struct message *first_message;
		struct frame *first_frame; /* Of a stream. */
	};
	union {
		uint64_t sent_bytes;   /* Of the first message. */
		uint64_t stream_bytes; /* Of the frames that wait. */
	};
	uint64_t path; /* As a struct hop has it. */
	uint8_t tuple[16];
	uint32_t dst, src;
	uint32_t sequence, qp;

	uint16_t job;
	uint8_t kind; /* An enum flow_kind. */
	uint8_t vc;
	uint16_t frame_flags; /* Of its next frame. */
	bool has_path, warmup;
	uint32_t port;
	uint32_t sequence_seen; /* By the receiver: one more than the highest. */
	union {
		struct message *last_message;
		struct frame *last_frame;
	};
	uint64_t index, bytes;
	ps_t start;		/* When it was first ready, or PS_NEVER. */
	uint64_t messages_left; /* How many the receiver still lacks. */
	uint32_t turns_taken;	/* At its host's ports, while hosts spray. */
	bool sprays; /* Its transport spreads it over those ports, whatever the scheme does. */
	/* Under FRAME_COUNTS_DOWN: how many links of its routes have yet to count the flow. Any
	 * shard may lower this. */
	atomic_ushort links_unused;
};

static_assert(sizeof(struct flow) <= 2 * CACHE_LINE, "millions may be open at once");

/* The flow of a generated frame. */
static inline struct flow *frame_flow(const struct frame *frame)
{
	return frame->flags & FRAME_RELIABLE ? frame->owner
					     : ((struct message *)frame->owner)->flow;
}

/* A link has counted the frame's flow for the first time. */
static inline void flow_count_down(const struct frame *frame)
{
	if (frame->flags & FRAME_COUNTS_DOWN)
		atomic_fetch_sub_explicit(&frame_flow(frame)->links_unused, 1,
					  memory_order_relaxed);
}

/* At the sender: once every link has counted the flow, its frames get FRAME_FOLLOWS. Seeing another
 * shard's count late changes no result. */
static inline void flow_check_count(struct flow *flow)
{
	if (flow->frame_flags & FRAME_COUNTS_DOWN &&
	    !atomic_load_explicit(&flow->links_unused, memory_order_relaxed))
		flow->frame_flags ^= FRAME_COUNTS_DOWN | FRAME_FOLLOWS;
}

/* Writes what all of a flow's data frames have in common, and leaves the rest 0. */
static inline void flow_address(const struct flow *flow, struct frame *frame)
{
	*frame = (struct frame){.dst = flow->dst,
				.src = flow->src,
				.qp = flow->qp,
				.job = flow->job,
				.vc = flow->vc,
				.flags = flow->frame_flags};
	memcpy(frame->tuple, flow->tuple, sizeof(frame->tuple));
}

/* Of the next frame of a plain flow. */
static inline uint32_t flow_next_payload(const struct flow *flow, uint32_t full_payload)
{
	uint64_t left = flow->first_message->bytes - flow->sent_bytes;

	return left < full_payload ? (uint32_t)left : full_payload;
}

/* Of the next frame of a plain or bare flow. */
static inline uint32_t flow_next_length(const struct flow *flow, uint32_t full_payload)
{
	return flow->kind == FLOW_BARE ? (uint32_t)flow->first_message->bytes
				       : roce_length(flow_next_payload(flow, full_payload));
}

/* Makes the next frame of a plain or bare flow. Returns when its message was ready. */
static inline ps_t flow_take(struct flow *flow, uint32_t full_payload, struct frame *frame)
{
	struct message *message = flow->first_message;
	bool bare = flow->kind == FLOW_BARE, first = flow->sent_bytes == 0;
	uint32_t payload = bare ? (uint32_t)message->bytes : flow_next_payload(flow, full_payload);
	bool last = (flow->sent_bytes += payload) == message->bytes;

	flow_address(flow, frame);
	roce_describe_send(frame, payload, first, last);
	if (bare)
		frame->length = (uint16_t)payload;
	frame->owner = message;
	frame->sequence = flow->sequence++;
	flow->frame_flags &= ~FRAME_FIRST;
	if (last) {
		flow->first_message = message->next;
		flow->sent_bytes = 0;
	}
	return message->ready_at;
}

/* At the receiver: whether a later frame of the flow has come before this one. */
static inline bool flow_note_arrival(struct flow *flow, const struct frame *frame)
{
	/* By their difference, as sequence numbers wrap. */
	bool reordered = (int32_t)(frame->sequence - flow->sequence_seen) < 0;

	if (!reordered)
		flow->sequence_seen = frame->sequence + 1;
	return reordered;
}
