#include "fabric/node/departure.h"

#include "base/random.h"
#include "fabric/stats/unreachable.h"

void departure_keep(struct shard *shard, struct departure departure)
{
	if (!array_push(&shard->departures, departure))
		shard->failed = true;
}

void departure_drop(struct shard *shard, struct frame *frame, enum drop_reason reason,
		    uint32_t port, ps_t now)
{
	const struct topo *topo = shard->network->topo;
	struct tally *tally = &shard->dp.tally;

	if ((reason == DROP_NO_ROUTE || reason == DROP_LINK_DOWN) &&
	    topo_is_host(topo, frame_source(frame)) && topo_is_host(topo, frame->dst) &&
	    !unreachable_note(&shard->unreachable, frame_source(frame), frame->dst))
		shard->failed = true;
	tally->frames.dropped++;
	tally->frames.drops[reason]++;
	tally->last_event = ps_max(tally->last_event, now);
	departure_leave(shard, (struct departure){now, frame, port, FATE_DROPPED});
}

void departure_discard(struct shard *shard, const struct hop *hop, enum drop_reason reason,
		       ps_t now)
{
	uint32_t first_port = shard->dp.agenda.nodes[shard->dp.node].first_port;

	buffer_free(shard, hop, now, now);
	departure_drop(shard, hop->frame, reason,
		       hop->flags & HOP_LOCAL ? first_port : hop->in_port, now);
}

/* Returns DROP_REASONS if no fault has caught the frame. */
static enum drop_reason fault_drop_reason(struct shard *shard, const struct hop *hop)
{
	const struct links *links = &shard->dp.links;
	const struct link_kind *kind = shard_link(shard, hop->in_port);
	struct link_faults *faults = kind->faults;
	bool cut_through = links->cuts_through && !kind->at_host;
	enum drop_reason reason = DROP_REASONS;

	if (!faults)
		return reason;
	if ((cut_through ? hop->left_at : hop->time - kind->latency) <= faults->broken_until)
		reason = DROP_LINK_DOWN;
	else if (faults->loss > 0 &&
		 random_share(random_draw(links->seed, RANDOM_LOSS, hop->in_port,
					  faults->draws++)) < faults->loss)
		reason = DROP_LOSS;
	links->counts[hop->in_port].lost += reason != DROP_REASONS;
	return reason;
}

static void mirror(struct shard *shard, const struct hop *hop)
{
	bool fed = hop->frame->flags & FRAME_FED;
	struct frame *copy = fed ? frame_copy(shard->fed_frames, hop->frame)
				 : flows_get_frame(shard, hop->frame->flags);

	if (!copy) {
		shard->failed = true;
		return;
	}
	if (!fed)
		memcpy(copy, hop->frame, frame_size(hop->frame->flags));
	copy->flags |= hop->flags & HOP_MARKED ? FRAME_MARKED : 0;
	departure_keep(shard, (struct departure){hop->time, copy, hop->in_port, FATE_MIRRORED});
}

bool departure_link_rx(struct shard *shard, const struct hop *hop)
{
	const struct network *network = shard->network;
	enum drop_reason reason = fault_drop_reason(shard, hop);

	if (reason == DROP_REASONS && network->mirrored_link != TOPO_NONE &&
	    network->topo->ports[hop->in_port].link == network->mirrored_link)
		mirror(shard, hop);
	/* Hosts never forward. */
	if (reason == DROP_REASONS && topo_port_is_direct(network->topo, hop->in_port) &&
	    hop->frame->dst != shard->dp.node)
		reason = DROP_NO_ROUTE;
	if (reason == DROP_REASONS && hop->flags & HOP_HELD &&
	    !buffer_admit(shard, hop->in_port, hop->lane, hop))
		reason = DROP_HEADROOM;
	if (reason == DROP_REASONS)
		return true;
	/* Its sender has spent credit on it, though it is in no buffer. */
	if (hop->flags & HOP_FEEDBACK)
		buffer_free(shard, hop, hop->time, hop->time);
	departure_drop(shard, hop->frame, reason, hop->in_port, hop->time);
	return false;
}
