/* Frames to and from a descriptor that puts a virtio-net header before each. */
#pragma once

#include "ethdev/device.h"
#include "packet/super_frame.h"

/* Room for the longest super-frame, with its Ethernet header and two tags. */
#define VIRTIO_LONGEST_FRAME (UINT16_MAX + ETHERNET_HEADER_SIZE + 2 * VLAN_TAG_SIZE)

/* What one read() gives. A frame that fills it has been cut short. */
struct virtio_buffer {
	struct virtio_net_hdr header;
	uint8_t bytes[VIRTIO_LONGEST_FRAME + 1];
};

/* Cuts as many of the frames that are left as `most` allows, and returns their number. With
 * `users`, the count of those who use the super-frame's bytes, frames may share their payloads. */
unsigned virtio_take(struct device *device, struct super_frame *super, atomic_uint *users,
		     struct rte_mbuf **mbufs, unsigned most);

/* As device_ops.send(). A chain of mbufs is a train. */
void virtio_send(struct device *device, int fd, struct rte_mbuf **mbufs, unsigned count);
