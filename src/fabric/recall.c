/*
 * Taking back the paths that hosts have worked out.
 *
 * A live fabric may be given a fault or another scheme at any time, but most never are. So until
 * then its hosts find each frame's whole path, as on fixed routes. At the first change every frame
 * is put where it would be had its switches decided all along, and from then on they do.
 */
#include "fabric/recall.h"

#include "fabric/node/nic.h"
#include "fabric/node/path.h"

/* Clears a hop's path, and gives back the TTL that was taken for the switches still ahead of it:
 * those that the path names, and `unnamed` more. */
static void forget_path(const struct links *links, struct hop *hop, uint32_t unnamed)
{
	if (hop->frame->flags & FRAME_INSPECTED)
		frame_detail(hop->frame)->ttl += path_switches(links, hop->path) + unnamed;
	hop->path = 0;
}

static void forget_paths(const struct links *links, struct queue *queue)
{
	for (struct hop *hop = queue_begin(queue), *end = queue_end(queue); hop < end; hop++)
		forget_path(links, hop, 0);
}

/* The frames that have yet to join a switch's lane go to its inbox. */
static void recall_lane(struct datapath *dp, uint32_t port, uint32_t lane)
{
	uint32_t node = dp->links.topo->ports[port].node;
	struct queue *inbox = &dp->agenda.nodes[node].inbox;
	uint32_t before = queue_count(inbox, sizeof(struct hop));

	port_recall(dp, port, lane, inbox);
	for (uint32_t i = before; i < queue_count(inbox, sizeof(struct hop)); i++) {
		struct hop *hop = (struct hop *)queue_begin(inbox) + i;

		forget_path(&dp->links, hop, 1);
		agenda_park(&dp->agenda, node, hop->time);
	}
}

static void recall_node(struct fabric *fabric, uint32_t number, ps_t now)
{
	struct shard *shard = fabric_shard_of(fabric, number);
	const struct links *links = &shard->dp.links;
	struct node *node = &fabric->network.nodes[number];
	bool is_host = topo_is_host(links->topo, number);

	forget_paths(links, &node->inbox);
	if (!is_host)
		forget_paths(links, &shard_switch(shard, number)->delayed);
	for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
		port_join_before(&shard->dp, port, now);
		for (uint32_t lane = is_host ? links->data_lanes : 0; lane < links->n_lanes;
		     lane++) {
			if (!is_host && !links->switches_decide)
				recall_lane(&shard->dp, port, lane);
			forget_paths(links, &links_lane(links, port, lane)->frames);
		}
	}
}

static void recall_parked(const struct links *links, const struct event_heap *parked)
{
	for (uint32_t i = 0; i < parked->count; i++) {
		struct posting *posting = parked->items[i].posting;

		if (parked->items[i].rank != PARKED_POSTING)
			continue;
		forget_path(links, &posting->hop, posting->step != 0);
		posting->step = 0;
	}
}

void fabric_recall_paths(struct fabric *fabric, ps_t now)
{
	struct network *network = &fabric->network;

	if (!network->paths_known && network->links.switches_decide)
		return;
	network->paths_known = false;
	for (uint32_t node = 0; node < network->topo->n_nodes; node++)
		recall_node(fabric, node, now);
	links_let_switches_decide(&network->links);
	FOR_EACH_SHARD(shard, fabric) {
		for (unsigned side = 0; side < SIDES; side++)
			recall_parked(&network->links, &shard->dp.agenda.sides[side].parked);
		shard->dp.links.switches_decide = true;
		shard->port_ops = port_ops_for(&network->links);
		shard->nic_send = nic_send_for(&network->links);
	}
}
