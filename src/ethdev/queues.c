#include "ethdev/queues.h"

#include <poll.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include <rte_launch.h>
#include <rte_lcore.h>
#include <rte_ring.h>

#include "base/memory.h"
#include "ethdev/vlan.h"
#include "packet/frame.h"
#include "packet/key_hash.h"
#include "packet/parse.h"

/* An lcore with nothing to do yields its core so many times, and then sleeps. */
#define IDLE_TURNS 500
#define POLLED_SLEEP_MS 1
#define SLEEP_MS 100

struct queue_lcore {
	alignas(64) struct device *device;
	unsigned queue, lcore;
	struct rte_ring *in, *out; /* To the fabric, and from it. */
	int wake_fd;
	bool launched;
	atomic_bool sleeps, stops;
	uint64_t given;			   /* Frames that the fabric has put in `out`. */
	alignas(64) _Atomic uint64_t sent; /* Of those, the ones that the device has had. */
};

/* Headers are written a field at a time and read in wide words, which stalls the processor unless
 * other work comes between. So the whole burst is parsed before any is hashed. */
static unsigned read_burst(struct device *device, unsigned queue, struct rte_mbuf **mbufs)
{
	unsigned count = device->ops->receive(device, queue, mbufs);
	bool routed = device->spec->mode == MODE_ROUTED;

	for (unsigned i = 0; i < count; i++) {
		if (routed)
			vlan_strip(mbufs[i]);
		parse_headers(link_types, rte_pktmbuf_mtod(mbufs[i], uint8_t *), mbufs[i]->data_len,
			      &frame_detail(mbuf_frame(mbufs[i]))->headers);
	}
	for (unsigned i = 0; i < count; i++)
		mbufs[i]->hash.rss =
			flow_key_hash(&frame_detail(mbuf_frame(mbufs[i]))->headers.key, 0);
	return count;
}

/* Returns whether it had anything to do. What the fabric has no room for waits in the device. */
static bool take_turn(struct queue_lcore *it)
{
	struct device *device = it->device;
	struct rte_mbuf *mbufs[DEVICE_LONGEST_BURST];
	unsigned to_send = rte_ring_sc_dequeue_burst(it->out, (void **)mbufs, DEVICE_BURST, NULL);
	bool has_room = rte_ring_free_count(it->in) >= DEVICE_LONGEST_BURST;

	pthread_rwlock_rdlock(&device->rings_lock);
	if (to_send)
		device->ops->send(device, it->queue, mbufs, to_send);

	unsigned came = has_room ? read_burst(device, it->queue, mbufs) : 0;

	pthread_rwlock_unlock(&device->rings_lock);
	if (to_send)
		it->sent += to_send;
	if (came)
		rte_ring_sp_enqueue_bulk(it->in, (void **)mbufs, came, NULL);
	return to_send || came;
}

static void sleep_until_needed(struct queue_lcore *it)
{
	bool has_room = rte_ring_free_count(it->in) >= DEVICE_LONGEST_BURST;
	int fd = has_room ? device_descriptor(it->device, it->queue) : -1;
	struct pollfd watched[] = {{it->wake_fd, POLLIN, 0}, {fd, POLLIN, 0}};
	eventfd_t ignored;

	it->sleeps = true;
	atomic_thread_fence(memory_order_seq_cst);
	if (rte_ring_empty(it->out))
		poll(watched, 2, fd < 0 ? POLLED_SLEEP_MS : SLEEP_MS);
	if (watched[1].revents & ~POLLIN) /* The device's error would end each sleep at once. */
		poll(watched, 1, POLLED_SLEEP_MS);
	it->sleeps = false;
	if (watched[0].revents)
		eventfd_read(it->wake_fd, &ignored);
}

/* Unless the user's options have pinned the lcore to other cores. */
static void move_to_node(int node)
{
	cpu_set_t cores;
	char path[64];

	if (node == SOCKET_ID_ANY || sched_getaffinity(0, sizeof(cores), &cores))
		return;
	for (unsigned core = 0; core < CPU_SETSIZE; core++) {
		snprintf(path, sizeof(path), "/sys/devices/system/node/node%d/cpu%u", node, core);
		if (CPU_ISSET(core, &cores) && access(path, F_OK))
			CPU_CLR(core, &cores);
	}
	if (CPU_COUNT(&cores))
		sched_setaffinity(0, sizeof(cores), &cores);
}

