#include "fabric/node/flows.h"

#include <limits.h>
#include <netinet/in.h>

#include "fabric/node/path.h"
#include "fabric/node/spray.h"
#include "fabric/transport/sender.h"

#define LEAST_FRAMES_COUNTED_DOWN 256

static enum flow_kind kind_of(const struct network *network, uint32_t job, bool between_hosts)
{
	if (network->jobs.items[job].job->bare)
		return FLOW_BARE;
	return between_hosts && network->transports[job]->recovery != RECOVERY_NONE ? FLOW_RELIABLE
										    : FLOW_PLAIN;
}

static void address(const struct network *network, struct flow *flow, const struct flow_plan *plan)
{
	const struct topo_node *nodes = network->topo->nodes;
	struct roce_flow roce =
		roce_flow_make(nodes[plan->src].ip, nodes[plan->dst].ip, plan->sport,
			       network->jobs.items[flow->job].first_number + plan->index, plan->vc);

	roce_apply_stated(roce.tuple, &plan->stated);
	memcpy(flow->tuple, roce.tuple,
	       flow->kind == FLOW_BARE ? 2 * sizeof(nodes->ip) : sizeof(flow->tuple));
	flow->qp = roce.qp;
}

struct congestion_path flows_path(const struct shard *shard, const struct connection *connection,
				  uint64_t line_bps)
{
	const struct transport_context *context = &shard->transport;
	const struct transport *transport = connection->transport;

	return (struct congestion_path){
		.line_bps = line_bps,
		.payload = context->payload,
		.frame_bytes = context->payload + transport->window_overhead,
		.round_trip = context->round_trip,
		.oversubscription = shard->network->oversubscription,
		.trims = transport_is_uet(transport) &&
			 shard->network->topo->channel_controls[connection->flow.vc] == FLOW_TRIM,
	};
}

static void open_connection(const struct shard *shard, struct connection *connection)
{
	const struct network *network = shard->network;
	struct flow *flow = &connection->flow;

	connection->transport = network->transports[connection->flow.job];
	connection->timer_at = PS_NEVER;
	flow->frame_flags |= connection->transport->frame_flags;
	if (transport_is_uet(connection->transport))
		roce_apply_stated(flow->tuple,
				  &(struct stated_tuple){.dport = UET_PORT, .proto = IPPROTO_UDP});
	flow->sprays = network->multiport && connection->transport->entropy != ENTROPY_NONE;
	if (connection->transport->cc)
		connection->history =
			job_flow_history(&network->jobs.items[flow->job], flow->index);
	if (connection->transport->cc && connection->history)
		connection->history->interval = shard->transport.round_trip;
	atomic_init(&connection->holders, 1);

	struct congestion_path path = flows_path(shard, connection, spray_line_rate(network, flow));

	sender_open(&shard->transport, connection, &path);
}

/* A flow with few frames would not repay the search of its routes. */
static void start_count_down(const struct shard *shard, struct flow *flow)
{
	uint64_t frames = roce_frames(flow->bytes, shard->transport.payload);
	uint32_t links = frames < LEAST_FRAMES_COUNTED_DOWN
				 ? 0
				 : path_count_links(shard->network, flow->src, flow->dst,
						    (uint32_t)MIN(frames, USHRT_MAX));

	atomic_init(&flow->links_unused, (unsigned short)links);
	flow->frame_flags |= links ? FRAME_COUNTS_DOWN : 0;
}

struct flow *flows_open(struct shard *shard, uint32_t job, const struct flow_plan *plan)
{
	const struct network *network = shard->network;
	bool between_hosts =
		topo_is_host(network->topo, plan->src) && topo_is_host(network->topo, plan->dst);
	enum flow_kind kind = kind_of(network, job, between_hosts);
	size_t size = kind == FLOW_RELIABLE ? connection_size(network->transports[job])
					    : sizeof(struct flow);
	struct flow *flow = slab_get(&shard->objects, size);

