/* One frame is always read ahead of those fed, so that the job can say when it is next due. It is
 * counted, and its endpoints are dealt, only when it is fed. */
#include "traffic/replay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "capture/source.h"
#include "packet/parse.h"
#include "packet/rewrite.h"
#include "traffic/copies.h"
#include "traffic/cutter.h"
#include "traffic/endpoints.h"
#include "traffic/flow_table.h"
#include "traffic/playlist.h"
#include "traffic/read_ahead.h"
#include "traffic/records/records.h"
#include "traffic/speed.h"

struct replay_settings {
	const char *speed, *map, *filter;
	bool decap, dedup;
	uint64_t loop, copies, read_ahead, mtu, sampling;
	ps_t duration;
};

static const char *const auto_word[] = {"auto", NULL};

#define SETTING(field) offsetof(struct replay_settings, field)

/* clang-format off */
const struct key replay_keys[] = {
	{"speed", KEY_TEXT, SETTING(speed), "1",
	 .help = "how many times as fast as it was recorded, or max"},
	{"loop", KEY_COUNT, SETTING(loop), "1",
	 .help = "how many times to play it", .min = 1, .max = 1000000000},
	{"copies", KEY_COUNT, SETTING(copies), "1",
	 .help = "how many to play at once, each with its own source ports, hosts and start",
	 .min = 1, .max = MAX_COPIES},
	{"map", KEY_TEXT, SETTING(map),
	 .help = "a CSV of prefix,hosts that says where addresses are"},
	{"mtu", KEY_COUNT, SETTING(mtu), "auto",
	 .help = "the wire's MTU, to which segments that offload had joined are cut",
	 .min = CUTTER_LEAST_MTU, .max = UINT16_MAX, .words = auto_word},
	{"read-ahead", KEY_COUNT, SETTING(read_ahead), "65536",
	 .help = "how many frames may follow the oldest that is still in the fabric",
	 .min = 1, .max = 1 << 24},
	{"filter", KEY_TEXT, SETTING(filter),
	 .help = "play only the frames that match this, written as for tcpdump"},
	{"decap", KEY_FLAG, SETTING(decap), "off",
	 .help = "play the frames that an ERSPAN mirror wraps, in place of its packets"},
	{"sampling", KEY_COUNT, SETTING(sampling),
	 .help = "flow records count one packet in so many, and do not say so",
	 .min = 1, .max = UINT32_MAX},
	{"duration", KEY_TIME, SETTING(duration),
	 .help = "how long sflowtool -l ran, since it prints no times", .min = PS_PER_US},
	{"dedup", KEY_FLAG, SETTING(dedup), "on",
	 .help = "play a flow once, though several exporters have records of it"},
	{0},
};
/* clang-format on */

/* The frame that is to be fed next. */
struct pending {
	struct played_frame played;
	struct flow_search search;
	wide_ps timestamp; /* At the job's speed. */
	wide_ps ready_at;  /* WIDE_NEVER if there is no frame, or no room for it yet. */
	struct cut cut;
	uint32_t charge;
};

struct replay {
	struct job job;
	struct capture_source source;
	struct playlist *playlist;
	struct capture_format format;
	ARRAY(const char *) files;
	struct speed speed;
	uint16_t number;
	uint64_t serial;
	struct pending next;
	struct read_ahead ring;
	struct endpoints endpoints;
	struct flow_table flows;
	struct feed_counters counters;
	struct cutter cutter;
};

static void schedule_next(struct replay *replay)
{
	struct pending *next = &replay->next;
	wide_ps room = next->played.frame.bytes ? read_ahead_make_room(&replay->ring, next->charge)
						: WIDE_NEVER;

	next->ready_at = room > next->timestamp ? room : next->timestamp;
}

static bool read_next(struct replay *replay, struct error *error)
{
	struct pending *next = &replay->next;
	const struct capture_frame *frame = &next->played.frame;

	if (!playlist_next(replay->playlist, &next->played, error))
		return false;
	if (frame->bytes) {
		if (!cutter_plan(&replay->cutter, &next->played, &next->cut))
			return error_no_memory(error);
		flow_table_search(&replay->flows, &next->played.headers.key, next->played.copy,
				  &next->search);
		next->timestamp = speed_scale(replay->speed, frame->time);
		/* A train takes memory by its length, however little of it was captured. */
		next->charge = next->cut.pieces > 1 ? MAX(frame->length, frame->size) : frame->size;
	}
	schedule_next(replay);
	return true;
}

