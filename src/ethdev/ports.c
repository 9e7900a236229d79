#include "ethdev/ports.h"

#include <stdlib.h>
#include <sys/param.h>

#include <rte_lcore.h>

#include "ethdev/addresses.h"
#include "ethdev/state.h"
#include "ethdev/vlan.h"
#include "packet/wire.h"

#define QUEUE_MS 10
#define LEAST_QUEUE_BYTES (256 << 10)
#define TEND_MS 5
#define FULL_FRAME 1514

static wide_ps due(const struct job *job)
{
	return ((const struct ports *)job)->read_at;
}

static void count_fed(const struct job *job, struct feed_counters *counters)
{
	*counters = ((const struct ports *)job)->counters;
}

static uint64_t host_queue_bytes(const struct job *job, uint32_t host)
{
	const struct ports *ports = (const struct ports *)job;
	const struct live_port *port = ports_of_node((struct ports *)ports, host);

	return ports->hosts[host].queue_bytes + (port && port->pause ? PAUSE_HEADROOM_BYTES : 0);
}

static struct verdict inspect(struct job *job, struct job_switch *at, struct frame *frame)
{
	struct ports *ports = (struct ports *)job;
	uint32_t target = egress_target(ports, frame);
	const struct live_port *port = ports_of_node(ports, target);

	return responder_inspect(ports->responder, at, frame, target,
				 port ? port->longest : UINT32_MAX);
}

static void destroy(struct job *job)
{
	struct ports *ports = (struct ports *)job;

	/* One port's queue may be sending from another's buffers. */
	for (unsigned i = 0; i < PORTS_MAX; i++)
		queues_stop(&ports->items[i].queues);
	for (unsigned i = 0; i < PORTS_MAX; i++)
		device_close(&ports->items[i].device);
	for (unsigned i = 0; i < PORTS_MAX; i++) {
		device_free_pool(&ports->items[i].device);
		free(ports->items[i].arrivals.items);
		free(ports->items[i].slots);
		pause_destroy(ports->items[i].pause);
		port_spec_clear(&ports->specs[i]);
	}
	flow_quota_clear(&ports->quota);
	placer_clear(&ports->placer);
	responder_destroy(ports->responder);
	histogram_destroy(ports->lateness);
	free(ports->flows);
	free(ports->hosts);
	free(ports->eal);
	free(ports);
}

static const struct job_ops ports_ops = {
	.due = due,
	.release = ingress_release,
	.returned = egress_returned,
	.count_fed = count_fed,
	.host_queue_bytes = host_queue_bytes,
	.inspect = inspect,
	.destroy = destroy,
};

static void set_up_host(struct ports *ports, uint32_t number)
{
	uint64_t rate =
		topo_port_link(ports->topo, ports->topo->nodes[number].first_port)->rate_bps;
	struct live_host *host = &ports->hosts[number];

	host->queue_bytes =
		MAX((uint64_t)((wide_ps)rate * QUEUE_MS * ports->wall_ms / (8 * PS_PER_S)),
		    LEAST_QUEUE_BYTES);
	host->awaits_trains = wire_time(FULL_FRAME, rate) < TRAIN_WAIT_US * ports->wall_ms / 1000;
	mac_of_host(number, host->address.mac);
	host->address.vlan = VLAN_NONE;
}

static bool is_same_device(const struct port_spec *a, const struct port_spec *b)
{
	return a->kind == b->kind && a->driver.id == b->driver.id &&
	       !strcmp(a->driver_keys, b->driver_keys) &&
	       !strcmp(a->subject ? a->subject : a->device, b->subject ? b->subject : b->device) &&
	       !(a->subject && strchr(a->subject, '%'));
}

static bool add_port(struct ports *ports, const char *text, struct error *error)
{
	struct port_spec *spec = &ports->specs[ports->count];
	struct live_port *port = &ports->items[ports->count];

	if (!port_spec_parse(spec, text, ports->topo, error) ||
	    !placer_add_port(&ports->placer, spec, error))
		return false;
	for (const struct port_spec *other = ports->specs; other < spec; other++)
		if (is_same_device(other, spec))
			return error_input(error,
					   "%s is given twice; give it once, with its hosts "
					   "joined by +",
					   spec->device);
	port->spec = spec;
	port->uses_dma = spec->kind->pci;
	port->wall_ms = ports->wall_ms;
	port->pause = spec->pause ? pause_create(port, ports->topo, ports->number) : NULL;
	if (spec->pause && !port->pause)
		return error_no_memory(error);
	for (size_t i = 0; i < spec->hosts.count; i++) {
		struct live_host *host = &ports->hosts[spec->hosts.items[i]];

		host->port = port;
		if (spec->host_queue_bytes != KEY_UNSET)
			host->queue_bytes = spec->host_queue_bytes;
		if (spec->vlan != KEY_UNSET)
			host->address.vlan = (uint16_t)spec->vlan;
		if (spec->has_mac)
			ports_set_mac(ports, spec->hosts.items[i], spec->mac);
	}
	ports->count++;
	return true;
}

