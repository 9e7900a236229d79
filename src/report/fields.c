#include "report/fields.h"

#include <string.h>

#include "report/report.h"

#define PLAIN(record, key, kind, member) \
	{ \
		.name = (key), .type = (kind), .offset = offsetof(struct record, member) \
	}

#define ADDED(record, key, kind, member) \
	{ \
		.name = (key), .type = (kind), .offset = offsetof(struct record, member), \
		.added = true \
	}

#define SPARSE(record, key, kind, member) \
	{ \
		.name = (key), .type = (kind), .offset = offsetof(struct record, member), \
		.added = true, .sparse = true \
	}

/* The member holds a struct report_ROW, or several, which ROW_fields describes. */
#define NESTED(record, key, kind, member, row) \
	{ \
		.name = (key), .type = (kind), .offset = offsetof(struct record, member), \
		.members = row##_fields, .row_size = sizeof(struct report_##row) \
	}

#define SPARSE_TABLE(record, key, member, row) \
	{ \
		.name = (key), .type = FIELD_TABLE, .offset = offsetof(struct record, member), \
		.members = row##_fields, .row_size = sizeof(struct report_##row), .sparse = true \
	}

#define COUNT(record, member, presence) \
	{.name = #member, \
	 .type = FIELD_COUNT, \
	 .offset = offsetof(struct record, member), \
	 .added = (presence) == COUNT_ADDED},
#define LINK_COUNT(member, presence, ...) COUNT(report_link, member, presence)
#define TRANSPORT_COUNT(member, presence, ...) COUNT(report_transport, member, presence)

static const struct field input_fields[] = {
	PLAIN(report_input, "path", FIELD_TEXT, path),
	PLAIN(report_input, "bytes", FIELD_COUNT_OR_NONE, bytes),
	PLAIN(report_input, "sha256", FIELD_TEXT_OR_NONE, sha256),
	{0},
};

static const struct field fault_fields[] = {
	PLAIN(report_fault, "fault", FIELD_TEXT, text),
	PLAIN(report_fault, "effect", FIELD_TEXT, effect),
	PLAIN(report_fault, "at_ns", FIELD_TIME, at),
	PLAIN(report_fault, "until_ns", FIELD_TIME, until),
	PLAIN(report_fault, "down_ns", FIELD_TIME, down),
	PLAIN(report_fault, "up_ns", FIELD_TIME, up),
	PLAIN(report_fault, "detect_ns", FIELD_TIME, detect),
	PLAIN(report_fault, "converge_ns", FIELD_TIME, converge),
	PLAIN(report_fault, "rate_gbps", FIELD_REAL, rate_gbps),
	PLAIN(report_fault, "loss", FIELD_REAL, loss),
	PLAIN(report_fault, "links", FIELD_INDEXES, links),
	{0},
};

static const struct field estimate_fields[] = {
	PLAIN(report_estimate, "scales", FIELD_REALS, scales),
	PLAIN(report_estimate, "repeats", FIELD_COUNT_OR_NONE, repeats),
	{0},
};

static const struct field fabric_fields[] = {
	PLAIN(report_fabric, "name", FIELD_TEXT, name),
	PLAIN(report_fabric, "hosts", FIELD_COUNT, hosts),
	PLAIN(report_fabric, "switches", FIELD_COUNT, switches),
	PLAIN(report_fabric, "links", FIELD_COUNT, links),
	{0},
};

static const struct field packets_fields[] = {
	PLAIN(report_packets, "sent", FIELD_COUNT, sent),
	PLAIN(report_packets, "delivered", FIELD_COUNT, delivered),
	PLAIN(report_packets, "dropped", FIELD_COUNT, dropped),
	PLAIN(report_packets, "in_flight", FIELD_COUNT, in_flight),
	PLAIN(report_packets, "reordered", FIELD_COUNT, reordered),
	PLAIN(report_packets, "hops", FIELD_COUNT, hops),
	{0},
};

static const struct field tally_fields[] = {
	PLAIN(report_tally, "name", FIELD_TEXT, name),
	PLAIN(report_tally, "count", FIELD_COUNT, count),
	{0},
};

static const struct field times_fields[] = {
	PLAIN(report_times, "min", FIELD_TIME, min),
	PLAIN(report_times, "mean", FIELD_TIME, mean),
	PLAIN(report_times, "p50", FIELD_TIME, p50),
	PLAIN(report_times, "p99", FIELD_TIME, p99),
	PLAIN(report_times, "p999", FIELD_TIME, p999),
	PLAIN(report_times, "max", FIELD_TIME, max),
	{0},
};

