/* libdw: how we set up elfutils' library. */
#pragma once

#include <elfutils/libdwfl.h>

/* These read only the files themselves. The standard ones would ask debuginfod servers over the network. */
extern const Dwfl_Callbacks libdw_callbacks;