static bool write_eal(struct ports *ports)
{
	size_t size;
	FILE *line = open_memstream(&ports->eal, &size);

	if (!line)
		return false;
	for (const struct port_spec *spec = ports->specs; spec < ports->specs + ports->count;
	     spec++)
		if (spec->kind->pci)
			fprintf(line, "-a %s%s ", spec->device, spec->driver_keys);
	return !fclose(line);
}

static bool set_up(struct ports *ports, const struct ports_config *config, struct error *error)
{
	if (config->count > PORTS_MAX)
		return error_input(error,
				   "--port: %zu ports are more than DPDK's %d; put several hosts "
				   "on each",
				   config->count, PORTS_MAX);
	ports->responder = responder_create(ports->topo, ports->wall_ms, error);
	ports->hosts = calloc(ports->topo->n_hosts, sizeof(*ports->hosts));
	ports->flows = calloc(1, sizeof(*ports->flows));
	ports->lateness = histogram_create();
	if (!ports->responder || !ports->hosts || !ports->flows || !ports->lateness)
		return error_no_memory(error);
	for (uint32_t host = 0; host < ports->topo->n_hosts; host++)
		set_up_host(ports, host);
	ports->n_host_ports = topo_host_ports(ports->topo);
	for (uint8_t dscp = 0; dscp < DSCP_VALUES; dscp++)
		ports->channels[dscp] = topo_channel(ports->topo, dscp);
	for (size_t i = 0; i < config->count; i++)
		if (!add_port(ports, config->texts[i], error))
			return !config->own_port && error_at(error, "--port %s", config->texts[i]);
	return (write_eal(ports) && (ports->job.text = strdup("ports"))) || error_no_memory(error);
}

struct ports *ports_create(const struct ports_config *config, const struct job_setting *setting,
			   struct error *error)
{
	struct ports *ports = calloc(1, sizeof(*ports));

	if (!ports) {
		(void)error_no_memory(error);
		return NULL;
	}
	ports->job = (struct job){.ops = &ports_ops, .bus_factor = 1, .endless = true};
	ports->number = setting->number;
	ports->topo = ports->placer.endpoints.topo = setting->topo;
	ports->warnings = ports->quota.warnings = setting->warnings;
	ports->wall_ms = (ps_t)((double)PS_PER_MS / config->slowdown);
	ports->read_at = WIDE_NEVER;
	if (set_up(ports, config, error))
		return ports;
	destroy(&ports->job);
	return NULL;
}

struct job *ports_job(struct ports *ports)
{
	return &ports->job;
}

struct ports_needs ports_needs(const struct ports *ports)
{
	struct ports_needs needs = {.options = ports->eal};

	for (unsigned i = 0; i < ports->count; i++) {
		needs.bytes += device_memory(&ports->specs[i], ports->topo->max_frame);
		needs.lcores += queues_count_lcores(&ports->specs[i]);
	}
	return needs;
}

static bool open_port(struct ports *ports, unsigned number, unsigned *next_lcore,
		      struct error *error)
{
	struct live_port *port = &ports->items[number];
	struct device_setting setting = {ports->specs,	  ports->count,
					 number,	  ports->topo,
					 ports->warnings, number ? &port[-1].device : NULL};

	port->queues.device = &port->device;
	if (!device_open(&port->device, &setting, error))
		return false;
	live_port_look(port, 0);
	if (port->device.takes_trains) {
		port->slots = calloc(MOST_TRAINS, sizeof(*port->slots));
		if (!port->slots)
			return error_no_memory(error);
	}
	return queues_start(&port->queues, next_lcore, error);
}

bool ports_open(struct ports *ports, const fault_list *faults, unsigned workers,
		struct error *error)
{
	unsigned next_lcore = rte_lcore_count(), wanted = ports_needs(ports).lcores;

	if (wanted && next_lcore < workers + wanted)
		return error_input(
			error,
			"--eal: the workers and the ports' queues take %u lcores, and it "
			"gives %u; list more",
			workers + wanted, next_lcore);
	ports->faults = faults;
	for (unsigned i = 0; i < ports->count; i++)
		if (!open_port(ports, i, &next_lcore, error))
			return error_at(error, "--port %s", ports->specs[i].text);
	ports_reset(ports);
	return true;
}