static const struct field slowdown_fields[] = {
	PLAIN(report_slowdown, "max_bytes", FIELD_COUNT, max_bytes),
	PLAIN(report_slowdown, "count", FIELD_COUNT, count),
	PLAIN(report_slowdown, "unfinished", FIELD_COUNT, unfinished),
	PLAIN(report_slowdown, "p50", FIELD_REAL, p50),
	PLAIN(report_slowdown, "p95", FIELD_REAL, p95),
	PLAIN(report_slowdown, "p99", FIELD_REAL, p99),
	{0},
};

static const struct field exposed_fields[] = {
	PLAIN(report_exposed, "tp", FIELD_TIME, tp),
	PLAIN(report_exposed, "cp", FIELD_TIME, cp),
	PLAIN(report_exposed, "ep", FIELD_TIME, ep),
	PLAIN(report_exposed, "pp", FIELD_TIME, pp),
	PLAIN(report_exposed, "dp", FIELD_TIME, dp),
	PLAIN(report_exposed, "other", FIELD_TIME, other),
	{0},
};

static const struct field communication_fields[] = {
	PLAIN(report_communication, "parallelism", FIELD_TEXT, parallelism),
	PLAIN(report_communication, "operation", FIELD_TEXT, operation),
	PLAIN(report_communication, "count", FIELD_COUNT, count),
	PLAIN(report_communication, "bytes", FIELD_COUNT, bytes),
	PLAIN(report_communication, "exposed_ns", FIELD_TIME, exposed),
	{0},
};

static const struct field pass_fields[] = {
	PLAIN(report_pass, "stage", FIELD_COUNT, stage),
	PLAIN(report_pass, "micro_batch", FIELD_COUNT, micro_batch),
	PLAIN(report_pass, "direction", FIELD_TEXT, direction),
	PLAIN(report_pass, "start_ns", FIELD_TIME, start),
	PLAIN(report_pass, "end_ns", FIELD_TIME, end),
	{0},
};

static const struct field graph_fields[] = {
	PLAIN(report_graph, "ranks", FIELD_COUNT, ranks),
	PLAIN(report_graph, "operations", FIELD_COUNT, operations),
	PLAIN(report_graph, "waits", FIELD_COUNT, waits),
	PLAIN(report_graph, "messages", FIELD_COUNT, messages),
	PLAIN(report_graph, "message_bytes", FIELD_COUNT, message_bytes),
	PLAIN(report_graph, "work_ns", FIELD_TIME, work),
	PLAIN(report_graph, "busiest_rank", FIELD_COUNT_OR_NONE, busiest_rank),
	PLAIN(report_graph, "steps_ns", FIELD_REALS, steps_ns),
	NESTED(report_graph, "communication", FIELD_TABLE, communication, communication),
	NESTED(report_graph, "passes", FIELD_TABLE, passes, pass),
	{0},
};

static const struct field method_fields[] = {
	PLAIN(report_method, "library", FIELD_TEXT, library),
	PLAIN(report_method, "algo", FIELD_TEXT, algo),
	PLAIN(report_method, "proto", FIELD_TEXT_OR_NONE, proto),
	PLAIN(report_method, "channels", FIELD_COUNT, channels),
	{0},
};

static const struct field job_fields[] = {
	PLAIN(report_job, "traffic", FIELD_TEXT, traffic),
	PLAIN(report_job, "time_ns", FIELD_TIME, time),
	PLAIN(report_job, "algbw_gbytes_s", FIELD_REAL, algbw_gbytes_s),
	PLAIN(report_job, "busbw_gbytes_s", FIELD_REAL, busbw_gbytes_s),
	NESTED(report_job, "latency_ns", FIELD_OPTIONAL, latency, times),
	NESTED(report_job, "flow_time_ns", FIELD_OPTIONAL, flow_time, times),
	NESTED(report_job, "method", FIELD_OPTIONAL, method, method),
	NESTED(report_job, "access_ns", FIELD_OPTIONAL, access, times),
	ADDED(report_job, "gbytes_s", FIELD_REAL, gbytes_s),
	SPARSE(report_job, "hit_rate", FIELD_REAL, hit_rate),
	SPARSE(report_job, "snoops", FIELD_COUNT_OR_NONE, snoops),
	SPARSE(report_job, "back_invalidations", FIELD_COUNT_OR_NONE, back_invalidations),
	SPARSE(report_job, "write_backs", FIELD_COUNT_OR_NONE, write_backs),
	SPARSE(report_job, "bias_flips", FIELD_COUNT_OR_NONE, bias_flips),
	ADDED(report_job, "step_ns", FIELD_TIME, step),
	ADDED(report_job, "compute_ns", FIELD_TIME, compute),
	ADDED(report_job, "bubble_ns", FIELD_TIME, bubble),
	NESTED(report_job, "exposed_ns", FIELD_OPTIONAL, exposed, exposed),
	ADDED(report_job, "peak_flops_share", FIELD_REAL, flops_share),
	NESTED(report_job, "graph", FIELD_OPTIONAL, graph, graph),
	{0},
};

