/* A lossy lane's queue that has a fixed size, and holds the lane's backlog. */
#include "fabric/node/buffer_ops.h"

static bool admit(const struct account_ref *account, uint32_t length)
{
	const struct links *links = account->links;

	return links->backlogs[account->number].bytes + length <=
	       links->ports[account->port].kind->buffer_bytes;
}

/* A backlog includes the frames that its port has yet to be found to have sent. */
static bool note(const struct account_ref *account, uint32_t length, ps_t now)
{
	(void)now;
	return admit(account, length);
}

const struct buffer_ops fixed_queue_ops = {.note = note, .admit = admit};
