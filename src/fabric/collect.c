/* Hands the frames that left the fabric in a window to their jobs and to the captures, in an order
 * that does not depend on the shards. */
#include <sys/param.h>

#include "fabric/node/departure.h"
#include "fabric/state.h"
#include "packet/rewrite.h"

static uint64_t feeding_order(const struct frame *frame)
{
	return frame->flags & FRAME_FED ? job_subject(frame->job, frame_detail(frame)->serial)
					: UINT64_MAX;
}

/* Hosts' ports are numbered in the order of the hosts. A port takes delivery of one frame at a
 * time, so only fed frames that are dropped can tie on both. */
static int compare_departures(const void *first, const void *second)
{
	const struct departure *a = first, *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->port != b->port)
		return a->port < b->port ? -1 : 1;
	if (a->fate != b->fate)
		return a->fate > b->fate ? -1 : 1;
	return (feeding_order(a->frame) > feeding_order(b->frame)) -
	       (feeding_order(a->frame) < feeding_order(b->frame));
}

/* Under a map, a generated frame shows the lowest DSCP that leads to its channel. */
static void follow_dscp_map(const struct dscp_map *map, const struct frame *frame, uint8_t *bytes)
{
	const uint8_t *lowest = memchr(map->channels, frame->vc, map->n_channels ? DSCP_VALUES : 0);

	if (lowest && !(frame->flags & FRAME_CONTROL))
		rewrite_ipv4_dscp(bytes + ETHERNET_HEADER_SIZE, (uint8_t)(lowest - map->channels));
}

static NEVER_INLINE void write_frame(struct fabric *fabric, struct capture_writer *capture,
				     const struct frame *frame, wide_ps at)
{
	const struct link_type *link = link_types;
	uint8_t *bytes = fabric->whole_frame;
	uint32_t size = frame->length, length = frame->length;

	if (frame->flags & FRAME_FED) {
		link = &link_types[frame_detail(frame)->headers.link];
		bytes = frame_bytes(frame, &size);
		if (frame->flags & FRAME_MARKED)
			rewrite_mark(bytes, size, &frame_detail(frame)->headers);
		length = MAX(link_type_recorded_length(link, length), size);
	} else if (frame->flags & FRAME_UET) {
		uet_fill(frame, fabric->whole_frame);
	} else {
		roce_fill(frame, fabric->whole_frame);
		follow_dscp_map(&fabric->network.topo->dscp, frame, fabric->whole_frame);
	}
	capture_write_link(capture, link, at, bytes, size, length);
}

static void show(struct fabric *fabric, const struct departure *departure)
{
	struct frame *frame = departure->frame;
	struct job_record *record = &fabric->network.jobs.items[frame->job];
	wide_ps at = fabric->epoch + departure->time;
	bool delivered = departure->fate == FATE_DELIVERED;

	if (departure->fate == FATE_MIRRORED) {
		write_frame(fabric, fabric->mirror_capture, frame, at);
	} else if (!(frame->flags & FRAME_FED)) {
		write_frame(fabric, fabric->capture, frame, at);
	} else {
		frame->in_port = departure->port;
		record->frames_delivered += delivered;
		record->last_delivery =
			delivered ? MAX(at, record->last_delivery) : record->last_delivery;
		record->job->ops->returned(record->job, &(struct frame_fate){frame, at, delivered},
					   fabric->capture);
	}
}

bool fabric_collect(struct fabric *fabric, struct error *error)
{
	struct shard *first = fabric->shards;

	FOR_EACH_SHARD(shard, fabric) {
		for (size_t i = 0; shard != first && i < shard->departures.count; i++)
			departure_keep(first, shard->departures.items[i]);
		if (shard != first && shard->departures.count)
			shard->departures.count = 0;
		first->failed |= shard_failed(shard);
	}
	if (first->failed)
		return error_no_memory(error);
	if (fabric->orders_departures)
		array_sort(first->departures.items, first->departures.count,
			   sizeof(struct departure), compare_departures);
	for (size_t i = 0; i < first->departures.count; i++) {
		struct frame *frame = first->departures.items[i].frame;
		bool fed = frame->flags & FRAME_FED;
		/* Its job may hand it to another thread. */
		bool adopted = fed && frame_detail(frame)->adopted;

		show(fabric, &first->departures.items[i]);
		if (!fed)
			flows_put_frame(first, frame);
		else if (!adopted)
			frame_free(first->fed_frames, frame);
	}
	first->departures.count = 0;
	return capture_writer_check(fabric->capture, error) &&
	       capture_writer_check(fabric->mirror_capture, error);
}
