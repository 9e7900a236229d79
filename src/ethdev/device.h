/* What a port is joined to, behind one interface. The drivers are in drivers/. */
#pragma once

#include <net/if.h>
#include <pthread.h>
#include <stdatomic.h>

#include "ethdev/port_spec.h"

#define DEVICE_BURST 64
/* A burst that is read may be longer, so that a super-frame's frames all enter at one time. */
#define DEVICE_LONGEST_BURST (2 * DEVICE_BURST)
#define DEVICE_ANY_MTU UINT16_MAX

/* The size of each ring between a queue's lcore and the fabric. */
#define DEVICE_RING_SIZE 1024

struct rte_mbuf;
struct rte_mempool;

struct device_link {
	bool up;
	uint32_t mtu;
	uint64_t rate_bps; /* Of a NIC's wire, or else 0. */
};

struct device_setting {
	const struct port_spec *specs; /* Of all ports. */
	unsigned n_specs, number;
	const struct topo *topo;
	const struct warnings *warnings;
	struct device *earlier; /* The port before this one, or NULL. */
};

/* A zeroed one is closed. */
struct device {
	const struct device_ops *ops;
	const struct port_spec *spec;
	struct device *earlier;
	void *driver; /* The driver's own state. */
	struct rte_mempool *pool;
	unsigned reserve;	/* The mbufs of its pool that it does not lend to the fabric. */
	uint32_t longest_frame; /* That one of its mbufs holds. */
	/* A queue is the share of the device's rings that one lcore serves: those whose number,
	 * modulo `n_queues`, is the queue's. A frame is sent on ring hash.rss % n_send_rings. */
	unsigned n_queues, n_send_rings;
	/* Queues on lcores hold it for each burst, and a driver takes it to change the rings. */
	pthread_rwlock_t rings_lock;
	char interface[IF_NAMESIZE]; /* The kernel's, or empty. */
	uint8_t mac[MAC_SIZE];	     /* The fabric's on this link. */
	bool takes_trains;	     /* See tcp_train.h. */
	bool unfinished_checksums;   /* A sender may have left them undone, and nothing says so. */
	/* Frames lost since it was opened: before weft read them, and after weft handed them on. */
	_Atomic uint64_t missed, refused, refused_bytes;
};

struct device_ops {
	size_t driver_size; /* `driver` is that many zeroed bytes at open(). */
	bool (*open)(struct device *device, const struct device_setting *setting,
		     struct error *error);
	void (*close)(struct device *device); /* Also after open() has failed. */
	/* Reads a burst. A frame that is too long for an mbuf has its true `pkt_len`, and only its
	 * first bytes. */
	unsigned (*receive)(struct device *device, unsigned queue, struct rte_mbuf **mbufs);
	/* Takes all the mbufs, and counts the frames that the device does not. */
	void (*send)(struct device *device, unsigned queue, struct rte_mbuf **mbufs,
		     unsigned count);
	struct device_link (*link)(struct device *device);

	/* The rest may be NULL. */
	/* A descriptor that is readable when the queue has frames. Without one, it is polled. */
	int (*descriptor)(const struct device *device, unsigned queue);
	/* Adds what the device itself has counted to `missed` and `refused`. */
	void (*count_losses)(struct device *device);
	/* Called every few milliseconds while the fabric is awake. */
	void (*tend)(struct device *device);
};

/* How much of EAL's memory it takes. */
size_t device_memory(const struct port_spec *spec, uint32_t max_frame);

/* Close it even if this fails. */
bool device_open(struct device *device, const struct device_setting *setting, struct error *error);

/* Devices hold each other's mbufs, so close all of them before freeing the pool of any. */
void device_close(struct device *device);
void device_free_pool(struct device *device);

/* Returns -1 if the queue must be polled. */
int device_descriptor(const struct device *device, unsigned queue);

/* Whether it can spare the mbufs of a burst while their frames cross the fabric. */
bool device_may_lend(const struct device *device);

/* The rest are for drivers. The pool has room for `held` mbufs that the driver keeps. */
bool device_make_pool(struct device *device, unsigned held, int socket, struct error *error);

/* These count frames that the device did not take. The second frees them too. */
void device_count_refused(struct device *device, const struct rte_mbuf *mbuf);
void device_refuse(struct device *device, struct rte_mbuf **mbufs, unsigned count);

/* The next of a queue's rings, which take turns. The queue has at least one. */
static inline unsigned device_next_ring(const struct device *device, unsigned queue, unsigned *turn,
					unsigned n_rings)
{
	*turn = queue + *turn + device->n_queues < n_rings ? *turn + device->n_queues : 0;
	return queue + *turn;
}

/* Sets the error for a device that cannot be opened, and yields false. */
bool device_failed(const struct device *device, const char *cause, struct error *error);
