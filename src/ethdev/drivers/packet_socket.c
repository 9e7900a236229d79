/* An interface that exists, through packet sockets. Frames come in a ring that is shared with the
 * kernel. One that is longer than a slot also waits whole on the socket, and is read from there. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include <rte_memory.h>

#include "base/array.h"
#include "ethdev/drivers/drivers.h"
#include "ethdev/drivers/interface.h"
#include "ethdev/drivers/virtio_io.h"
#include "packet/bytes.h"

#define RING_BYTES (16 << 20)
#define BLOCK_BYTES (64 << 10)
#define SLOT_HEADER 128
#define LEAST_SLOT 2048
#define LONGEST_SLOT 16384
#define SOCKET_BYTES (16 << 20)

struct packet_queue {
	int fd;
	uint8_t *ring;
	uint32_t slot_size, next_slot;
	struct tpacket2_hdr *held; /* The slot that `super` is cut from, or NULL. */
	struct super_frame super;
	struct virtio_buffer buffer;
};

struct packet_socket {
	struct interface interface;
	struct packet_queue *queues;
	unsigned n_open;
};

static bool set_option(int fd, int level, int name, int value)
{
	return !setsockopt(fd, level, name, &value, sizeof(value));
}

/* PACKET_IGNORE_OUTGOING does nothing to a socket in a fanout group. */
static bool ignore_outgoing(int fd)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_PKTTYPE),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PACKET_OUTGOING, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
	};
	struct sock_fprog filter = {ARRAY_LENGTH(steps), steps};

	return !setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter));
}

static bool map_ring(struct packet_queue *queue, uint32_t mtu)
{
	queue->slot_size = MIN(MAX(rte_align32pow2(mtu + SLOT_HEADER), LEAST_SLOT), LONGEST_SLOT);

	struct tpacket_req shape = {BLOCK_BYTES, RING_BYTES / BLOCK_BYTES, queue->slot_size,
				    RING_BYTES / queue->slot_size};

	if (setsockopt(queue->fd, SOL_PACKET, PACKET_RX_RING, &shape, sizeof(shape)))
		return false;

	void *ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, queue->fd, 0);

	queue->ring = ring == MAP_FAILED ? NULL : ring;
	return queue->ring;
}

/* These set errno if they fail. */
static bool open_queue(struct packet_queue *queue, const struct interface *interface, bool bypass)
{
	struct sockaddr_ll address = {AF_PACKET, htobe16(ETH_P_ALL),
				      .sll_ifindex = (int)interface->index};
	int fd = queue->fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	/* Only root may pass the system's limits on a socket's buffers. */
	return fd >= 0 && set_option(fd, SOL_PACKET, PACKET_VERSION, TPACKET_V2) &&
	       set_option(fd, SOL_PACKET, PACKET_VNET_HDR, 1) &&
	       set_option(fd, SOL_PACKET, PACKET_COPY_THRESH, 1) &&
	       set_option(fd, SOL_PACKET, PACKET_QDISC_BYPASS, bypass) &&
	       (set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BYTES) ||
		set_option(fd, SOL_SOCKET, SO_RCVBUF, SOCKET_BYTES)) &&
	       (set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, SOCKET_BYTES) ||
		set_option(fd, SOL_SOCKET, SO_SNDBUF, SOCKET_BYTES)) &&
	       ignore_outgoing(fd) && map_ring(queue, interface_link(interface).mtu) &&
	       !bind(fd, (struct sockaddr *)&address, sizeof(address));
}

/* Has the kernel share flows out by their hash. `group` is 0 until the first socket has made it. */
static bool join_fanout(int fd, int *group)
{
	socklen_t size = sizeof(*group);
	int first = (PACKET_FANOUT_HASH | PACKET_FANOUT_FLAG_UNIQUEID) << 16;

	if (*group)
		return set_option(fd, SOL_PACKET, PACKET_FANOUT, *group & 0xffff);
	if (!set_option(fd, SOL_PACKET, PACKET_FANOUT, first) ||
	    getsockopt(fd, SOL_PACKET, PACKET_FANOUT, group, &size))
		return false;
	*group |= first;
	return true;
}

static bool open_queues(struct device *device)
{
	struct packet_socket *driver = device->driver;
	unsigned index = if_nametoindex(device->spec->subject);
	int group = 0;

	if (!index || !interface_open(&driver->interface, index))
		return false;
	while (driver->n_open < device->n_queues) {
		struct packet_queue *queue = &driver->queues[driver->n_open++];

		if (!open_queue(queue, &driver->interface, device->spec->driver.qdisc_bypass) ||
		    (device->n_queues > 1 && !join_fanout(queue->fd, &group)))
			return false;
	}
	return true;
}

static bool packet_open(struct device *device, const struct device_setting *setting,
			struct error *error)
{
	struct packet_socket *driver = device->driver;

	(void)setting;
	driver->queues = calloc(device->n_queues, sizeof(*driver->queues));
	if (!driver->queues)
		return error_no_memory(error);
	if (!open_queues(device))
		return device_failed(device, strerror(errno), error);
	snprintf(device->interface, sizeof(device->interface), "%s", device->spec->subject);
	device->takes_trains = device->spec->offload;
	return device_make_pool(device, 0, SOCKET_ID_ANY, error);
}