/* Returns KEY_TABLE_NONE if memory runs out. */
static uint32_t find_flow(struct replay *replay)
{
	const struct played_frame *played = &replay->next.played;
	uint32_t number = flow_table_find(&replay->flows, &replay->next.search);
	uint32_t n_hosts = replay->endpoints.topo->n_hosts;
	struct flow_key recorded = played->headers.key;
	struct seen_flow *flow;

	if (number == KEY_TABLE_NONE || replay->flows.flows.items[number].sent)
		return number;
	flow = &replay->flows.flows.items[number];
	recorded.sport = played->recorded_sport;
	if (!endpoints_place(&replay->endpoints, &recorded, &flow->src, &flow->dst))
		return KEY_TABLE_NONE;
	flow->src = (flow->src + played->host_shift) % n_hosts;
	flow->dst = (flow->dst + played->host_shift) % n_hosts;
	return number;
}

static bool feed_piece(struct replay *replay, struct job_feed *feed, struct replay_slot *slot,
		       uint32_t piece)
{
	const struct pending *next = &replay->next;
	const struct seen_flow *flow = &replay->flows.flows.items[slot->flow];
	struct piece made = cutter_piece(&replay->cutter, &next->played, &next->cut, piece);
	struct frame *frame = frame_alloc_fed(feed->frames, made.bytes, made.size);

	if (!frame)
		return false;
	frame->owner = slot;
	frame->dst = flow->dst;
	frame->sequence = (uint32_t)slot->sequence;
	frame->length = (uint16_t)made.length;
	frame->held = (ps_t)(next->ready_at - next->timestamp);
	frame->vc = topo_channel(replay->endpoints.topo, next->played.headers.dscp);
	if (!slot->sequence && !piece)
		frame->flags |= FRAME_FIRST;
	frame_detail(frame)->headers = next->played.headers;
	/* A slice has no IP header to mark. */
	frame_detail(frame)->headers.ect &= next->cut.pieces == 1 || next->cut.header;
	frame_detail(frame)->path = flow->path;
	frame_detail(frame)->src = flow->src;
	frame_detail(frame)->serial = replay->serial++;
	feed->inject(feed, frame, next->ready_at);
	return true;
}

/* Returns false if memory runs out. */
static bool feed_next(struct replay *replay, struct job_feed *feed)
{
	const struct pending *next = &replay->next;
	uint32_t flow = find_flow(replay);
	struct replay_slot *slot;

	if (flow == KEY_TABLE_NONE ||
	    !flow_table_note_fragment(&replay->flows, flow, &next->played.headers))
		return false;
	slot = read_ahead_take(&replay->ring, next->charge);
	slot->flow = flow;
	slot->connection = flow_table_connection(&replay->flows, flow, &next->played.headers);
	if (slot->connection == KEY_TABLE_NONE)
		return false;
	slot->sequence = flow_table_send(&replay->flows, flow, cut_total(&next->cut),
					 next->ready_at, next->timestamp);
	slot->offered_at = replay->flows.flows.items[flow].last_offered;
	slot->size = next->played.frame.size;
	slot->length = next->played.frame.length;
	slot->link = link_type_index(next->played.frame.link);
	slot->pieces = next->cut.pieces;
	slot->pieces_out = slot->pieces;
	if (slot->pieces > 1) {
		slot->whole = malloc(slot->size + 1);
		if (!slot->whole)
			return false;
		memcpy(slot->whole, next->played.frame.bytes, slot->size);
	}
	replay->counters.frames++;
	replay->counters.oversize +=
		slot->pieces > 1 &&
		(!next->cut.joined || next->cut.length > replay->cutter.max_frame);
	replay->counters.segmented += next->cut.joined;
	replay->counters.backwards += next->played.frame.backwards;
	replay->counters.held += next->ready_at > next->timestamp;
	for (uint32_t piece = 0; piece < slot->pieces; piece++)
		if (!feed_piece(replay, feed, slot, piece))
			return false;
	return true;
}

