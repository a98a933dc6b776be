/* load: reads a file into the caller's buffer. One that cannot be read is empty, and a long one is cut. */
#pragma once

#include "proto/bytes.h"

int load_open(const char *path); /* -1 on failure */
struct bytes load_fd(int fd, uint8_t *buffer, size_t room);
struct bytes load_path(const char *path, uint8_t *buffer, size_t room);
