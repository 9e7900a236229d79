/*
 * The frames that are cut from a TCP super-frame are most often joined again at the far port, and
 * then nothing reads their payloads or their checksums on the way. So such a frame's mbuf may hold
 * only its headers, with its payload still in the buffer that the super-frame was read into. Its
 * lengths are those of the whole frame. Whatever needs more than its headers calls
 * shared_payload_fill() first, and whatever frees it calls shared_payload_drop().
 */
#pragma once

#include <stdatomic.h>

#include <rte_mbuf.h>

/* In `ol_flags`, beside those of ethdev/mbuf_flags.h. The mbuf has its three header lengths. */
#define MBUF_SHARES_PAYLOAD (RTE_MBUF_F_LAST_FREE >> 4)

/* It is kept in the mbuf, where the payload would begin. */
struct shared_payload {
	const uint8_t *bytes;
	atomic_uint *users; /* Of the buffer, which may be used again when this is 0. */
};

static inline uint8_t *mbuf_payload_place(const struct rte_mbuf *mbuf)
{
	return rte_pktmbuf_mtod(mbuf, uint8_t *) + mbuf->l2_len + mbuf->l3_len + mbuf->l4_len;
}

/* The frame is already counted among the users. */
static inline void shared_payload_set(struct rte_mbuf *mbuf, struct shared_payload payload)
{
	memcpy(mbuf_payload_place(mbuf), &payload, sizeof(payload));
	mbuf->ol_flags |= MBUF_SHARES_PAYLOAD;
}

/* Where the payload of a frame with header lengths is. `users` is NULL if it is in the mbuf. */
static inline struct shared_payload shared_payload_of(const struct rte_mbuf *mbuf)
{
	struct shared_payload payload = {mbuf_payload_place(mbuf), NULL};

	if (mbuf->ol_flags & MBUF_SHARES_PAYLOAD)
		memcpy(&payload, payload.bytes, sizeof(payload));
	return payload;
}

/* Lets go of the payloads that a chain's frames share, unread. */
void shared_payload_drop(struct rte_mbuf *chain);

void shared_payload_copy_in(struct rte_mbuf *mbuf);

/* Makes any frame whole, with its TCP checksum. */
static inline void shared_payload_fill(struct rte_mbuf *mbuf)
{
	if (__builtin_expect(!!(mbuf->ol_flags & MBUF_SHARES_PAYLOAD), 0))
		shared_payload_copy_in(mbuf);
}
