/* A memif's socket: who the peer is, and which rings it has. A server takes as many rings as its
 * client offers. Either end waits for the next peer when one has gone. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <rte_mbuf.h>

#include "base/memory.h"
#include "ethdev/drivers/drivers.h"
#include "ethdev/drivers/memif_rings.h"
#include "ethdev/drivers/socket_path.h"

/* How many calls of memif_tend() a caller has to say which port it wants. */
#define GREETING_PATIENCE 400

struct memif {
	enum {
		MEMIF_ALONE,
		MEMIF_AGREEING,
		MEMIF_UP,
		MEMIF_DRAINING, /* The peer has gone, and its last frames are being read. */
	} state;
	struct memif_rings *rings;
	const struct warnings *warnings;
	bool warned;
	int peer;
	unsigned turns[PORT_MOST_QUEUES];
	/* Servers at one path differ by their id. The first has the socket, and leads a list. */
	int listener, caller;
	unsigned caller_waited;
	struct device *next_server;
	/* A client's. */
	int region_fd;
	unsigned step;
};

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static socklen_t write_address(const struct port_spec *spec, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	snprintf(address->sun_path + spec->driver.abstract,
		 sizeof(address->sun_path) - spec->driver.abstract, "%s", spec->subject);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(spec->subject));
}

/* `fd` goes with the message, unless it is negative. */
static void tell(int peer, struct memif_message message, int fd)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = {0};
	struct msghdr header = {.msg_iov = &(struct iovec){&message, sizeof(message)},
				.msg_iovlen = 1};

	if (fd >= 0) {
		header.msg_control = control;
		header.msg_controllen = sizeof(control);
		*CMSG_FIRSTHDR(&header) =
			(struct cmsghdr){CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};
		memcpy(CMSG_DATA(CMSG_FIRSTHDR(&header)), &fd, sizeof(fd));
	}
	sendmsg(peer, &header, MSG_NOSIGNAL);
}

/* Returns false if no message waits. A hang-up reads as a DISCONNECT with no reason. */
static bool hear(int peer, struct memif_message *message, int *fd)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(*fd))];
	struct msghdr header = {.msg_iov = &(struct iovec){message, sizeof(*message)},
				.msg_iovlen = 1,
				.msg_control = control,
				.msg_controllen = CMSG_LEN(sizeof(*fd))};
	ssize_t size = recvmsg(peer, &header, MSG_CMSG_CLOEXEC);

	*fd = -1;
	if (size < 0 && errno == EAGAIN)
		return false;
	if (size >= 0 && CMSG_FIRSTHDR(&header))
		memcpy(fd, CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof(*fd));
	if (size != sizeof(*message))
		*message = (struct memif_message){.type = MEMIF_DISCONNECT};
	return true;
}

static void warn_once(struct device *device, const char *what, const char *reason)
{
	struct memif *memif = device->driver;

	if (!memif->warned)
		warnings_add(memif->warnings, "%s: %s: %.96s", device->spec->device, what, reason);
	memif->warned = true;
}

static void refuse(struct device *device, int peer, const char *reason)
{
	struct memif_message message = {.type = MEMIF_DISCONNECT};

	snprintf(message.disconnect.reason, sizeof(message.disconnect.reason), "%s", reason);
	tell(peer, message, -1);
	warn_once(device, "a peer was refused", reason);
}

/* Queues on lcores use the rings only while the state says that they may. */
static void set_state(struct device *device, unsigned state)
{
	struct memif *memif = device->driver;

	pthread_rwlock_wrlock(&device->rings_lock);
	memif->state = state;
	device->n_send_rings = state == MEMIF_UP ? MAX(memif->rings->out.count, 1) : 1;
	pthread_rwlock_unlock(&device->rings_lock);
}

static void hang_up(struct device *device)
{
	struct memif *memif = device->driver;
	bool was_up = memif->state == MEMIF_UP;

	set_state(device, was_up ? MEMIF_DRAINING : MEMIF_ALONE);
	if (was_up)
		memif_count_unread(device, memif->rings);
	else
		memif_clear(memif->rings);
	close_if_open(&memif->peer);
	close_if_open(&memif->region_fd);
}