static int serve(void *context)
{
	struct queue_lcore *it = context;

	move_to_node(it->device->pool->socket_id);
	for (unsigned idle = 0; !it->stops;) {
		idle = take_turn(it) ? 0 : MIN(idle + 1, IDLE_TURNS);
		if (idle == IDLE_TURNS)
			sleep_until_needed(it);
		else if (idle)
			sched_yield();
	}
	return 0;
}

unsigned queues_count_lcores(const struct port_spec *spec)
{
	return spec->queues > 1 ? (unsigned)spec->queues : 0;
}

static struct rte_ring *make_ring(void)
{
	struct rte_ring *ring = memory_aligned(1, (size_t)rte_ring_get_memsize(DEVICE_RING_SIZE));

	if (ring)
		rte_ring_init(ring, "queue", DEVICE_RING_SIZE, RING_F_SP_ENQ | RING_F_SC_DEQ);
	return ring;
}

static unsigned lcore_at(unsigned index)
{
	unsigned lcore = rte_get_main_lcore();

	while (index--)
		lcore = rte_get_next_lcore(lcore, true, true);
	return lcore;
}

bool queues_start(struct queues *queues, unsigned *next_lcore, struct error *error)
{
	unsigned count = queues_count_lcores(queues->device->spec);

	if (!count)
		return true;
	queues->lcores = memory_aligned(count, sizeof(*queues->lcores));
	if (!queues->lcores)
		return error_no_memory(error);
	while (queues->n_lcores < count) {
		struct queue_lcore *it = &queues->lcores[queues->n_lcores];

		*it = (struct queue_lcore){
			.device = queues->device,
			.queue = queues->n_lcores++,
			.lcore = lcore_at(--*next_lcore),
			.in = make_ring(),
			.out = make_ring(),
			.wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
		};
		it->launched = it->in && it->out && it->wake_fd >= 0 &&
			       !rte_eal_remote_launch(serve, it, it->lcore);
		if (!it->launched)
			return error_no_memory(error);
	}
	return true;
}

void queues_stop(struct queues *queues)
{
	for (unsigned i = 0; i < queues->n_lcores; i++) {
		struct queue_lcore *it = &queues->lcores[i];

		it->stops = true;
		if (it->launched) {
			eventfd_write(it->wake_fd, 1);
			rte_eal_wait_lcore(it->lcore);
		}
		if (it->wake_fd >= 0)
			close(it->wake_fd);
		free(it->in);
		free(it->out);
	}
	free(queues->lcores);
	*queues = (struct queues){0};
}

unsigned queues_receive(struct queues *queues, struct rte_mbuf **mbufs)
{
	unsigned count = 0;

	if (!queues->n_lcores)
		return read_burst(queues->device, 0, mbufs);
	queues->turn++;
	for (unsigned i = 0; i < queues->n_lcores && count < DEVICE_BURST; i++)
		count += rte_ring_sc_dequeue_burst(
			queues->lcores[(queues->turn + i) % queues->n_lcores].in,
			(void **)mbufs + count, DEVICE_BURST - count, NULL);
	return count;
}

/* An lcore never waits for its device, so it soon makes room. */
static void hand_over(struct queue_lcore *it, struct rte_mbuf **mbufs, unsigned count)
{
	while (!rte_ring_sp_enqueue_bulk(it->out, (void **)mbufs, count, NULL))
		sched_yield();
	it->given += count;
	atomic_thread_fence(memory_order_seq_cst);
	if (it->sleeps)
		eventfd_write(it->wake_fd, 1);
}

void queues_send(struct queues *queues, struct rte_mbuf **mbufs, unsigned count)
{
	struct device *device = queues->device;
	struct rte_mbuf *shares[PORT_MOST_QUEUES][DEVICE_BURST];
	unsigned sizes[PORT_MOST_QUEUES] = {0};

	if (!queues->n_lcores) {
		device->ops->send(device, 0, mbufs, count);
		return;
	}
	for (unsigned i = 0; i < count; i++) {
		unsigned queue = mbufs[i]->hash.rss % device->n_send_rings % queues->n_lcores;

		shares[queue][sizes[queue]++] = mbufs[i];
	}
	for (unsigned queue = 0; queue < queues->n_lcores; queue++)
		if (sizes[queue])
			hand_over(&queues->lcores[queue], shares[queue], sizes[queue]);
}

void queues_drain(struct queues *queues)
{
	for (unsigned i = 0; i < queues->n_lcores; i++)
		while (queues->lcores[i].sent != queues->lcores[i].given)
			sched_yield();
}

int queues_descriptor(const struct queues *queues)
{
	return queues->n_lcores ? -1 : device_descriptor(queues->device, 0);
}
