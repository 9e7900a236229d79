/* The text report's lines on what became of frames. Most appear only if they have news. */
#include <string.h>

#include "base/units.h"
#include "report/ratio.h"
#include "report/text_parts.h"

#define LISTED_FAULTS 4
#define FAULT_LINK_COLUMNS 32
#define GUESSES_SHOWN 4

static void write_unless_zero(const struct terminal *terminal, uint64_t count, const char *what)
{
	if (count)
		terminal_print(terminal, STYLE_DOUBTFUL, ", %s %s", format_count(count).text, what);
}

static void write_frames(const struct report *report, const struct terminal *terminal)
{
	const struct report_packets *packets = &report->packets;

	text_write_title(terminal, "Frames");
	fprintf(terminal->stream, "%s sent, %s delivered", format_count(packets->sent).text,
		format_count(packets->delivered).text);
	if (!packets->dropped)
		fputs(", none dropped", terminal->stream);
	write_unless_zero(terminal, packets->in_flight, "in flight");
	write_unless_zero(terminal, packets->reordered, "reordered");
	fputc('\n', terminal->stream);

	for (size_t i = 0; i < report->drops.count; i++) {
		text_write_title(terminal, i ? "" : "Dropped");
		terminal_print(terminal, STYLE_BAD, "%s as %s\n",
			       format_count(report->drops.items[i].count).text,
			       label_fit(report->drops.items[i].name, 32).text);
	}
}

static void write_pauses(const struct report *report, const struct terminal *terminal)
{
	uint64_t pauses = 0, links = 0, storms = 0;

	for (size_t i = 0; i < report->links.count; i++) {
		pauses += report->links.items[i].pauses;
		links += report->links.items[i].pauses > 0;
		storms += report->links.items[i].storms;
	}
	if (!pauses)
		return;
	text_write_title(terminal, "PFC");
	fprintf(terminal->stream, "%s on %s", label_counted(pauses, "pause", "pauses").text,
		label_counted(links, "link", "links").text);
	if (storms)
		terminal_print(terminal, STYLE_BAD, "; the watchdog acted %s",
			       label_counted(storms, "time", "times").text);
	fputc('\n', terminal->stream);
}

/* A transport's own line counts the marks that its receivers saw. */
static void write_marks(const struct report *report, const struct terminal *terminal)
{
	uint64_t marks = 0, links = 0;

	for (size_t i = 0; i < report->links.count; i++) {
		marks += report->links.items[i].marks;
		links += report->links.items[i].marks > 0;
	}
	if (!marks || (report->transport && !report->capture && !report->run.late))
		return;
	text_write_title(terminal, "ECN");
	fprintf(terminal->stream, "%s marked on %s\n", label_counted(marks, "frame", "frames").text,
		label_counted(links, "link", "links").text);
}

static void write_buffers(const struct report *report, const struct terminal *terminal)
{
	const struct report_buffer *fullest = report->buffers.items;

	if (!report->buffers.count)
		return;
	for (const struct report_buffer *row = fullest;
	     row < report->buffers.items + report->buffers.count; row++)
		if (ratio(row->peak_pool_bytes, row->pool_bytes) >
		    ratio(fullest->peak_pool_bytes, fullest->pool_bytes))
			fullest = row;
	text_write_title(terminal, "Buffers");
	fprintf(terminal->stream, "the fullest held %s of its %s pool, at %s\n",
		format_size(fullest->peak_pool_bytes).text, format_size(fullest->pool_bytes).text,
		label_fit(fullest->name, 16).text);
}

/* Whether each of a fault's links has this node at one end. */
static bool all_touch(const struct report *report, const struct report_fault *fault,
		      const char *node)
{
	for (size_t i = 0; i < fault->links.count; i++) {
		if (fault->links.items[i] >= report->links.count)
			return false;

		const struct report_link *link = &report->links.items[fault->links.items[i]];

		if (strcmp(link->from, node) && strcmp(link->to, node))
			return false;
	}
	return true;
}

static struct label fault_place(const struct report *report, const struct report_fault *fault)
{
	struct label count = label_counted(fault->links.count / 2, "link", "links");
	char text[1024];

	if (!fault->links.count || fault->links.items[0] >= report->links.count)
		return count;

	const struct report_link *first = &report->links.items[fault->links.items[0]];
	const char *hub = all_touch(report, fault, first->to) ? first->to : first->from;

	if (fault->links.count == 2)
		snprintf(text, sizeof(text), "%.200s – %.200s", first->from, first->to);
	else if (all_touch(report, fault, hub))
		snprintf(text, sizeof(text), "%.40s of %.200s", count.text, hub);
	else
		return count;
	return label_fit(text, FAULT_LINK_COLUMNS);
}

static void write_fault(const struct report *report, const struct report_fault *fault,
			const struct terminal *terminal)
{
	FILE *stream = terminal->stream;

	fprintf(stream, "%s ", fault_place(report, fault).text);
	if (fault->down && fault->down != WIDE_NEVER)
		fputs("flapping", stream);
	else if (fault->rate_gbps > 0)
		fprintf(stream, "at %s", format_rate(fault->rate_gbps * GIGA).text);
	else if (fault->loss > 0)
		fprintf(stream, "losing %.3g%%", 100 * fault->loss);
	else if (strcmp(fault->effect, "storm") == 0)
		fputs("in a pause storm", stream);
	else
		fputs(label_fit(fault->effect, 8).text, stream);
	fprintf(stream, " from %s", fault->at ? format_time(fault->at).text : "the start");
	if (fault->until != WIDE_NEVER)
		fprintf(stream, " to %s", format_time(fault->until).text);
	fputc('\n', stream);
}

