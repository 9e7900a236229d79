#include "fabric/transport/send_log.h"

#include "fabric/transport/scoreboard.h"

void send_log_add(struct send_log *log, const struct frame *frame, ps_t now,
		  struct slab_cache *memory)
{
	struct logged_start *start = queue_append(&log->starts, sizeof(*start), memory);

	*start = (struct logged_start){now, frame->sequence, roce_sport(frame), false};
}

void send_log_note_ack(struct send_log *log, ps_t time)
{
	log->newest = ps_max(log->newest, time);
	log->lateness = ps_max(log->lateness, log->newest - time);
}

bool send_log_take_lost(struct send_log *log, const struct scoreboard *board,
			struct logged_start *lost)
{
	const struct logged_start *first = queue_begin(&log->starts), *at = first;
	const struct logged_start *end = queue_end(&log->starts);

	while (at < end && (at->trimmed ||
			    scoreboard_has_come(board, sequence_near(at->sequence, board->acked))))
		at++;

	bool found = at < end && at->time + send_log_slack(log) < log->newest;

	if (found)
		*lost = *at;
	queue_remove(&log->starts, (size_t)(at - first) + found, sizeof(*at));
	return found;
}

bool send_log_take_trimmed(struct send_log *log, const struct frame *nack)
{
	struct logged_start *starts = queue_begin(&log->starts);
	uint32_t count = queue_count(&log->starts, sizeof(*starts)), low = 0, high = count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (starts[middle].time < nack->sent_at)
			low = middle + 1;
		else
			high = middle;
	}
	/* A host with several links may start several frames at one instant. */
	for (; low < count && starts[low].time == nack->sent_at; low++) {
		if (starts[low].sequence == nack->cause) {
			starts[low].trimmed = true;
			return true;
		}
	}
	return false;
}

void send_log_clear(struct send_log *log, struct slab_cache *memory)
{
	queue_release(&log->starts, sizeof(struct logged_start), memory);
}