static const struct field stage_fields[] = {
	PLAIN(report_stage, "from_tier", FIELD_COUNT, from_tier),
	PLAIN(report_stage, "to_tier", FIELD_COUNT, to_tier),
	PLAIN(report_stage, "links", FIELD_COUNT, links),
	PLAIN(report_stage, "links_used", FIELD_COUNT, links_used),
	PLAIN(report_stage, "max_over_mean", FIELD_REAL, max_over_mean),
	PLAIN(report_stage, "utilization", FIELD_REAL, utilization),
	ADDED(report_stage, "peak_utilization", FIELD_REAL, peak_utilization),
	{0},
};

static const struct field class_fields[] = {
	PLAIN(report_class, "name", FIELD_TEXT, name),
	PLAIN(report_class, "hops", FIELD_COUNT, hops),
	PLAIN(report_class, "latency_ns", FIELD_TIME, latency),
	{0},
};

static const struct field bisection_fields[] = {
	PLAIN(report_bisection, "capacity_gbps", FIELD_REAL, capacity_gbps),
	PLAIN(report_bisection, "carried_gbps", FIELD_REAL, carried_gbps),
	PLAIN(report_bisection, "utilization", FIELD_REAL, utilization),
	{0},
};

static const struct field node_fields[] = {
	PLAIN(report_node, "name", FIELD_TEXT, name),
	PLAIN(report_node, "tier", FIELD_COUNT, tier),
	{0},
};

static const struct field link_fields[] = {
	PLAIN(report_link, "from", FIELD_TEXT, from),
	PLAIN(report_link, "to", FIELD_TEXT, to),
	PLAIN(report_link, "index", FIELD_COUNT, index),
	PLAIN(report_link, "class", FIELD_TEXT, link_class),
	PLAIN(report_link, "packets", FIELD_COUNT, packets),
	PLAIN(report_link, "bytes", FIELD_COUNT, bytes),
	PLAIN(report_link, "flows", FIELD_COUNT, flows),
	PLAIN(report_link, "utilization", FIELD_REAL, utilization),
	PLAIN(report_link, "stalled_ns", FIELD_TIME, stalled),
	PLAIN(report_link, "peak_queue_bytes", FIELD_COUNT, peak_queue_bytes),
	LINK_COUNTS(LINK_COUNT) /* The counts. */
	ADDED(report_link, "starved_ns", FIELD_TIME, starved),
	{0},
};

static const struct field buffer_fields[] = {
	PLAIN(report_buffer, "switch", FIELD_TEXT, name),
	PLAIN(report_buffer, "memory_bytes", FIELD_COUNT, memory_bytes),
	PLAIN(report_buffer, "pool_bytes", FIELD_COUNT, pool_bytes),
	PLAIN(report_buffer, "peak_pool_bytes", FIELD_COUNT, peak_pool_bytes),
	PLAIN(report_buffer, "peak_headroom_bytes", FIELD_COUNT, peak_headroom_bytes),
	PLAIN(report_buffer, "refused", FIELD_COUNT, refused),
	{0},
};

static const struct field flow_fields[] = {
	PLAIN(report_flow, "job", FIELD_COUNT, job),
	PLAIN(report_flow, "src", FIELD_TEXT, src),
	PLAIN(report_flow, "dst", FIELD_TEXT, dst),
	PLAIN(report_flow, "sport", FIELD_COUNT, sport),
	PLAIN(report_flow, "bytes", FIELD_COUNT, bytes),
	PLAIN(report_flow, "start_ns", FIELD_TIME, start),
	PLAIN(report_flow, "end_ns", FIELD_TIME, end),
	PLAIN(report_flow, "ideal_ns", FIELD_TIME, ideal),
	ADDED(report_flow, "slowdown", FIELD_REAL, slowdown),
	ADDED(report_flow, "path", FIELD_INDEXES, path),
	ADDED(report_flow, "src_ip", FIELD_TEXT_OR_NONE, src_ip),
	ADDED(report_flow, "dst_ip", FIELD_TEXT_OR_NONE, dst_ip),
	ADDED(report_flow, "proto", FIELD_COUNT_OR_NONE, proto),
	ADDED(report_flow, "dport", FIELD_COUNT_OR_NONE, dport),
	ADDED(report_flow, "src_mac", FIELD_TEXT_OR_NONE, src_mac),
	ADDED(report_flow, "dst_mac", FIELD_TEXT_OR_NONE, dst_mac),
	{0},
};

