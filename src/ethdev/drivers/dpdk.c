/* One of DPDK's ethdevs: a PCI NIC, AF_XDP, vhost-user or any other vdev. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include <rte_ethdev.h>

#include "base/diversion.h"
#include "ethdev/drivers/drivers.h"
#include "ethdev/drivers/interface.h"
#include "ethdev/drivers/socket_path.h"

#define DESCRIPTORS 1024
#define BPS_PER_MBPS UINT64_C(1000000)

struct dpdk {
	char name[64]; /* DPDK's. */
	uint16_t id;
	bool found;
	unsigned n_rings; /* That it receives on. */
	unsigned turns[PORT_MOST_QUEUES];
	struct interface interface;		 /* If the kernel has the device too. */
	uint64_t missed, errors, kernel_dropped; /* As the device had them at the last count. */
	_Atomic uint64_t unsent;		 /* Left with weft since then. */
};

/* These steps return 0 or a negative errno, as DPDK's do. EAL has probed a PCI device already. */
static int probe(struct device *device, const char *keys)
{
	struct dpdk *dpdk = device->driver;
	struct rte_dev_iterator matches;
	char *devargs;

	if (asprintf(&devargs, "%s%s%s", dpdk->name, keys, device->spec->driver_keys) < 0)
		return -ENOMEM;

	int status = device->spec->kind->pci ? 0 : rte_dev_probe(devargs);

	free(devargs);
	if (status || rte_eth_iterator_init(&matches, dpdk->name))
		return -ENODEV;
	dpdk->id = rte_eth_iterator_next(&matches);
	rte_eth_iterator_cleanup(&matches);
	dpdk->found = dpdk->id != RTE_MAX_ETHPORTS;
	return dpdk->found ? 0 : -ENODEV;
}

static int configure(struct device *device, const struct rte_eth_dev_info *info, uint32_t max_frame)
{
	const struct dpdk *dpdk = device->driver;
	uint64_t hashed = info->flow_type_rss_offloads &
			  (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_SCTP);
	struct rte_eth_conf config = {0};

	if (dpdk->n_rings > 1 && hashed) {
		config.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		config.rx_adv_conf.rss_conf.rss_hf = hashed;
	}
	if (device->spec->kind->pci)
		config.rxmode.mtu =
			MAX(MIN(MIN(max_frame - IP_AT, device->spec->mtu), info->max_mtu),
			    RTE_ETHER_MTU);
	return rte_eth_dev_configure(dpdk->id, (uint16_t)dpdk->n_rings,
				     (uint16_t)device->n_send_rings, &config);
}

static int make_rings(const struct device *device, int socket)
{
	const struct dpdk *dpdk = device->driver;
	uint16_t rx = DESCRIPTORS, tx = DESCRIPTORS;
	int status = rte_eth_dev_adjust_nb_rx_tx_desc(dpdk->id, &rx, &tx);

	for (unsigned i = 0; !status && i < dpdk->n_rings; i++)
		status = rte_eth_rx_queue_setup(dpdk->id, (uint16_t)i, rx, (unsigned)socket, NULL,
						device->pool);
	for (unsigned i = 0; !status && i < device->n_send_rings; i++)
		status = rte_eth_tx_queue_setup(dpdk->id, (uint16_t)i, tx, (unsigned)socket, NULL);
	return status;
}

/* The device's own MAC address is used only if it takes no other, as a virtual function may not. */
static int take_all_frames(struct device *device, const struct rte_eth_dev_info *info)
{
	struct dpdk *dpdk = device->driver;
	struct rte_ether_addr mac;

	if (info->if_index && !device->spec->kind->pci &&
	    if_indextoname(info->if_index, device->interface))
		return interface_open(&dpdk->interface, info->if_index) ? 0 : -errno;
	if (rte_eth_promiscuous_enable(dpdk->id) && device->spec->kind->pci &&
	    !rte_eth_macaddr_get(dpdk->id, &mac))
		memcpy(device->mac, mac.addr_bytes, MAC_SIZE);
	rte_eth_allmulticast_enable(dpdk->id);
	return 0;
}

/* Otherwise a NIC keeps pause frames to itself. One that has no such setting passes them on. */
static void pass_on_pauses(const struct dpdk *dpdk)
{
	struct rte_eth_fc_conf control;

	if (rte_eth_dev_flow_ctrl_get(dpdk->id, &control))
		return;
	control.mode = RTE_ETH_FC_NONE;
	control.mac_ctrl_frame_fwd = 1;
	rte_eth_dev_flow_ctrl_set(dpdk->id, &control);
}