static void finish_draining(struct device *device)
{
	struct memif *memif = device->driver;

	pthread_rwlock_wrlock(&device->rings_lock);
	if (!memif_has_frames(memif->rings)) {
		memif->state = MEMIF_ALONE;
		memif_clear(memif->rings);
	}
	pthread_rwlock_unlock(&device->rings_lock);
}

static void come_up(struct device *device)
{
	struct memif *memif = device->driver;

	memif_start(memif->rings);
	memif->warned = false;
	set_state(device, MEMIF_UP);
}

/* These two return why the peer is refused, or NULL. They may take `*fd`. */
static const char *answer_client(struct device *device, const struct memif_message *message,
				 int *fd)
{
	struct memif *memif = device->driver;
	struct memif_rings *rings = memif->rings;
	struct memif_ring_set *set = message->ring.to_server & 1 ? &rings->in : &rings->out;
	const char *objection = "its messages are out of order";

	if (message->type == MEMIF_CONNECT) {
		come_up(device);
		tell(memif->peer, (struct memif_message){MEMIF_CONNECTED, .name = "weft"}, -1);
		return NULL;
	}
	if (message->type == MEMIF_ADD_REGION && message->region.index == rings->n_regions)
		objection = memif_add_region(rings, *fd, message->region.size);
	if (message->type == MEMIF_ADD_RING && message->ring.index == set->count) {
		objection = memif_add_ring(rings, set, message->ring.region, message->ring.offset,
					   message->ring.log2_slots, *fd);
		*fd = objection ? *fd : -1;
	}
	if (!objection)
		tell(memif->peer, (struct memif_message){.type = MEMIF_ACK}, -1);
	return objection;
}

static const char *introduce(struct device *device, const struct memif_message *hello)
{
	const struct driver_settings *settings = &device->spec->driver;
	struct memif *memif = device->driver;
	struct memif_message init = {
		MEMIF_INIT, .init = {MEMIF_VERSION, (uint32_t)settings->id, .name = "weft"}};
	unsigned most =
		MIN(hello->hello.last_ring_to_client, hello->hello.last_ring_to_server) + 1U;

	if (hello->hello.least_version > MEMIF_VERSION || hello->hello.most_version < MEMIF_VERSION)
		return "it does not speak version 2.0";
	memif->region_fd =
		memif_lay_out(memif->rings, MIN(device->n_queues, most),
			      (unsigned)MIN(settings->log2_slots, hello->hello.most_log2_slots),
			      (uint32_t)settings->buffer_size);
	if (memif->region_fd < 0)
		return "there is no memory for the rings; lower rsize or bsize";
	if (settings->secret)
		memcpy(init.init.secret, settings->secret,
		       strnlen(settings->secret, MEMIF_SECRET_SIZE));
	memif->step = 0;
	tell(memif->peer, init, -1);
	return NULL;
}

/* After each acknowledgement comes the region, then each ring, and then the request to connect. */
static const char *answer_server(struct device *device, const struct memif_message *message)
{
	struct memif *memif = device->driver;
	const struct memif_rings *rings = memif->rings;
	unsigned step = memif->step++, count = rings->out.count;

	if ((message->type == MEMIF_HELLO) != !count)
		return "its messages are out of order";
	if (message->type == MEMIF_HELLO)
		return introduce(device, message);
	if (message->type == MEMIF_CONNECTED) {
		come_up(device);
	} else if (!step) {
		tell(memif->peer,
		     (struct memif_message){MEMIF_ADD_REGION, .region = {0, rings->regions->size}},
		     memif->region_fd);
	} else if (step <= 2 * count) {
		uint16_t index = (uint16_t)((step - 1) % count);
		const struct memif_ring *ring =
			&(step <= count ? &rings->out : &rings->in)->items[index];

		tell(memif->peer,
		     (struct memif_message){
			     MEMIF_ADD_RING,
			     .ring = {step <= count, index, 0,
				      (uint32_t)((uint8_t *)ring->shared - rings->regions->start),
				      (uint8_t)__builtin_ctz(ring->n_slots)}},
		     ring->wake_fd);
	} else {
		tell(memif->peer, (struct memif_message){MEMIF_CONNECT, .name = "weft"}, -1);
	}
	return NULL;
}

