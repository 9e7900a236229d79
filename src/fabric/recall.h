#pragma once

#include "fabric/state.h"

/* Has switches route every frame that reaches them from `now` on, up to which all has run. */
void fabric_recall_paths(struct fabric *fabric, ps_t now);
