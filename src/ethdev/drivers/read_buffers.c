#include "ethdev/drivers/read_buffers.h"

#include <stdlib.h>

/* The first that is free is the likeliest to be in the cache. */
struct virtio_buffer *read_buffers_find(struct read_buffers *buffers, atomic_uint **users)
{
	size_t first = 0;

	while (first < MOST_READ_BUFFERS && buffers->users[first])
		first++;
	if (first < MOST_READ_BUFFERS && !buffers->items[first])
		buffers->items[first] = malloc(sizeof(struct virtio_buffer));
	*users = first < MOST_READ_BUFFERS && buffers->items[first] ? &buffers->users[first] : NULL;
	return *users ? buffers->items[first] : &buffers->spare;
}

void read_buffers_clear(struct read_buffers *buffers)
{
	for (size_t i = 0; i < MOST_READ_BUFFERS; i++)
		free(buffers->items[i]);
}
