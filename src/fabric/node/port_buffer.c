/* A receive buffer that one lane of one port has to itself, with fixed levels for PFC. */
#include "fabric/node/buffer_ops.h"

/* The levels of a buffer are with the port that sends into it. */
static const struct link_kind *levels_of(const struct account_ref *account)
{
	return account->links->ports[account->links->peers[account->port].port].kind;
}

static uint64_t bytes_in(const struct account_ref *account)
{
	return account->links->buffers[account->number].bytes;
}

static bool note(const struct account_ref *account, uint32_t length, ps_t now)
{
	(void)now;
	return bytes_in(account) + length < levels_of(account)->pause_bytes;
}

static bool admit(const struct account_ref *account, uint32_t length)
{
	return bytes_in(account) + length <= levels_of(account)->buffer_bytes;
}

static bool must_pause(const struct account_ref *account)
{
	return bytes_in(account) >= levels_of(account)->pause_bytes;
}

static bool may_resume(const struct account_ref *account)
{
	return bytes_in(account) <= levels_of(account)->resume_bytes;
}

const struct buffer_ops port_buffer_ops = {note, admit, NULL, must_pause, may_resume};
