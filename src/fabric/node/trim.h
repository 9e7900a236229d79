/* Packet trimming: a switch that has no room for a frame sends on its headers, ahead of all data.
 */
#pragma once

#include "fabric/node/shard.h"

/* Cuts a frame that is bound for `port` to its headers, and returns true, if its receiver can make
 * use of those. It is then for the port's control lane. */
static inline bool trim_frame(struct shard *shard, uint32_t port, struct hop *hop)
{
	struct frame *frame = hop->frame;

	if ((frame->flags & (FRAME_UET | FRAME_TRIMMED)) != FRAME_UET || frame->kind > ROCE_ONLY)
		return false;
	frame->flags |= FRAME_TRIMMED | (shard_link(shard, port)->to_host ? FRAME_LAST_HOP : 0);
	frame->length = hop->length = UET_TRIMMED_LENGTH;
	hop->flags &= ~(HOP_ECT | HOP_FIRST);
	shard->dp.links.counts[port].trimmed++;
	return true;
}