static wide_ps replay_due(const struct job *job)
{
	return ((const struct replay *)job)->next.ready_at;
}

static bool replay_release(struct job *job, struct job_feed *feed, wide_ps end, struct error *error)
{
	struct replay *replay = (struct replay *)job;

	while (replay->next.ready_at < end) {
		if (!feed_next(replay, feed))
			return error_no_memory(error);
		if (!read_next(replay, error))
			return false;
	}
	return true;
}

static void write_delivered(const struct replay_slot *slot, const struct frame_fate *fate,
			    struct capture_writer *capture)
{
	uint32_t size;
	uint8_t *bytes = slot->whole ?: frame_bytes(fate->frame, &size);

	if (slot->marked)
		rewrite_mark(bytes, slot->size, &frame_detail(fate->frame)->headers);
	capture_write_link(capture, &link_types[slot->link], fate->at, bytes, slot->size,
			   slot->length);
}

static void replay_returned(struct job *job, const struct frame_fate *fate,
			    struct capture_writer *capture)
{
	struct replay *replay = (struct replay *)job;
	struct replay_slot *slot = fate->frame->owner;

	replay->flows.flows.items[slot->flow].path = frame_detail(fate->frame)->path;
	slot->dropped |= !fate->delivered;
	slot->marked |= (fate->frame->flags & FRAME_MARKED) != 0;
	if (--slot->pieces_out)
		return;
	if (!slot->dropped) {
		replay->counters.delivered++;
		flow_table_deliver(&replay->flows, slot->flow, slot->connection, slot->sequence,
				   fate->at);
		flow_table_note_period(&replay->flows, slot->flow, slot->offered_at, fate->at,
				       slot->length);
		if (capture)
			write_delivered(slot, fate, capture);
	}
	free(slot->whole);
	slot->whole = NULL;
	slot->left_at = fate->at;
	if (replay->next.ready_at == WIDE_NEVER)
		schedule_next(replay);
}

static void replay_count_fed(const struct job *job, struct feed_counters *counters)
{
	const struct replay *replay = (const struct replay *)job;

	*counters = replay->counters;
	counters->guessed_endpoints = endpoints_guessed(&replay->endpoints);
	counters->reordered = replay->flows.reordered;
	counters->flows = replay->flows.flows.count;
	counters->fragments = replay->flows.fragments.items;
	counters->n_fragments = replay->flows.fragments.count;
}

static void replay_fed_flow(const struct job *job, uint64_t index, struct flow_record *record)
{
	const struct replay *replay = (const struct replay *)job;

	flow_table_record(&replay->flows, (uint32_t)index, record);
	record->job = replay->number;
}

static double replay_progress(const struct job *job)
{
	return playlist_progress(((const struct replay *)job)->playlist);
}

static void replay_destroy(struct job *job)
{
	struct replay *replay = (struct replay *)job;

	flow_table_clear(&replay->flows);
	endpoints_clear(&replay->endpoints);
	cutter_clear(&replay->cutter);
	read_ahead_clear(&replay->ring);
	playlist_destroy(replay->playlist);
	capture_source_close(&replay->source);
	free(replay->files.items);
	free(replay);
}

static const struct job_ops replay_ops = {
	.due = replay_due,
	.release = replay_release,
	.returned = replay_returned,
	.count_fed = replay_count_fed,
	.fed_flow = replay_fed_flow,
	.progress = replay_progress,
	.destroy = replay_destroy,
};

static bool list_files(struct replay *replay, const char *map)
{
	bool listed = true;

	for (size_t i = 0; listed && i < replay->source.paths.count; i++)
		listed = array_push(&replay->files, replay->source.paths.items[i]);
	listed = listed && array_push(&replay->files, map) && array_push(&replay->files, NULL);
	replay->job.files = replay->files.items;
	return listed;
}

