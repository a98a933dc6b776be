/* mailbox: the datagram socket in OUT/.shiftwork that carries notes. Nothing here blocks, and `folder` may be
 * longer than a socket address. */
#pragma once

#include "common/err.h"
#include "worker/local/note.h"

/* The worker's end: a descriptor to poll and close, or -1. It takes the place of any earlier socket, so the
 * caller holds the folder's lock. */
int mailbox_listen(const char *folder, struct err *err);
/* The next well-formed note; others are dropped. False when none is waiting. */
bool mailbox_receive(int listener, struct note *note);

/* The mutator's end. False when no worker took the note. */
bool mailbox_send(const char *folder, const struct note *note);