/* Without hugepages, EAL's memory is all on one node. */
static int node_of(const struct dpdk *dpdk)
{
	return rte_eal_has_hugepages() ? rte_eth_dev_socket_id(dpdk->id) : SOCKET_ID_ANY;
}

/* It may fill in `error` instead of returning a cause. */
static int start(struct device *device, const char *keys, uint32_t max_frame, struct error *error)
{
	const struct port_spec *spec = device->spec;
	struct dpdk *dpdk = device->driver;
	struct rte_eth_dev_info info;
	int status = probe(device, keys);

	if (status || (status = rte_eth_dev_info_get(dpdk->id, &info)))
		return status;
	if (device->n_queues > MIN(info.max_rx_queues, info.max_tx_queues))
		return error_input(error, "queues: the device has only %u; ask for no more",
				   MIN(info.max_rx_queues, info.max_tx_queues));
	dpdk->n_rings = MIN(spec->rings, info.max_rx_queues);
	status = configure(device, &info, max_frame);
	if (status ||
	    !device_make_pool(device, spec->kind->ring_mbufs * dpdk->n_rings, node_of(dpdk), error))
		return status;
	status = make_rings(device, node_of(dpdk));
	if (!status)
		status = take_all_frames(device, &info);
	if (!status)
		status = rte_eth_dev_start(dpdk->id);
	if (!status && spec->pause)
		pass_on_pauses(dpdk);
	return status;
}

/* The first line, but for two complaints that are made when all is well. */
static const char *find_cause(char *log, int status)
{
	for (const char *line; (line = strsep(&log, "\n"));)
		if (*line && !strstr(line, "mp action") && !strstr(line, "libbpf: elf: skipping"))
			return line;
	return rte_strerror(abs(status));
}

/* `keys` are the driver's, each as ",key=value". */
static bool open_with(struct device *device, const struct device_setting *setting, const char *keys,
		      struct error *error)
{
	const struct port_spec *spec = device->spec;
	struct dpdk *dpdk = device->driver;
	struct error own = {0};
	char log[1024];

	if (spec->subject)
		snprintf(dpdk->name, sizeof(dpdk->name), "%s_weft%u", spec->kind->driver,
			 setting->number);
	else
		snprintf(dpdk->name, sizeof(dpdk->name), "%s", spec->device);

	struct diversion diversion = diversion_begin();
	int status = start(device, keys, setting->topo->max_frame, &own);

	diversion_end(&diversion, log, sizeof(log));
	if (own.kind)
		*error = own;
	return !own.kind && (!status || device_failed(device, find_cause(log, status), error));
}

static bool dpdk_open(struct device *device, const struct device_setting *setting,
		      struct error *error)
{
	return open_with(device, setting, "", error);
}

static bool af_xdp_open(struct device *device, const struct device_setting *setting,
			struct error *error)
{
	struct dpdk *dpdk = device->driver;
	char keys[64];

	/* The kernel cuts no frames for AF_XDP, which takes them with no word of their offloads. */
	device->unfinished_checksums = true;
	snprintf(keys, sizeof(keys), ",iface=%s,queue_count=%u", device->spec->subject,
		 device->spec->rings);
	device->n_send_rings = device->spec->rings; /* The driver pairs them. */
	if (!open_with(device, setting, keys, error))
		return false;
	dpdk->kernel_dropped = interface_link(&dpdk->interface).tx_dropped;
	return true;
}

/* A guest may leave any ring but the first unused, so weft sends on that one. */
static bool vhost_user_open(struct device *device, const struct device_setting *setting,
			    struct error *error)
{
	const char *client = spec_get(&device->spec->keys, "client");
	char keys[160];

	if (!client || !strcmp(client, "0"))
		socket_path_reclaim(device->spec->subject, SOCK_STREAM);
	snprintf(keys, sizeof(keys), ",iface=%s,queues=%u", device->spec->subject,
		 device->spec->rings);
	device->n_send_rings = 1;
	return open_with(device, setting, keys, error);
}

static void dpdk_close(struct device *device)
{
	struct dpdk *dpdk = device->driver;
	struct diversion diversion = diversion_begin();

	if (dpdk->found) {
		rte_eth_dev_stop(dpdk->id);
		rte_eth_dev_close(dpdk->id);
	}
	diversion_end(&diversion, &(char){0}, 1);
	interface_close(&dpdk->interface);
}