static const struct field endpoint_fields[] = {
	PLAIN(report_endpoint, "job", FIELD_COUNT, job),
	PLAIN(report_endpoint, "address", FIELD_TEXT, address),
	PLAIN(report_endpoint, "host", FIELD_TEXT, host),
	{0},
};

static const struct field port_pauses_fields[] = {
	PLAIN(report_port_pauses, "port", FIELD_COUNT, port),
	PLAIN(report_port_pauses, "device", FIELD_TEXT, device),
	PLAIN(report_port_pauses, "sent", FIELD_COUNT, sent),
	PLAIN(report_port_pauses, "received", FIELD_COUNT, received),
	{0},
};

static const struct field live_flow_fields[] = {
	PLAIN(report_live_flow, "src", FIELD_TEXT, src),
	PLAIN(report_live_flow, "dst", FIELD_TEXT_OR_NONE, dst),
	PLAIN(report_live_flow, "src_ip", FIELD_TEXT_OR_NONE, src_ip),
	PLAIN(report_live_flow, "dst_ip", FIELD_TEXT_OR_NONE, dst_ip),
	PLAIN(report_live_flow, "proto", FIELD_COUNT_OR_NONE, proto),
	PLAIN(report_live_flow, "sport", FIELD_COUNT, sport),
	PLAIN(report_live_flow, "dport", FIELD_COUNT, dport),
	PLAIN(report_live_flow, "packets", FIELD_COUNT, packets),
	PLAIN(report_live_flow, "bytes", FIELD_COUNT, bytes),
	PLAIN(report_live_flow, "dropped", FIELD_COUNT, dropped),
	PLAIN(report_live_flow, "start_ns", FIELD_TIME, start),
	PLAIN(report_live_flow, "end_ns", FIELD_TIME, end),
	PLAIN(report_live_flow, "gbps", FIELD_REAL, gbps),
	PLAIN(report_live_flow, "path", FIELD_INDEXES, path),
	{0},
};

static const struct field sample_fields[] = {
	PLAIN(report_sample, "time_ns", FIELD_TIME, time),
	PLAIN(report_sample, "delivered_gbps", FIELD_REAL, delivered_gbps),
	PLAIN(report_sample, "queued_bytes", FIELD_COUNT, queued_bytes),
	PLAIN(report_sample, "stage_utilization", FIELD_REALS, stage_utilization),
	{0},
};

static const struct field transport_fields[] = {
	TRANSPORT_COUNTS(TRANSPORT_COUNT) /* The counts. */
	{0},
};

static const struct field flow_history_fields[] = {
	PLAIN(report_flow_history, "flow", FIELD_COUNT, flow),
	PLAIN(report_flow_history, "time_ns", FIELD_REALS, times_ns),
	PLAIN(report_flow_history, "gbps", FIELD_REALS, gbps),
	PLAIN(report_flow_history, "window_bytes", FIELD_REALS, window_bytes),
	{0},
};

static const struct field finding_fields[] = {
	PLAIN(report_finding, "kind", FIELD_TEXT, kind),
	PLAIN(report_finding, "text", FIELD_TEXT, text),
	ADDED(report_finding, "remedy", FIELD_TEXT_OR_NONE, remedy),
	ADDED(report_finding, "arguments", FIELD_TEXTS, arguments),
	ADDED(report_finding, "links", FIELD_INDEXES, links),
	{0},
};

static const struct field capture_fields[] = {
	PLAIN(report_capture, "frames", FIELD_COUNT, frames),
	PLAIN(report_capture, "delivered", FIELD_COUNT, delivered),
	PLAIN(report_capture, "oversize", FIELD_COUNT, oversize),
	ADDED(report_capture, "segmented", FIELD_COUNT, segmented),
	PLAIN(report_capture, "backwards", FIELD_COUNT, backwards),
	PLAIN(report_capture, "held", FIELD_COUNT, held),
	PLAIN(report_capture, "guessed_endpoints", FIELD_COUNT, guessed_endpoints),
	{0},
};

