/* A tap that weft makes: in its own network namespace, or as a host's interface in another. The
 * kernel removes it, with its addresses and routes, when the descriptor closes. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/if_tun.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rte_memory.h>

#include "ethdev/addresses.h"
#include "ethdev/drivers/drivers.h"
#include "ethdev/drivers/read_buffers.h"
#include "ethdev/host_interface.h"

/* Frames wait in the kernel while weft's thread is not running. */
#define QUEUE_LENGTH 10000
#define DEFAULT_MTU 1500

struct tap {
	int fd;
	struct host_interface interface; /* Its socket follows the tap to other namespaces. */
	uint64_t dropped;		 /* By the kernel, at the last count. */
	struct super_frame super;
	atomic_uint *users; /* Of the buffer that `super` is in, or NULL. */
	struct read_buffers buffers;
};

/* In the calling thread's network namespace. */
static void find_interface(void *context)
{
	struct tap *tap = context;
	struct ifreq request = {0};

	netlink_close(tap->interface.socket);
	tap->interface.socket = netlink_open();
	tap->interface.index =
		ioctl(tap->fd, TUNGETIFF, &request) ? 0 : if_nametoindex(request.ifr_name);
}

/* Sets errno if it fails. */
static bool make_tap(struct device *device, const char *name)
{
	const struct port_spec *spec = device->spec;
	struct tap *tap = device->driver;
	struct ifreq request = {.ifr_flags =
					(short)(IFF_TAP | IFF_NO_PI | IFF_VNET_HDR | IFF_TUN_EXCL)};
	unsigned long offloads = TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6 | TUN_F_TSO_ECN;

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	tap->fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (tap->fd < 0 || ioctl(tap->fd, TUNSETIFF, &request) ||
	    ioctl(tap->fd, TUNSETOFFLOAD, spec->offload ? offloads : 0))
		return false;
	memcpy(device->interface, request.ifr_name, sizeof(device->interface));
	device->takes_trains = spec->offload;
	find_interface(tap);
	return tap->interface.socket &&
	       netlink_set_sizes(tap->interface.socket, tap->interface.index,
				 spec->mtu == KEY_UNSET ? DEFAULT_MTU : (uint32_t)spec->mtu,
				 QUEUE_LENGTH);
}

static bool tap_open(struct device *device, const struct device_setting *setting,
		     struct error *error)
{
	struct tap *tap = device->driver;

	(void)setting;
	if (!make_tap(device, device->spec->subject) ||
	    !netlink_set_flags(tap->interface.socket, tap->interface.index, IFF_UP))
		return device_failed(device, strerror(errno), error);
	return device_make_pool(device, 0, SOCKET_ID_ANY, error);
}

struct joining {
	struct device *device;
	const struct device_setting *setting;
	int cause; /* An errno, or 0. */
};

static bool make_host(struct device *device, const struct device_setting *setting)
{
	struct tap *tap = device->driver;
	struct ifreq request = {.ifr_hwaddr.sa_family = 1 /* Ethernet. */};

	memcpy(request.ifr_hwaddr.sa_data, device->spec->mac, MAC_SIZE);
	if (!make_tap(device, "weft%d") || ioctl(tap->fd, SIOCSIFHWADDR, &request))
		return false;
	tap->interface.has_ipv6 = host_interface_enable_ipv6(device->interface);
	if (!host_interface_address(&tap->interface, setting->topo, device->spec->hosts.items[0],
				    device->mac) ||
	    !host_interface_route_nodes(&tap->interface, setting->topo))
		return false;
	for (unsigned i = 0; i < setting->n_specs; i++)
		if (i != setting->number &&
		    !host_interface_route_prefixes(&tap->interface, setting->specs[i].prefixes))
			return false;
	return true;
}

static void join(void *context)
{
	struct joining *joining = context;

	joining->cause = make_host(joining->device, joining->setting) ? 0 : errno;
}

