#include "fabric/node/path.h"

static ALWAYS_INLINE uint32_t pick(const struct network *network, uint32_t host,
				   const struct frame *frame, uint32_t turns_taken)
{
	const struct node *node = &network->nodes[host];

	if (node->n_ports < 2)
		return node->first_port;

	uint32_t port = routers_pick(network->routers, host,
				     &(struct choice){frame, .turns_taken = turns_taken});

	return port == TOPO_NONE ? node->first_port : port;
}

uint32_t path_first_port(const struct network *network, uint32_t host, const struct frame *frame)
{
	bool sprayed = network->host_spraying != SPRAY_NONE && frame->flags & FRAME_FED;

	return pick(network, host, frame, sprayed ? frame->sequence : 0);
}

uint32_t path_flow_port(const struct network *network, const struct flow *flow)
{
	uint32_t turns_taken = path_spraying(network, flow) != SPRAY_NONE ? flow->turns_taken : 0;
	struct frame sample;

	flow_address(flow, &sample);
	return pick(network, flow->src, &sample, turns_taken);
}

uint32_t path_return_port(const struct network *network, uint32_t host, const struct frame *ack)
{
	const struct node *node = &network->nodes[host];

	if (node->n_ports == 1)
		return node->first_port;

	struct members members = routers_members(network->routers, host, ack->dst);
	uint32_t part = entropy_part_of(roce_sport(ack), node->n_ports);

	for (uint32_t i = 0; i < members.count; i++)
		if (members.ports[i] == part)
			return node->first_port + part;
	return path_first_port(network, host, ack);
}

NEVER_INLINE uint64_t path_find(const struct network *network, uint32_t port,
				const struct frame *frame)
{
	const struct links *links = &network->links;
	uint64_t path = 0;

	if (!network->paths_known)
		return 0;
	for (uint32_t shift = 0; shift + links->path_bits <= 64; shift += links->path_bits) {
		const struct peer *peer = &links->peers[port];
		struct choice choice = {.frame = frame,
					.in_port = (uint16_t)(peer->port - peer->first_port)};

		if (peer->node == frame->dst || topo_is_host(network->topo, peer->node))
			break;
		port = routers_pick(network->routers, peer->node, &choice);
		if (port == TOPO_NONE)
			break;
		path |= (uint64_t)(port - peer->first_port + 1) << shift;
	}
	return path;
}

uint64_t path_of_fed(const struct network *network, uint32_t port, struct frame *frame)
{
	struct frame_detail *detail = frame_detail(frame);
	bool inspected = frame->flags & FRAME_INSPECTED;

	if (!network->paths_known || (inspected && !detail->ttl))
		return 0;
	if (!detail->path)
		detail->path = path_find(network, port, frame);
	if (!inspected)
		return detail->path;

	uint32_t switches = path_switches(&network->links, detail->path);

	if (detail->ttl <= switches || network->mirrored_link != TOPO_NONE)
		return 0;
	detail->ttl -= switches;
	return detail->path;
}

uint32_t path_count_links(const struct network *network, uint32_t src, uint32_t dst, uint32_t most)
{
	struct number_set reached = {0};
	number_list nodes = {0};
	uint32_t count = 0;
	bool ok = array_push(&nodes, src);

	for (size_t i = 0; ok && i < nodes.count; i++) {
		uint32_t first_port = network->topo->nodes[nodes.items[i]].first_port;
		struct members members = routers_members(network->routers, nodes.items[i], dst);

		count += members.count;
		ok = count <= most;
		for (uint32_t j = 0; ok && j < members.count; j++) {
			uint32_t far = network->links.peers[first_port + members.ports[j]].node;
			bool is_new = false;

			if (!topo_is_host(network->topo, far))
				ok = number_set_add(&reached, far, (struct number_filter){0},
						    &is_new) &&
				     (!is_new || array_push(&nodes, far));
		}
	}
	number_set_clear(&reached);
	free(nodes.items);
	return ok ? count : 0;
}