static void listen_to_peer(struct device *device)
{
	struct memif *memif = device->driver;
	struct memif_message message;
	const char *objection = NULL;
	int fd;

	if (memif->peer < 0 || !hear(memif->peer, &message, &fd))
		return;
	if (memif->state == MEMIF_AGREEING && message.type != MEMIF_DISCONNECT)
		objection = device->spec->driver.role == ROLE_SERVER
				    ? answer_client(device, &message, &fd)
				    : answer_server(device, &message);
	else if (memif->state == MEMIF_AGREEING && *message.disconnect.reason)
		warn_once(device, "the peer refused weft", message.disconnect.reason);
	close_if_open(&fd);
	if (objection)
		refuse(device, memif->peer, objection);
	if (objection || message.type == MEMIF_DISCONNECT)
		hang_up(device);
}

static const char *check_client(const struct device *server, const struct memif_message *init)
{
	if (init->type != MEMIF_INIT || init->init.version != MEMIF_VERSION)
		return "it does not speak version 2.0";
	if (!server)
		return "no port at this socket has its id";
	if (init->init.mode)
		return "it is not in Ethernet mode";
	if (server->spec->driver.secret &&
	    strncmp(server->spec->driver.secret, init->init.secret, MEMIF_SECRET_SIZE))
		return "it does not have the secret";
	return ((const struct memif *)server->driver)->state == MEMIF_ALONE
		       ? NULL
		       : "the port has a peer already";
}

/* Hands the caller to the server that has its id. */
static void admit(struct device *first, const struct memif_message *init)
{
	struct memif *memif = first->driver;
	struct device *server = first;

	while (server && server->spec->driver.id != init->init.id)
		server = ((struct memif *)server->driver)->next_server;

	const char *objection = check_client(server, init);

	if (objection) {
		refuse(first, memif->caller, objection);
		return;
	}
	((struct memif *)server->driver)->peer = memif->caller;
	tell(memif->caller, (struct memif_message){.type = MEMIF_ACK}, -1);
	memif->caller = -1;
	set_state(server, MEMIF_AGREEING);
}

static bool any_is_draining(const struct device *server)
{
	for (; server; server = ((const struct memif *)server->driver)->next_server)
		if (((const struct memif *)server->driver)->state == MEMIF_DRAINING)
			return true;
	return false;
}

