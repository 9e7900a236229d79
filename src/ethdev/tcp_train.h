/*
 * A train is frames of TCP data that follow each other, as those cut from one super-frame do. The
 * fabric carries each on its own. At the far port, those that arrive in order and alike are
 * chained, and the kernel takes the chain as one super-frame, as it would from a NIC with GRO. That
 * is what makes a tap fast: the kernel's cost is by the call, not by the byte. A loss, an ECN mark
 * or reordering ends a chain. The end of a super-frame does not, so the further a busy machine
 * falls behind, the less each frame costs it.
 *
 * Each mbuf of a train has MBUF_IN_TRAIN, its three header lengths, and its flow's hash.rss. All
 * but the last of a super-frame have MBUF_MORE_OF_TRAIN.
 */
#pragma once

#include <linux/virtio_net.h>

#include "base/time.h"
#include "ethdev/mbuf_flags.h"
#include "packet/ip.h"

#define TRAIN_MOST_FRAMES 64

/* The frames of a train that have arrived so far. A zeroed one is empty. */
struct tcp_train {
	struct rte_mbuf *head, *tail;
	uint32_t next_sequence;
	uint8_t common[TRAIN_MOST_HEADER]; /* The headers, without what differs between frames. */
	ps_t arrivals[TRAIN_MOST_FRAMES];  /* Modulo 2^64. */
};

/* Adds a frame, unless it does not follow the last. An empty train takes any frame of a train. */
bool tcp_train_add(struct tcp_train *train, struct rte_mbuf *mbuf, wide_ps at);

/* Whether no more frames can follow. */
bool tcp_train_is_full(const struct tcp_train *train);

/* Writes the headers of a chain's super-frame, and returns their size. Each frame's payload is
 * what follows that many bytes. */
uint32_t tcp_train_headers(const struct rte_mbuf *chain, struct virtio_net_hdr *virtio,
			   uint8_t headers[TRAIN_MOST_HEADER]);
