/* A receive buffer that one lane of one port has to itself, with fixed levels for PFC. */
#include "fabric/node/buffer_ops.h"

/* The levels of a buffer are with the port that sends into it. */
static const struct link_kind *levels_of(const struct account_ref *account)
{
	return account->links->ports[account->links->peers[account->port].port].kind;
}

/* Counts a frame in if the buffer then holds no more than `most`. */
static bool take(const struct account_ref *account, uint32_t length, uint64_t most)
{
	struct receive_buffer *buffer = account_buffer(account);
	bool fits = (uint64_t)buffer->bytes + length <= most;

	buffer->bytes += fits ? length : 0;
	return fits;
}

static bool note(const struct account_ref *account, uint32_t length, ps_t now)
{
	(void)now;
	return !account_buffer(account)->pausing &&
	       take(account, length, levels_of(account)->pause_bytes - 1);
}

static bool admit(const struct account_ref *account, uint32_t length)
{
	return take(account, length, levels_of(account)->buffer_bytes);
}

static void release(const struct account_ref *account, uint32_t length, ps_t now)
{
	(void)now;
	account_buffer(account)->bytes -= length;
}

static bool must_pause(const struct account_ref *account)
{
	return account_buffer(account)->bytes >= levels_of(account)->pause_bytes;
}

static bool may_resume(const struct account_ref *account)
{
	return account_buffer(account)->bytes <= levels_of(account)->resume_bytes;
}

const struct buffer_ops receive_buffer_ops = {note, admit, release, must_pause, may_resume};