const char *ports_interface(const struct ports *ports, size_t port)
{
	return *ports->items[port].device.interface ? ports->items[port].device.interface : NULL;
}

int ports_descriptor(const struct ports *ports, size_t port)
{
	return queues_descriptor(&ports->items[port].queues);
}

void ports_set_mac(struct ports *ports, uint32_t host, const uint8_t mac[6])
{
	memcpy(ports->hosts[host].address.mac, mac, MAC_SIZE);
	ports->hosts[host].state = MAC_GIVEN;
}

void ports_regulate(struct ports *ports, struct fabric *fabric, wide_ps now)
{
	for (struct live_port *port = ports->items; port < ports->items + ports->count; port++)
		if (port->pause)
			pause_regulate(port->pause, fabric, now);
}

void ports_write(struct ports *ports, wide_ps reached, wide_ps now)
{
	bool tends = now >= ports->tend_at;

	ports->now = now;
	if (tends)
		ports->tend_at = now + (wide_ps)TEND_MS * ports->wall_ms;
	for (struct live_port *port = ports->items; port < ports->items + ports->count; port++) {
		egress_give_up(ports, port, now);
		live_port_flush(port, reached, now, ports->lateness);
		if (tends && port->device.ops->tend)
			port->device.ops->tend(&port->device);
	}
}

wide_ps ports_due(const struct ports *ports)
{
	wide_ps first = WIDE_NEVER;

	for (const struct live_port *port = ports->items; port < ports->items + ports->count;
	     port++) {
		first = MIN(first, live_port_due(port));
		first = port->n_held ? MIN(first, port->held_until) : first;
		first = port->pause ? MIN(first, pause_due(port->pause)) : first;
	}
	return first;
}

/* A device may count as lost a frame of the port's own, or one from before a reset, so no more are
 * believed than were delivered. */
void ports_settle(struct ports *ports, wide_ps now)
{
	struct feed_counters *counters = &ports->counters;

	for (struct live_port *port = ports->items; port < ports->items + ports->count; port++) {
		struct device *device = &port->device;

		egress_give_up(ports, port, now);
		live_port_flush(port, WIDE_NEVER, WIDE_NEVER, NULL);
		queues_drain(&port->queues);
		if (device->ops->count_losses)
			device->ops->count_losses(device);

		uint64_t refused_bytes = atomic_exchange(&device->refused_bytes, 0);

		counters->refused[DROP_DEVICE_MISSED] += atomic_exchange(&device->missed, 0);
		counters->lost[DROP_DEVICE_REFUSED] += atomic_exchange(&device->refused, 0);
		ports->job.size_bytes -= MIN(refused_bytes, ports->job.size_bytes);
	}
	counters->lost[DROP_DEVICE_REFUSED] = MIN(
		counters->lost[DROP_DEVICE_REFUSED],
		counters->delivered - counters->lost[DROP_NO_PORT] - counters->lost[DROP_TOO_BIG]);
}

void ports_reset(struct ports *ports)
{
	ports_settle(ports, WIDE_NEVER);
	ports->counters = (struct feed_counters){0};
	ports->job.size_bytes = 0;
	for (struct live_port *port = ports->items; port < ports->items + ports->count; port++)
		port->pauses_sent = port->pauses_received = 0;
	histogram_clear(ports->lateness);
	recent_flows_settle(ports->flows);
	heavy_flows_clear(&ports->flows->heavy);
	flow_quota_clear(&ports->quota);
	for (size_t i = 0; i < MIN(ports->flows->added, RECENT_FLOWS); i++)
		ports->flows->flows[i].uncounted = false;
}

void ports_set_steady(struct ports *ports, bool steady)
{
	ports->steady_since = steady ? ports->serial : UINT64_MAX;
}

size_t ports_heaviest(struct ports *ports, wide_ps since, const struct live_flow **list,
		      size_t most)
{
	recent_flows_settle(ports->flows);
	return heavy_flows_list(&ports->flows->heavy, since, list, most);
}

struct distribution ports_lateness(const struct ports *ports)
{
	return histogram_summary(ports->lateness);
}

struct port_pauses ports_pauses(const struct ports *ports, size_t port)
{
	const struct live_port *it = &ports->items[port];

	return (struct port_pauses){it->pause ? it->spec->device : NULL, it->pauses_sent,
				    it->pauses_received};
}

uint64_t ports_missed(const struct ports *ports)
{
	return ports->counters.refused[DROP_DEVICE_MISSED];
}