static void write_faults(const struct report *report, const struct terminal *terminal)
{
	for (size_t i = 0; i < report->faults.count; i++) {
		text_write_title(terminal, i ? "" : "Faults");
		if (i == LISTED_FAULTS) {
			fprintf(terminal->stream, "and %s more\n",
				format_count(report->faults.count - i).text);
			return;
		}
		write_fault(report, &report->faults.items[i], terminal);
	}
}

static void write_moves(const struct report_moves *moved, const struct terminal *terminal)
{
	if (!moved->all || moved->all == REPORT_NO_COUNT)
		return;
	text_write_title(terminal, "Moved");
	fprintf(terminal->stream, "%s, %s of them needlessly\n",
		label_counted(moved->all, "flow", "flows").text,
		format_count(moved->needless).text);
}

static void write_transport(const struct report_transport *counted, const struct terminal *terminal)
{
	const struct {
		uint64_t count;
		const char *one, *many;
	} tallies[] = {
		{counted->grants, "grant", "grants"},
		{counted->trimmed, "frame trimmed", "frames trimmed"},
		{counted->naks, "NAK", "NAKs"},
		{counted->probes, "probe", "probes"},
		{counted->timeouts, "timeout", "timeouts"},
		{counted->retransmitted, "frame sent again", "frames sent again"},
		{counted->discarded, "discarded", "discarded"},
		{counted->marked, "marked", "marked"},
		{counted->congestion_notices, "congestion notice", "congestion notices"},
		{counted->flows_given_up, "flow given up", "flows given up"},
	};
	char text[512];
	int used = snprintf(text, sizeof(text), "%s",
			    label_counted(counted->acks, "ACK", "ACKs").text);

	for (size_t i = 0; i < ARRAY_LENGTH(tallies); i++) {
		if (tallies[i].count)
			used += snprintf(
				text + used, sizeof(text) - (size_t)used, ", %s",
				label_counted(tallies[i].count, tallies[i].one, tallies[i].many)
					.text);
	}
	text_write_title(terminal, "Transport");
	terminal_wrap(terminal, STYLE_PLAIN, TITLE_COLUMNS, text);
}

static void write_capture(const struct report_capture *capture, const struct terminal *terminal)
{
	text_write_title(terminal, "Capture");
	fprintf(terminal->stream, "%s of %s delivered", format_count(capture->delivered).text,
		label_counted(capture->frames, "frame", "frames").text);
	write_unless_zero(terminal, capture->oversize, "oversize");
	write_unless_zero(terminal, capture->segmented, "cut to the MTU");
	write_unless_zero(terminal, capture->backwards, "backwards in time");
	write_unless_zero(terminal, capture->held, "held");
	fputc('\n', terminal->stream);
}

/* A report that 0.1.0 saved has only their number. */
static void write_guesses(const struct report *report, const struct terminal *terminal)
{
	size_t listed = report->endpoints.count;
	uint64_t count = listed || !report->capture ? listed : report->capture->guessed_endpoints;
	char text[512];

	if (!count)
		return;

	int used = snprintf(text, sizeof(text), "the place of %s was a guess",
			    label_counted(count, "endpoint", "endpoints").text);

	for (size_t i = 0; i < listed && i < GUESSES_SHOWN; i++) {
		const struct report_endpoint *guess = &report->endpoints.items[i];

		used += snprintf(text + used, sizeof(text) - (size_t)used, "%s %.50s on %.40s",
				 i ? "," : ":", guess->address, guess->host);
	}
	snprintf(text + used, sizeof(text) - (size_t)used, "%s; %s --map",
		 listed > GUESSES_SHOWN ? ", ..." : "",
		 listed ? "--write-map FILE lists them, to edit and give to" : "set it with");
	text_write_title(terminal, "Placed");
	terminal_wrap(terminal, STYLE_DOUBTFUL, TITLE_COLUMNS, text);
}

static void write_port_pauses(const struct report *report, const struct terminal *terminal)
{
	for (size_t i = 0; i < report->port_pauses.count; i++) {
		const struct report_port_pauses *port = &report->port_pauses.items[i];

		text_write_title(terminal, i ? "" : "Ports");
		fprintf(terminal->stream, "%s sent %s and received %s\n", port->device,
			label_counted(port->sent, "pause frame", "pause frames").text,
			format_count(port->received).text);
	}
}

static void write_lateness(const struct report_lateness *late, const struct terminal *terminal)
{
	if (late->max == WIDE_NEVER)
		return;
	text_write_title(terminal, "Late by");
	fprintf(terminal->stream, "%s at p50, %s at p99, %s at most\n", format_time(late->p50).text,
		format_time(late->p99).text, format_time(late->max).text);
}

void text_write_frames(const struct report *report, const struct terminal *terminal)
{
	write_faults(report, terminal);
	write_frames(report, terminal);
	write_buffers(report, terminal);
	write_pauses(report, terminal);
	write_port_pauses(report, terminal);
	write_marks(report, terminal);
	write_moves(&report->flows_moved, terminal);
	if (report->transport)
		write_transport(report->transport, terminal);
	if (report->capture)
		write_capture(report->capture, terminal);
	write_guesses(report, terminal);
	if (report->run.late)
		write_lateness(report->run.late, terminal);
}