	if (!flow)
		return NULL;
	shard->dp.tally.jobs[job].flows_opened++;
	memset(flow + 1, 0, size - sizeof(*flow));
	*flow = (struct flow){
		.dst = plan->dst,
		.src = plan->src,
		.job = (uint16_t)job,
		.kind = kind,
		.vc = plan->vc,
		.frame_flags = FRAME_FIRST | (plan->warmup ? FRAME_WARMUP : 0),
		.warmup = plan->warmup,
		.index = plan->index,
		.bytes = plan->bytes,
		.start = PS_NEVER,
		.messages_left = plan->messages,
	};
	address(network, flow, plan);
	flow->port = between_hosts ? path_flow_port(network, flow) : plan->port;
	if (between_hosts && network->spreads_over_fixed_routes)
		start_count_down(shard, flow);
	if (kind == FLOW_RELIABLE)
		open_connection(shard, flow_connection(flow));
	return flow;
}

static struct flow_times *times_of(const struct shard *shard, const struct flow *flow)
{
	return job_flow_times(&shard->network->jobs.items[flow->job], flow->index);
}

bool flows_add_message(struct shard *shard, struct flow *flow, uint64_t bytes, uint64_t tag,
		       ps_t now)
{
	struct message *message = slab_get(&shard->objects, sizeof(*message));

	if (!message)
		return false;
	*message = (struct message){
		.flow = flow,
		.bytes = bytes,
		.tag = tag,
		.ready_at = now,
		.frames_left =
			flow->kind == FLOW_BARE ? 1 : roce_frames(bytes, shard->transport.payload),
	};
	*(flow->first_message ? &flow->last_message->next : &flow->first_message) = message;
	flow->last_message = message;
	if (flow->start == PS_NEVER) {
		struct flow_times *times = times_of(shard, flow);

		flow->start = now;
		if (times)
			times->start = now;
	}
	if (flow->kind == FLOW_BARE)
		shard->network->bare_waiting[flow->src]++;
	if (flow->kind == FLOW_RELIABLE)
		sender_add(&shard->transport, flow_connection(flow), message, now);
	return true;
}

void flows_end_message(struct shard *shard, const struct message *message, ps_t now)
{
	struct flow *flow = message->flow;
	const struct job_records *records = &shard->network->jobs;
	struct active_periods *periods = job_flow_periods(&records->items[flow->job], flow->index);

	if (periods && message->bytes < flow->bytes)
		active_periods_add(periods, records->periods_per_flow, message->ready_at, now,
				   message->bytes);
	if (--flow->messages_left)
		return;

	struct job_tally *job = &shard->dp.tally.jobs[flow->job];
	struct flow_times *times = times_of(shard, flow);

	if (times)
		times->end = now;
	if (!flow->warmup)
		tally_add_flow_time(&shard->dp.tally, flow->job, now - flow->start);
	job->flows_ended++;
	job->bytes += flow->bytes;
	job->last_end = ps_max(job->last_end, now);
}

static void free_flow(struct shard *shard, struct flow *flow, size_t size)
{
	if (shard->dp.flow_paths)
		flow_paths_retire(shard->dp.flow_paths, flow);
	slab_put(&shard->objects, flow, size);
}

void flows_free_message(struct shard *shard, struct message *message)
{
	struct flow *flow = message->flow;

	slab_put(&shard->objects, message, sizeof(*message));
	if (!flow->messages_left)
		free_flow(shard, flow, sizeof(*flow));
}

void flows_free_connection(struct shard *shard, struct connection *connection)
{
	for (struct message *message = connection->flow.first_message, *next; message;
	     message = next) {
		next = message->next;
		slab_put(&shard->objects, message, sizeof(*message));
	}
	sender_close(&shard->transport, connection);
	sequence_set_trim(&connection->receiver.held, &shard->objects, UINT64_MAX);
	free_flow(shard, &connection->flow, connection_size(connection->transport));
}
