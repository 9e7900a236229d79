/* The report's members, described once for all that writes or reads them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum field_type {
	FIELD_COUNT,	     /* uint64_t */
	FIELD_COUNT_OR_NONE, /* The same, which may be REPORT_NO_COUNT. */
	FIELD_TIME,	     /* wide_ps, written in nanoseconds */
	FIELD_REAL,	     /* double */
	FIELD_TEXT,	     /* const char * */
	FIELD_TEXT_OR_NONE,  /* The same, which may be NULL. */
	FIELD_TEXTS,	     /* struct report_texts */
	FIELD_INDEXES,	     /* struct report_indexes */
	FIELD_REALS,	     /* struct report_reals */
	FIELD_OUTCOME,	     /* enum outcome */
	FIELD_SECTION,	     /* A struct of `members`. */
	FIELD_OPTIONAL,	     /* A pointer to one, left out if it is NULL. */
	FIELD_TABLE,	     /* An ARRAY of them. */
	FIELD_TALLIES,	     /* An ARRAY of struct report_tally, written as {name: count}. */
};

/* A table of fields ends with a row whose name is NULL. */
struct field {
	const char *name;
	enum field_type type;
	bool added;  /* An earlier weft left it out, so a reader must do without. */
	bool sparse; /* A real, a count or a table that is left out where it has no value. */
	size_t offset;
	const struct field *members;
	size_t row_size; /* Of the struct that `members` describes. */
};

/* Those of struct report, in the order in which they are written. */
extern const struct field report_fields[];

/* The one of `fields` that has this name, or NULL. */
const struct field *field_named(const struct field *fields, const char *name);

struct rows {
	char *items;
	size_t count;
};

/* The structs that `field` of `record` holds in memory of their own, if any. */
struct rows field_rows(const struct field *field, const void *record);
