/* Stands in, for the linter, for the macros that AFL++'s compiler defines in a target. */
#pragma once

extern unsigned char lint_input[];
extern unsigned lint_input_size;

#define __AFL_HAVE_MANUAL_CONTROL 1
#define __AFL_FUZZ_INIT() extern unsigned lint_input_size
#define __AFL_INIT() ((void)0)
#define __AFL_LOOP(count) (lint_input_size < (count))
#define __AFL_FUZZ_TESTCASE_BUF lint_input
#define __AFL_FUZZ_TESTCASE_LEN lint_input_size
