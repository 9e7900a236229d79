/* Takes mbufs from the devices' pools, and gives them back, a burst at a time. DPDK's own functions
 * set and test each mbuf's every field, which costs as much as copying a small frame does. */
#pragma once

#include <rte_mbuf.h>

#include "ethdev/device.h"
#include "packet/shared_payload.h"

/* Takes all `count` or none. Ready each with mbuf_hold() before any other use. */
static inline bool mbufs_take(struct rte_mempool *pool, struct rte_mbuf **mbufs, unsigned count)
{
	return !rte_mempool_get_bulk(pool, (void **)mbufs, count);
}

/* Makes a new mbuf that of a frame of `length` bytes, of which it holds `size`, and returns where
 * those go. Fields that only `ol_flags` give a meaning keep their old values. */
static inline uint8_t *mbuf_hold(struct rte_mbuf *mbuf, uint32_t length, uint32_t size)
{
	mbuf->data_off = RTE_PKTMBUF_HEADROOM;
	mbuf->ol_flags = 0;
	mbuf->pkt_len = length;
	mbuf->data_len = (uint16_t)size;
	return (uint8_t *)mbuf->buf_addr + RTE_PKTMBUF_HEADROOM;
}

/* Whether it is in no chain and shares no buffer, so that its pool can take it as it is. */
static inline bool mbuf_is_plain(const struct rte_mbuf *mbuf)
{
	return mbuf->refcnt == 1 && mbuf->nb_segs == 1 &&
	       !(mbuf->ol_flags &
		 (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL | MBUF_SHARES_PAYLOAD));
}

/* Frees any mbuf or chain. */
static inline void mbuf_free(struct rte_mbuf *mbuf)
{
	shared_payload_drop(mbuf);
	rte_pktmbuf_free_bulk(&mbuf, 1);
}

/* The same for up to DEVICE_LONGEST_BURST mbufs, but it overwrites the array.
 * Frames from several ports come mixed, so each pass picks out one pool's. */
static inline void mbufs_free(struct rte_mbuf **mbufs, unsigned count)
{
	for (struct rte_mbuf **end = mbufs + count, **left; mbufs < end; end = left) {
		struct rte_mempool *pool = (*mbufs)->pool;
		void *picked[DEVICE_LONGEST_BURST];
		size_t n_picked = 0;

		left = mbufs;
		for (struct rte_mbuf **next = mbufs; next < end; next++) {
			struct rte_mbuf *mbuf = *next;

			if (__builtin_expect(mbuf->pool != pool, 0))
				*left++ = mbuf;
			else if (__builtin_expect(mbuf_is_plain(mbuf), 1))
				picked[n_picked++] = mbuf;
			else
				mbuf_free(mbuf);
		}
		rte_mempool_put_bulk(pool, picked, (unsigned)n_picked);
	}
}