/* Refuses any of `keys`, which ends with NULL. `kind` is what they are for. */
static bool lacks_keys(const struct spec *spec, const char *const *keys, const char *kind,
		       struct error *error)
{
	for (; *keys; keys++)
		if (spec_get(spec, *keys))
			return error_input(error, "%s: %s is only for %s; leave it out", spec->text,
					   *keys, kind);
	return true;
}

static struct recording *open_capture(struct replay *replay, const struct spec *spec,
				      const struct replay_settings *settings,
				      const struct warnings *warnings, struct error *error)
{
	static const char *const others[] = {"sampling", "duration", "dedup", NULL};

	replay->source.filter = settings->filter;
	replay->source.decap = settings->decap;
	if (!lacks_keys(spec, others, "flow records", error) ||
	    !capture_source_open(&replay->source, spec->name, warnings, error))
		return NULL;

	struct recording *recording = recording_of_capture(replay->source.reader);

	if (!recording)
		(void)error_no_memory(error);
	return recording;
}

static struct recording *open_records(struct replay *replay, const struct spec *spec,
				      const struct replay_settings *settings,
				      const struct warnings *warnings, struct error *error)
{
	static const char *const others[] = {"filter", "decap", NULL};
	struct records_options options = {
		.sampling = settings->sampling == KEY_UNSET ? 0 : settings->sampling,
		.duration = settings->duration == KEY_UNSET ? 0 : settings->duration,
		.untimed = !replay->speed.played,
		.dedup = settings->dedup,
	};

	replay->format = capture_format_default();
	if (!lacks_keys(spec, others, "a capture", error) ||
	    !(array_push(&replay->files, spec->name) || error_no_memory(error)))
		return NULL;
	return records_load(replay->source.input, &options, warnings, &replay->format.origin,
			    error);
}

static bool replay_open(struct replay *replay, const struct spec *spec,
			const struct job_setting *setting, struct error *error)
{
	struct replay_settings settings = {0};

	if (!spec_read(spec, &(struct key_set){replay_keys, &settings}, 1, error))
		return false;
	if (!speed_parse(settings.speed, &replay->speed, error))
		return error_at(error, "%s", spec->text);
	if (settings.map && !address_map_load(&replay->endpoints.map, setting->topo, settings.map,
					      setting->warnings, error))
		return false;
	replay->cutter.mtu = settings.mtu == KEY_WORD(0) ? 0 : (uint32_t)settings.mtu;

	struct input *input = replay->source.input;
	struct recording *recording =
		!input || capture_recognises(input)
			? open_capture(replay, spec, &settings, setting->warnings, error)
			: open_records(replay, spec, &settings, setting->warnings, error);

	if (recording)
		replay->playlist = playlist_create(recording, settings.loop,
						   (uint32_t)settings.copies, setting, error);
	if (!replay->playlist)
		return false;
	if (!list_files(replay, settings.map) ||
	    !read_ahead_init(&replay->ring, (uint32_t)settings.read_ahead))
		return error_no_memory(error);
	if (!read_next(replay, error))
		return false;
	if (replay->source.reader)
		replay->format = capture_reader_format(replay->source.reader);
	return true;
}

struct job *replay_create(struct input *input, const struct spec *spec,
			  const struct job_setting *setting, struct error *error)
{
	struct replay *replay = calloc(1, sizeof(*replay));

	if (!replay) {
		input_close(input);
		(void)error_no_memory(error);
		return NULL;
	}
	replay->job = (struct job){
		.ops = &replay_ops,
		.bus_factor = 1,
		.waits = true,
		.capture_format = &replay->format,
		.endpoints = &replay->endpoints,
	};
	replay->source.input = input;
	replay->number = (uint16_t)setting->number;
	replay->endpoints.topo = setting->topo;
	replay->cutter.max_frame = setting->topo->max_frame;
	if (replay_open(replay, spec, setting, error))
		return &replay->job;
	replay_destroy(&replay->job);
	return NULL;
}

bool replay_survey(struct job *job, struct error *error)
{
	struct replay *replay = (struct replay *)job;

	return job->ops != &replay_ops || !replay->source.reader ||
	       capture_source_survey(&replay->source, &replay->format.pcapng, error);
}
