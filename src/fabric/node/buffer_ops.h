/* What a switch asks of each enum buffer_kind. */
#pragma once

#include "fabric/link/link.h"

/* What a frame counts against: a lane of the port that it came in by or, if it is lossy, a lane of
 * the port that it waits at. */
struct account_ref {
	const struct links *links; /* A shard's copy. */
	struct pool *pool;	   /* The switch's, or NULL. */
	uint32_t port, number;	   /* The number is the lane's index across the fabric. */
};

struct buffer_ops {
	/* Takes a frame in if it would fit, and cause no pause, even had none left. Returns whether
	 * it did. */
	bool (*note)(const struct account_ref *account, uint32_t length, ps_t now);
	/* Takes a frame in if it fits, and returns whether it did. All frames that have left the
	 * account have been counted out, as they have for must_pause() and may_resume(). */
	bool (*admit)(const struct account_ref *account, uint32_t length);

	/* These three are NULL for a fixed queue, whose port lowers its backlog as each frame
	 * starts. */
	void (*release)(const struct account_ref *account, uint32_t length, ps_t now);
	bool (*must_pause)(const struct account_ref *account);
	bool (*may_resume)(const struct account_ref *account);
};

extern const struct buffer_ops receive_buffer_ops, fixed_queue_ops, pool_ops;

static inline struct receive_buffer *account_buffer(const struct account_ref *account)
{
	return &account->links->buffers[account->number];
}
