/* The life of flows and their messages, from opening to freeing. */
#pragma once

#include "fabric/node/shard.h"

/* These return NULL or false if memory runs out. */
struct flow *flows_open(struct shard *shard, uint32_t job, const struct flow_plan *plan);
bool flows_add_message(struct shard *shard, struct flow *flow, uint64_t bytes, uint64_t tag,
		       ps_t now);

/* What a connection's congestion control is told, at an end whose links have this rate. */
struct congestion_path flows_path(const struct shard *shard, const struct connection *connection,
				  uint64_t line_bps);

/* At the receiver, for a frame of a plain or bare flow. Returns the message that it completes, or
 * NULL. */
static ALWAYS_INLINE struct message *flows_receive(struct shard *shard, const struct frame *frame)
{
	struct message *message = frame->owner;

	/* On a fixed path no frame passes another, and the flow need not be fetched. */
	if (shard->dp.flow_paths)
		shard->dp.tally.frames.reordered += flow_note_arrival(message->flow, frame);
	return --message->frames_left ? NULL : message;
}

/* Counts the end of a message, and of its flow if that has no more. */
void flows_end_message(struct shard *shard, const struct message *message, ps_t now);

/* Frees a message of a plain or bare flow that has ended, and the flow after its last. */
void flows_free_message(struct shard *shard, struct message *message);

void flows_free_connection(struct shard *shard, struct connection *connection);

/* Returns how many now hold it. One thread needs no locked instruction for that. */
static ALWAYS_INLINE int flows_add_holders(const struct shard *shard, struct connection *connection,
					   int count)
{
	if (shard->dp.agenda.n_shards > 1)
		return atomic_fetch_add_explicit(&connection->holders, count,
						 memory_order_acq_rel) +
		       count;
	count += atomic_load_explicit(&connection->holders, memory_order_relaxed);
	atomic_store_explicit(&connection->holders, count, memory_order_relaxed);
	return count;
}

static ALWAYS_INLINE void flows_hold(const struct shard *shard, struct connection *connection)
{
	flows_add_holders(shard, connection, 1);
}

static ALWAYS_INLINE void flows_release(struct shard *shard, struct connection *connection)
{
	if (!flows_add_holders(shard, connection, -1))
		flows_free_connection(shard, connection);
}

/* Memory for a generated frame with these flags, or NULL. Each branch has a constant size. */
static ALWAYS_INLINE struct frame *flows_get_frame(struct shard *shard, uint16_t flags)
{
	return flags & FRAME_UET ? slab_get(&shard->objects, UET_FRAME_SIZE)
				 : slab_get(&shard->objects, sizeof(struct frame));
}

static ALWAYS_INLINE void flows_put_frame(struct shard *shard, struct frame *frame)
{
	if (frame->flags & FRAME_UET)
		slab_put(&shard->objects, frame, UET_FRAME_SIZE);
	else
		slab_put(&shard->objects, frame, sizeof(*frame));
}
