/*
 * The PFC watchdog. A lane of a switch that has been paused without a break for the fabric's
 * `watchdog` is in a storm: its frames are dropped until it has had no pause for `restore`.
 *
 * A port reads its pauses only when it has something to send, so whoever pauses it gives it the
 * timer. A storm's end needs none, since only a frame that comes for the lane can tell.
 */
#pragma once

#include "fabric/node/shard.h"

/* A lane of `port`, which may be another shard's, is paused from `time` on. */
void watchdog_start(struct shard *shard, uint32_t port, uint32_t lane, ps_t time);

/* Handles an EVENT_WATCHDOG at the visited switch. Returns whether a storm begins, for which the
 * lane's queued frames are to be dropped. */
bool watchdog_check(struct shard *shard, const struct event *event);

/* For a new epoch. */
void watchdog_forget_times(struct network *network);
