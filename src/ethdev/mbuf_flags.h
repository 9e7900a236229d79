/* What ports note in an mbuf's `ol_flags`. DPDK hands out its free flags from the other end. */
#pragma once

#include <assert.h>

#include <rte_mbuf.h>

#include "packet/shared_payload.h"

/* See tcp_train.h. */
#define MBUF_IN_TRAIN RTE_MBUF_F_LAST_FREE
#define MBUF_MORE_OF_TRAIN (RTE_MBUF_F_LAST_FREE >> 1)

/* A routed port took a VLAN tag out of the frame, and `vlan_tci` holds it. */
#define MBUF_WAS_TAGGED (RTE_MBUF_F_LAST_FREE >> 2)

/* The port made the frame, as for ARP, so the report does not count it. */
#define MBUF_PORTS_OWN (RTE_MBUF_F_LAST_FREE >> 3)

static_assert(MBUF_SHARES_PAYLOAD < MBUF_PORTS_OWN,
	      "a shared payload's flag is below all of these");

/* Carries over to a copy of a frame what ports have noted of it. */
static inline void mbuf_copy_notes(struct rte_mbuf *copy, const struct rte_mbuf *mbuf)
{
	copy->ol_flags = mbuf->ol_flags & (MBUF_IN_TRAIN | MBUF_MORE_OF_TRAIN | MBUF_WAS_TAGGED);
	copy->tx_offload = mbuf->tx_offload;
	copy->vlan_tci = mbuf->vlan_tci;
	copy->hash.rss = mbuf->hash.rss;
}