/* By a path, by the name that `ip netns` knows, or by a process in it. */
static int open_netns(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", strchr(name, '/') ? "" : "/run/netns/", name);
	if (access(path, F_OK) && !name[strspn(name, "0123456789")])
		snprintf(path, sizeof(path), "/proc/%s/ns/net", name);
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool netns_open(struct device *device, const struct device_setting *setting,
		       struct error *error)
{
	struct joining joining = {.device = device, .setting = setting};
	int netns = open_netns(device->spec->subject);

	((struct tap *)device->driver)->fd = -1;
	if (netns < 0 || !netns_visit(netns, join, &joining))
		joining.cause = errno;
	if (netns >= 0)
		close(netns);
	if (joining.cause)
		return device_failed(device, strerror(joining.cause), error);
	return device_make_pool(device, 0, SOCKET_ID_ANY, error);
}

static void tap_close(struct device *device)
{
	struct tap *tap = device->driver;

	netlink_close(tap->interface.socket);
	if (tap->fd >= 0)
		close(tap->fd);
	read_buffers_clear(&tap->buffers);
}

static unsigned tap_receive(struct device *device, unsigned queue, struct rte_mbuf **mbufs)
{
	struct tap *tap = device->driver;
	unsigned count = virtio_take(device, &tap->super, tap->users, mbufs, DEVICE_LONGEST_BURST);

	(void)queue;
	while (count < DEVICE_BURST && !tap->super.frames_left) {
		struct virtio_buffer *buffer = read_buffers_find(&tap->buffers, &tap->users);
		ssize_t size =
			read(tap->fd, buffer, sizeof(buffer->header) + sizeof(buffer->bytes)) -
			(ssize_t)sizeof(buffer->header);

		if (size < 0)
			break;
		if (size > VIRTIO_LONGEST_FRAME ||
		    !super_frame_load(&tap->super, &buffer->header, buffer->bytes, (uint32_t)size))
			device->missed++;
		count += virtio_take(device, &tap->super, tap->users, mbufs + count,
				     DEVICE_LONGEST_BURST - count);
	}
	return count;
}

static int tap_descriptor(const struct device *device, unsigned queue)
{
	(void)queue;
	return ((const struct tap *)device->driver)->fd;
}

static void tap_send(struct device *device, unsigned queue, struct rte_mbuf **mbufs, unsigned count)
{
	virtio_send(device, tap_descriptor(device, queue), mbufs, count);
}

static bool ask_kernel(const struct tap *tap, struct netlink_link *link)
{
	return tap->interface.socket &&
	       netlink_get_link(tap->interface.socket, tap->interface.index, link);
}

/* Returns false if the tap is gone, or is in a namespace that weft may not enter. */
static bool look(struct tap *tap, struct netlink_link *link)
{
	if (ask_kernel(tap, link))
		return true;

	int netns = ioctl(tap->fd, TUNGETDEVNETNS);

	if (netns < 0)
		return false;
	netns_visit(netns, find_interface, tap);
	close(netns);
	return ask_kernel(tap, link);
}

/* Where the kernel will not say, a write shows whether the tap is up. */
static struct device_link tap_link(struct device *device)
{
	struct netlink_link link;

	return look(device->driver, &link) ? (struct device_link){link.up, .mtu = link.mtu}
					   : (struct device_link){true, .mtu = DEVICE_ANY_MTU};
}

static void tap_count_losses(struct device *device)
{
	struct tap *tap = device->driver;
	struct netlink_link link;

	if (!look(tap, &link))
		return;
	device->missed += link.tx_dropped - tap->dropped;
	tap->dropped = link.tx_dropped;
}

const struct device_ops tap_ops = {
	sizeof(struct tap),
	tap_open,
	tap_close,
	tap_receive,
	tap_send,
	tap_link,
	.descriptor = tap_descriptor,
	.count_losses = tap_count_losses,
};

const struct device_ops netns_ops = {
	sizeof(struct tap),
	netns_open,
	tap_close,
	tap_receive,
	tap_send,
	tap_link,
	.descriptor = tap_descriptor,
	.count_losses = tap_count_losses,
};