static void greet_callers(struct device *device)
{
	static const struct memif_message hello = {
		MEMIF_HELLO,
		.hello = {"weft", MEMIF_VERSION, MEMIF_VERSION, MEMIF_MOST_REGIONS - 1,
			  MEMIF_MOST_RINGS - 1, MEMIF_MOST_RINGS - 1, MEMIF_MOST_LOG2_SLOTS}};
	struct memif *memif = device->driver;
	struct memif_message message;
	int fd;

	if (any_is_draining(device))
		return;
	if (memif->caller < 0) {
		memif->caller = accept4(memif->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		memif->caller_waited = 0;
		if (memif->caller >= 0)
			tell(memif->caller, hello, -1);
	} else if (hear(memif->caller, &message, &fd)) {
		if (message.type != MEMIF_DISCONNECT)
			admit(device, &message);
		close_if_open(&fd);
		close_if_open(&memif->caller);
	} else if (++memif->caller_waited == GREETING_PATIENCE) {
		close_if_open(&memif->caller);
	}
}

/* These two set errno if they fail. */
static bool call_server(struct device *device)
{
	struct memif *memif = device->driver;
	struct sockaddr_un address;
	socklen_t size = write_address(device->spec, &address);

	memif->peer = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (memif->peer >= 0 && !connect(memif->peer, (struct sockaddr *)&address, size))
		set_state(device, MEMIF_AGREEING);
	else
		close_if_open(&memif->peer);
	return memif->peer >= 0;
}

static bool serve(struct device *device)
{
	const struct port_spec *spec = device->spec;
	struct memif *memif = device->driver;
	struct sockaddr_un address;
	socklen_t size = write_address(spec, &address);

	for (struct device *other = device->earlier; other; other = other->earlier) {
		if (other->ops != device->ops || other->spec->driver.role != ROLE_SERVER ||
		    other->spec->driver.abstract != spec->driver.abstract ||
		    strcmp(other->spec->subject, spec->subject))
			continue;
		((struct memif *)other->driver)->next_server = device;
		return true;
	}
	if (!spec->driver.abstract)
		socket_path_reclaim(spec->subject, SOCK_SEQPACKET);
	memif->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (memif->listener >= 0 && bind(memif->listener, (struct sockaddr *)&address, size))
		close_if_open(&memif->listener);
	return memif->listener >= 0 && !listen(memif->listener, PORTS_MAX);
}

static void memif_tend(struct device *device)
{
	struct memif *memif = device->driver;

	listen_to_peer(device);
	if (memif->state == MEMIF_DRAINING)
		finish_draining(device);
	if (memif->listener >= 0)
		greet_callers(device);
	if (memif->state == MEMIF_ALONE && device->spec->driver.role == ROLE_CLIENT)
		call_server(device);
}

static bool memif_open(struct device *device, const struct device_setting *setting,
		       struct error *error)
{
	struct memif *memif = device->driver;

	*memif = (struct memif){.rings = memory_aligned(1, sizeof(*memif->rings)),
				.warnings = setting->warnings,
				.peer = -1,
				.listener = -1,
				.caller = -1,
				.region_fd = -1};
	if (!memif->rings)
		return error_no_memory(error);
	memset(memif->rings, 0, sizeof(*memif->rings));
	if (!(device->spec->driver.role == ROLE_SERVER ? serve(device) : call_server(device)))
		return device_failed(device, strerror(errno), error);
	return device_make_pool(device, 0, SOCKET_ID_ANY, error);
}

static void memif_close(struct device *device)
{
	struct memif *memif = device->driver;

	if (memif->listener >= 0 && !device->spec->driver.abstract)
		unlink(device->spec->subject);
	close_if_open(&memif->listener);
	close_if_open(&memif->caller);
	close_if_open(&memif->peer);
	close_if_open(&memif->region_fd);
	if (memif->rings)
		memif_clear(memif->rings);
	free(memif->rings);
}

static unsigned receive(struct device *device, unsigned queue, struct rte_mbuf **mbufs)
{
	struct memif *memif = device->driver;
	struct memif_ring_set *in = &memif->rings->in;
	unsigned n_rings = memif->state >= MEMIF_UP ? in->count : 0, count = 0;

	for (unsigned ring = queue; ring < n_rings && !count; ring += device->n_queues)
		count = memif_receive(
			device, memif->rings,
			&in->items[device_next_ring(device, queue, &memif->turns[queue], n_rings)],
			mbufs, DEVICE_BURST);
	return count;
}

/* A frame may have waited for its lcore since before this peer came, and its ring be another's. */
static void send_frames(struct device *device, unsigned queue, struct rte_mbuf **mbufs,
			unsigned count)
{
	struct memif *memif = device->driver;
	struct memif_ring_set *out = &memif->rings->out;
	unsigned n_rings = device->n_send_rings;

	for (unsigned first = 0, end = 0; first < count; first = end) {
		unsigned ring = mbufs[first]->hash.rss % n_rings;

		end = n_rings == 1 ? count : first + 1;
		while (end < count && mbufs[end]->hash.rss % n_rings == ring)
			end++;
		if (memif->state == MEMIF_UP && out->count && ring % device->n_queues == queue)
			memif_send(device, memif->rings, &out->items[ring], mbufs + first,
				   end - first);
		else
			device_refuse(device, mbufs + first, end - first);
	}
}

static struct device_link memif_link(struct device *device)
{
	return (struct device_link){((const struct memif *)device->driver)->state == MEMIF_UP,
				    .mtu = DEVICE_ANY_MTU};
}

const struct device_ops memif_ops = {
	sizeof(struct memif),
	memif_open,
	memif_close,
	receive,
	send_frames,
	memif_link,
	.count_losses = listen_to_peer,
	.tend = memif_tend,
};
