/* How frames leave the fabric: counted, and then freed or kept for their jobs and the captures. */
#pragma once

#include "fabric/node/buffer.h"
#include "fabric/node/flows.h"

/* Keeps a frame until the window's end. */
void departure_keep(struct shard *shard, struct departure departure);

static ALWAYS_INLINE void departure_leave(struct shard *shard, struct departure departure)
{
	struct frame *frame = departure.frame;

	if (frame->flags & FRAME_RELIABLE)
		flows_release(shard, frame->owner);
	if (frame->flags & FRAME_FED ||
	    (departure.fate == FATE_DELIVERED && shard->network->captures))
		departure_keep(shard, departure);
	else
		flows_put_frame(shard, frame);
}

/* How long a frame took to come in. A link that has just been slowed still delivers frames that
 * were sent faster, and those cannot have overlapped. */
static ALWAYS_INLINE ps_t departure_wire_time(struct shard *shard, const struct hop *hop,
					      ps_t arrival)
{
	const struct link_kind *kind = shard_link(shard, hop->in_port);
	ps_t wire = link_wire_time(kind, hop->length);

	if (__builtin_expect(!kind->faults, 1))
		return wire;

	wide_ps now = shard->dp.epoch + arrival, gap = now - kind->faults->last_delivery;

	kind->faults->last_delivery = now;
	return gap && gap < wire ? (ps_t)gap : wire;
}

/* A frame has reached its destination, where its last bit came at `arrival`. Its room there is free
 * from `free_at`. */
static ALWAYS_INLINE void departure_deliver(struct shard *shard, const struct hop *hop,
					    ps_t arrival, ps_t free_at)
{
	const struct network *network = shard->network;
	const struct link_kind *kind = shard_link(shard, hop->in_port);
	struct tally *tally = &shard->dp.tally;
	struct frame *frame = hop->frame;
	uint32_t src = frame_source(frame), n_hosts = network->topo->n_hosts;
	uint32_t bytes = framing_wire_bytes((enum framing)kind->framing, hop->length);
	uint32_t first_far = network->first_far_host;

	tally->frames.delivered++;
	timeline_deliver(&tally->timeline, arrival, departure_wire_time(shard, hop, arrival),
			 bytes);
	if (MAX(src, frame->dst) < n_hosts && !kind->scale_up)
		tally->frames.wire_bytes[src >= first_far][frame->dst >= first_far] += bytes;
	if (!(frame->flags & (FRAME_CONTROL | FRAME_WARMUP | FRAME_TRIMMED)))
		tally_add_latency(tally, frame->job, hop->time - frame->sent_at);
	buffer_free(shard, hop, hop->time, free_at);
	departure_leave(shard, (struct departure){hop->time, frame, hop->in_port, FATE_DELIVERED});
}

/* Drops a frame that takes up no room at the node of `port`. */
void departure_drop(struct shard *shard, struct frame *frame, enum drop_reason reason,
		    uint32_t port, ps_t now);

/* Drops a frame that the visited switch has taken in, or has made. */
void departure_discard(struct shard *shard, const struct hop *hop, enum drop_reason reason,
		       ps_t now);

/* Checks a HOP_LINK_RX frame as it arrives: faults, a full receive buffer and a host that it is not
 * for may drop it, and a mirror copies it. Returns whether it goes on. */
bool departure_link_rx(struct shard *shard, const struct hop *hop);