/* Keeps only the first mbuf of a frame that needed several, which is longer than max-frame. */
static void cut_chains(struct rte_mbuf **mbufs, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (mbufs[i]->nb_segs == 1)
			continue;
		rte_pktmbuf_free(mbufs[i]->next);
		mbufs[i]->next = NULL;
		mbufs[i]->nb_segs = 1;
	}
}

static unsigned dpdk_receive(struct device *device, unsigned queue, struct rte_mbuf **mbufs)
{
	struct dpdk *dpdk = device->driver;
	unsigned count = 0;

	for (unsigned left = queue; left < dpdk->n_rings && !count; left += device->n_queues) {
		unsigned ring = device_next_ring(device, queue, &dpdk->turns[queue], dpdk->n_rings);

		count = rte_eth_rx_burst(dpdk->id, (uint16_t)ring, mbufs, DEVICE_BURST);
	}
	cut_chains(mbufs, count);
	return count;
}

static void dpdk_send(struct device *device, unsigned queue, struct rte_mbuf **mbufs,
		      unsigned count)
{
	struct dpdk *dpdk = device->driver;
	unsigned sent = rte_eth_tx_burst(dpdk->id, (uint16_t)queue, mbufs, (uint16_t)count);

	if (sent == count)
		return;
	dpdk->unsent += count - sent;
	device_refuse(device, mbufs + sent, count - sent);
}

static struct device_link dpdk_link(struct device *device)
{
	const struct dpdk *dpdk = device->driver;
	struct rte_eth_link state = {.link_status = RTE_ETH_LINK_UP};
	uint16_t mtu = DEVICE_ANY_MTU;

	if (dpdk->interface.netlink) {
		struct netlink_link link = interface_link(&dpdk->interface);

		return (struct device_link){link.up, .mtu = link.mtu};
	}
	rte_eth_link_get_nowait(dpdk->id, &state);
	if (!device->spec->kind->pci)
		return (struct device_link){state.link_status, .mtu = mtu};
	rte_eth_dev_get_mtu(dpdk->id, &mtu);
	return (struct device_link){state.link_status, mtu,
				    state.link_speed == RTE_ETH_SPEED_NUM_UNKNOWN
					    ? 0
					    : state.link_speed * BPS_PER_MBPS};
}

/* Some drivers count as errors the frames that they leave with weft, and some those that they take
 * and then lose. */
static void dpdk_count_losses(struct device *device)
{
	struct dpdk *dpdk = device->driver;
	struct rte_eth_stats stats;

	if (rte_eth_stats_get(dpdk->id, &stats))
		return;

	uint64_t unsent = atomic_exchange(&dpdk->unsent, 0);

	if (stats.imissed + stats.ierrors > dpdk->missed)
		device->missed += stats.imissed + stats.ierrors - dpdk->missed;
	if (stats.oerrors > dpdk->errors + unsent)
		device->refused += stats.oerrors - dpdk->errors - unsent;
	dpdk->missed = stats.imissed + stats.ierrors;
	dpdk->errors = stats.oerrors;
}

/* AF_XDP takes every frame, and only the interface counts those that it then drops. */
static void af_xdp_count_losses(struct device *device)
{
	struct dpdk *dpdk = device->driver;
	uint64_t dropped = interface_link(&dpdk->interface).tx_dropped;

	dpdk_count_losses(device);
	if (dropped > dpdk->kernel_dropped) {
		device->refused += dropped - dpdk->kernel_dropped;
		dpdk->kernel_dropped = dropped;
	}
}

const struct device_ops dpdk_ops = {
	sizeof(struct dpdk),
	dpdk_open,
	dpdk_close,
	dpdk_receive,
	dpdk_send,
	dpdk_link,
	.count_losses = dpdk_count_losses,
};

const struct device_ops af_xdp_ops = {
	sizeof(struct dpdk),
	af_xdp_open,
	dpdk_close,
	dpdk_receive,
	dpdk_send,
	dpdk_link,
	.count_losses = af_xdp_count_losses,
};

const struct device_ops vhost_user_ops = {
	sizeof(struct dpdk),
	vhost_user_open,
	dpdk_close,
	dpdk_receive,
	dpdk_send,
	dpdk_link,
	.count_losses = dpdk_count_losses,
};
