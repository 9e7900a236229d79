/*
 * A port's way to its device. With one queue, the fabric's thread calls the device. With several,
 * each has an lcore, which reads, parses and writes frames, and is joined to the fabric's thread by
 * a ring each way. A flow keeps to one queue in each direction, so its frames keep their order.
 */
#pragma once

#include "ethdev/device.h"

/* Start from one that is zeroed but for `device`. */
struct queues {
	struct device *device;
	struct queue_lcore *lcores;
	unsigned n_lcores, turn;
};

/* How many lcores the port takes. */
unsigned queues_count_lcores(const struct port_spec *spec);

/* Takes the lcores before `*next_lcore`, by their index, and moves that down. The device is open.
 * Stop them even if this fails. */
bool queues_start(struct queues *queues, unsigned *next_lcore, struct error *error);
void queues_stop(struct queues *queues);

/* Gives a burst. Each frame has its hash.rss, and the headers of its frame_detail(). */
unsigned queues_receive(struct queues *queues, struct rte_mbuf **mbufs);

/* Takes up to DEVICE_BURST mbufs. */
void queues_send(struct queues *queues, struct rte_mbuf **mbufs, unsigned count);

/* Waits until the device has been handed all that was sent. */
void queues_drain(struct queues *queues);

/* A descriptor that is readable when frames wait, or -1 if the port must be polled. */
int queues_descriptor(const struct queues *queues);