static const struct field lateness_fields[] = {
	PLAIN(report_lateness, "p50", FIELD_TIME, p50),
	PLAIN(report_lateness, "p99", FIELD_TIME, p99),
	PLAIN(report_lateness, "max", FIELD_TIME, max),
	{0},
};

static const struct field run_fields[] = {
	PLAIN(report_run, "workers", FIELD_COUNT, workers),
	PLAIN(report_run, "wall_s", FIELD_REAL, wall_s),
	PLAIN(report_run, "hops_per_s", FIELD_REAL, hops_per_s),
	PLAIN(report_run, "peak_rss_bytes", FIELD_COUNT, peak_rss_bytes),
	NESTED(report_run, "late_ns", FIELD_OPTIONAL, late, lateness),
	{0},
};

const struct field report_fields[] = {
	PLAIN(report, "version", FIELD_COUNT, version),
	PLAIN(report, "weft", FIELD_TEXT, weft),
	ADDED(report, "arguments", FIELD_TEXTS, arguments),
	NESTED(report, "inputs", FIELD_TABLE, inputs, input),
	NESTED(report, "faults", FIELD_TABLE, faults, fault),
	PLAIN(report, "scheme", FIELD_TEXT, scheme),
	PLAIN(report, "seed", FIELD_COUNT, seed),
	PLAIN(report, "outcome", FIELD_OUTCOME, outcome),
	NESTED(report, "estimate", FIELD_OPTIONAL, estimate, estimate),
	NESTED(report, "fabric", FIELD_SECTION, fabric, fabric),
	ADDED(report, "reset_ns", FIELD_TIME, reset),
	ADDED(report, "start_ns", FIELD_TIME, start),
	PLAIN(report, "elapsed_ns", FIELD_TIME, elapsed),
	NESTED(report, "packets", FIELD_SECTION, packets, packets),
	NESTED(report, "drops", FIELD_TALLIES, drops, tally),
	NESTED(report, "latency_ns", FIELD_SECTION, latency, times),
	NESTED(report, "host_wait_ns", FIELD_SECTION, host_wait, times),
	NESTED(report, "flow_time_ns", FIELD_SECTION, flow_time, times),
	NESTED(report, "slowdown", FIELD_TABLE, slowdown, slowdown),
	NESTED(report, "jobs", FIELD_TABLE, jobs, job),
	NESTED(report, "stages", FIELD_TABLE, stages, stage),
	NESTED(report, "link_classes", FIELD_TABLE, link_classes, class),
	NESTED(report, "bisection", FIELD_SECTION, bisection, bisection),
	NESTED(report, "nodes", FIELD_TABLE, nodes, node),
	NESTED(report, "links", FIELD_TABLE, links, link),
	NESTED(report, "buffers", FIELD_TABLE, buffers, buffer),
	NESTED(report, "flows", FIELD_TABLE, flows, flow),
	PLAIN(report, "flows_omitted", FIELD_COUNT, flows_omitted),
	PLAIN(report, "flows_unfinished", FIELD_COUNT, flows_unfinished),
	ADDED(report, "flows_moved", FIELD_COUNT_OR_NONE, flows_moved.all),
	ADDED(report, "flows_moved_needlessly", FIELD_COUNT_OR_NONE, flows_moved.needless),
	NESTED(report, "live_flows", FIELD_TABLE, live_flows, live_flow),
	SPARSE_TABLE(report, "port_pauses", port_pauses, port_pauses),
	NESTED(report, "timeline", FIELD_TABLE, timeline, sample),
	NESTED(report, "flow_histories", FIELD_TABLE, flow_histories, flow_history),
	NESTED(report, "transport", FIELD_OPTIONAL, transport, transport),
	NESTED(report, "capture", FIELD_OPTIONAL, capture, capture),
	NESTED(report, "endpoints", FIELD_TABLE, endpoints, endpoint),
	NESTED(report, "findings", FIELD_TABLE, findings, finding),
	NESTED(report, "run", FIELD_SECTION, run, run),
	{0},
};

const struct field *field_named(const struct field *fields, const char *name)
{
	while (fields->name && strcmp(fields->name, name))
		fields++;
	return fields->name ? fields : NULL;
}

struct rows field_rows(const struct field *field, const void *record)
{
	const char *at = (const char *)record + field->offset;
	ARRAY(char) array = {0};

	if (field->type == FIELD_OPTIONAL) {
		memcpy(&array.items, at, sizeof(array.items));
		array.count = array.items ? 1 : 0;
	} else if (field->type == FIELD_TABLE || field->type == FIELD_TALLIES) {
		memcpy(&array, at, sizeof(array));
	}
	return (struct rows){array.items, array.count};
}