static void packet_close(struct device *device)
{
	struct packet_socket *driver = device->driver;

	for (unsigned i = 0; i < driver->n_open; i++) {
		if (driver->queues[i].ring)
			munmap(driver->queues[i].ring, RING_BYTES);
		if (driver->queues[i].fd >= 0)
			close(driver->queues[i].fd);
	}
	interface_close(&driver->interface);
	free(driver->queues);
}

static struct packet_queue *queue_of(const struct device *device, unsigned queue)
{
	return &((const struct packet_socket *)device->driver)->queues[queue];
}

/* The first read after the interface has gone down gives only that news. */
static bool read_whole(struct packet_queue *queue, uint32_t size)
{
	size_t room = sizeof(queue->buffer.header) + sizeof(queue->buffer.bytes);
	ssize_t got = recv(queue->fd, &queue->buffer, room, 0);

	if (got < 0 && errno == ENETDOWN)
		got = recv(queue->fd, &queue->buffer, room, 0);
	return got == (ssize_t)(sizeof(queue->buffer.header) + size);
}

/* The kernel has taken the outer VLAN tag out of the frame. It goes back in, and the MAC addresses
 * move into the room that the virtio-net header had. */
static uint8_t *restore_tag(const struct tpacket2_hdr *slot, uint8_t *bytes)
{
	uint8_t *start = memmove(bytes - VLAN_TAG_SIZE, bytes, ETHER_TYPE_AT);

	store_be16(start + ETHER_TYPE_AT,
		   slot->tp_status & TP_STATUS_VLAN_TPID_VALID ? slot->tp_vlan_tpid : ETH_P_8021Q);
	store_be16(start + ETHER_TYPE_AT + 2, slot->tp_vlan_tci);
	return start;
}

static bool load_slot(struct packet_queue *queue, struct tpacket2_hdr *slot)
{
	uint8_t *bytes = (uint8_t *)slot + slot->tp_mac;
	uint32_t size = slot->tp_len;
	struct virtio_net_hdr header;

	memcpy(&header, bytes - sizeof(header), sizeof(header));
	if (slot->tp_status & TP_STATUS_COPY) {
		if (!read_whole(queue, size))
			return false;
		bytes = queue->buffer.bytes;
	} else if (slot->tp_snaplen < size) {
		return false;
	}
	if (slot->tp_status & TP_STATUS_VLAN_VALID) {
		bytes = restore_tag(slot, bytes);
		size += VLAN_TAG_SIZE;
		header.csum_start += VLAN_TAG_SIZE;
	}
	return super_frame_load(&queue->super, &header, bytes, size);
}

static unsigned packet_receive(struct device *device, unsigned number, struct rte_mbuf **mbufs)
{
	struct packet_queue *queue = queue_of(device, number);
	unsigned count = 0;

	for (;;) {
		count += virtio_take(device, &queue->super, NULL, mbufs + count,
				     DEVICE_LONGEST_BURST - count);
		if (queue->super.frames_left)
			return count;
		if (queue->held)
			__atomic_store_n(&queue->held->tp_status, TP_STATUS_KERNEL,
					 __ATOMIC_RELEASE);
		queue->held = NULL;

		struct tpacket2_hdr *slot = (void *)(queue->ring + queue->next_slot);

		if (count >= DEVICE_BURST ||
		    !(__atomic_load_n(&slot->tp_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER))
			return count;
		queue->held = slot;
		queue->next_slot = (queue->next_slot + queue->slot_size) % RING_BYTES;
		if (!load_slot(queue, slot))
			device->missed++;
	}
}

static int packet_descriptor(const struct device *device, unsigned queue)
{
	return queue_of(device, queue)->fd;
}

static void packet_send(struct device *device, unsigned queue, struct rte_mbuf **mbufs,
			unsigned count)
{
	virtio_send(device, queue_of(device, queue)->fd, mbufs, count);
}

/* An interface that goes down leaves an error on each socket, which would fail a later write and
 * end every sleep. Reading it clears it. */
static void packet_clear_errors(struct device *device)
{
	for (unsigned i = 0; i < device->n_queues; i++) {
		int cause;

		getsockopt(queue_of(device, i)->fd, SOL_SOCKET, SO_ERROR, &cause,
			   &(socklen_t){sizeof(cause)});
	}
}

static struct device_link packet_link(struct device *device)
{
	struct netlink_link link =
		interface_link(&((const struct packet_socket *)device->driver)->interface);

	packet_clear_errors(device);
	return (struct device_link){link.up, .mtu = link.mtu};
}

static void packet_count_losses(struct device *device)
{
	for (unsigned i = 0; i < device->n_queues; i++) {
		struct tpacket_stats stats;

		if (!getsockopt(queue_of(device, i)->fd, SOL_PACKET, PACKET_STATISTICS, &stats,
				&(socklen_t){sizeof(stats)}))
			device->missed += stats.tp_drops;
	}
}

const struct device_ops packet_socket_ops = {
	sizeof(struct packet_socket),
	packet_open,
	packet_close,
	packet_receive,
	packet_send,
	packet_link,
	.descriptor = packet_descriptor,
	.count_losses = packet_count_losses,
	.tend = packet_clear_errors,
};
