/* The buffers that a tap reads into. One is in use while frames share their payloads with it: see
 * packet/shared_payload.h. */
#pragma once

#include <stdatomic.h>

#include "ethdev/drivers/virtio_io.h"

/* Enough for the mbufs that a device lends, if they are of jumbo frames. */
#define MOST_READ_BUFFERS 256

/* A zeroed one is empty. */
struct read_buffers {
	struct virtio_buffer *items[MOST_READ_BUFFERS];
	atomic_uint users[MOST_READ_BUFFERS];
	struct virtio_buffer spare;
};

/* A buffer that no frame uses. Sets `*users` to its count of users, or to NULL if it is the spare
 * buffer, which must not be shared. */
struct virtio_buffer *read_buffers_find(struct read_buffers *buffers, atomic_uint **users);

void read_buffers_clear(struct read_buffers *buffers);
