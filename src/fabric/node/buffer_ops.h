/* What a switch asks of its kind of buffer. Each kind is one file, and a row in buffer.c. */
#pragma once

#include "fabric/link/link.h"

/* What a frame counts against: a lane of the port that it came in by or, if it is lossy, a lane of
 * the port that it waits at. */
struct account_ref {
	const struct links *links; /* A shard's copy. */
	struct pool *pool;	   /* The switch's, or NULL. */
	uint32_t port, number;	   /* The number is the lane's index across the fabric. */
};

/* An account's bytes are in its struct receive_buffer. They change after admit() and note(), and
 * before release(). */
struct buffer_ops {
	/* Takes a frame in if it would fit, and cause no pause, even had none left. Returns whether
	 * it did. The account is not pausing. */
	bool (*note)(const struct account_ref *account, uint32_t length, ps_t now);

	/* For the rest, the switch has counted out all that has left. */
	bool (*admit)(const struct account_ref *account, uint32_t length);
	void (*release)(const struct account_ref *account, uint32_t length,
			ps_t now); /* Or NULL. */
	bool (*must_pause)(const struct account_ref *account);
	bool (*may_resume)(const struct account_ref *account);
};

extern const struct buffer_ops port_buffer_ops, pool_ops;
