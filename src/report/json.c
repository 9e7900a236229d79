#include "report/json.h"

#include <math.h>

#include "report/fields.h"

static void write_record(struct json_writer *json, const char *key, enum json_layout layout,
			 const struct field *fields, const void *record);

static void write_table(struct json_writer *json, const struct field *field, struct rows rows)
{
	json_open_array(json, field->name, JSON_LINES);
	for (size_t i = 0; i < rows.count; i++)
		write_record(json, NULL, JSON_ROW, field->members,
			     rows.items + i * field->row_size);
	json_close_array(json);
}

static void write_tallies(struct json_writer *json, const char *key, struct rows rows)
{
	const struct report_tally *tallies = (const void *)rows.items;

	json_open_object(json, key, JSON_ROW);
	for (size_t i = 0; i < rows.count; i++)
		json_put_count(json, tallies[i].name, tallies[i].count);
	json_close_object(json);
}

static void write_indexes(struct json_writer *json, const char *key,
			  const struct report_indexes *list)
{
	if (!list->items) {
		json_put_null(json, key);
		return;
	}
	json_open_array(json, key, JSON_ROW);
	for (size_t i = 0; i < list->count; i++)
		json_put_count(json, NULL, list->items[i]);
	json_close_array(json);
}

static void write_texts(struct json_writer *json, const char *key, const struct report_texts *list)
{
	if (!list->items) {
		json_put_null(json, key);
		return;
	}
	json_open_array(json, key, JSON_ROW);
	for (size_t i = 0; i < list->count; i++)
		json_put_text(json, NULL, list->items[i]);
	json_close_array(json);
}

static void write_reals(struct json_writer *json, const char *key, const struct report_reals *list)
{
	json_open_array(json, key, JSON_ROW);
	for (size_t i = 0; i < list->count; i++)
		json_put_real(json, NULL, list->items[i]);
	json_close_array(json);
}

static bool has_no_value(const struct field *field, const void *record)
{
	const void *at = (const char *)record + field->offset;

	if (field->type == FIELD_TABLE)
		return !field_rows(field, record).count;
	return field->type == FIELD_REAL ? isnan(*(const double *)at)
					 : *(const uint64_t *)at == REPORT_NO_COUNT;
}

static void write_field(struct json_writer *json, const struct field *field, const void *record)
{
	const void *at = (const char *)record + field->offset;

	if (field->sparse && has_no_value(field, record))
		return;
	switch (field->type) {
	case FIELD_COUNT:
		json_put_count(json, field->name, *(const uint64_t *)at);
		break;
	case FIELD_COUNT_OR_NONE:
		if (*(const uint64_t *)at == REPORT_NO_COUNT)
			json_put_null(json, field->name);
		else
			json_put_count(json, field->name, *(const uint64_t *)at);
		break;
	case FIELD_TIME:
		json_put_ns(json, field->name, *(const wide_ps *)at);
		break;
	case FIELD_REAL:
		json_put_real(json, field->name, *(const double *)at);
		break;
	case FIELD_TEXT:
	case FIELD_TEXT_OR_NONE:
		json_put_text(json, field->name, *(const char *const *)at);
		break;
	case FIELD_TEXTS:
		write_texts(json, field->name, at);
		break;
	case FIELD_INDEXES:
		write_indexes(json, field->name, at);
		break;
	case FIELD_REALS:
		write_reals(json, field->name, at);
		break;
	case FIELD_OUTCOME:
		json_put_text(json, field->name, outcome_name(*(const enum outcome *)at));
		break;
	case FIELD_SECTION:
		write_record(json, field->name, JSON_ROW, field->members, at);
		break;
	case FIELD_OPTIONAL:
		at = field_rows(field, record).items;
		if (at)
			write_record(json, field->name, JSON_ROW, field->members, at);
		break;
	case FIELD_TABLE:
		write_table(json, field, field_rows(field, record));
		break;
	case FIELD_TALLIES:
		write_tallies(json, field->name, field_rows(field, record));
		break;
	}
}

static void write_record(struct json_writer *json, const char *key, enum json_layout layout,
			 const struct field *fields, const void *record)
{
	json_open_object(json, key, layout);
	for (const struct field *field = fields; field->name; field++)
		write_field(json, field, record);
	json_close_object(json);
}

void report_put_member(struct json_writer *json, const struct report *report, const char *name)
{
	write_field(json, field_named(report_fields, name), report);
}

void report_put_experiment(struct json_writer *json, const struct report *report)
{
	report_put_member(json, report, "weft");
	report_put_member(json, report, "arguments");
	report_put_member(json, report, "inputs");
}

void report_put(struct json_writer *json, const char *key, const struct report *report)
{
	write_record(json, key, JSON_LINES, report_fields, report);
}

void report_write_json(const struct report *report, FILE *stream)
{
	struct json_writer json = {.stream = stream};

	report_put(&json, NULL, report);
}
