/* Loaded, just before ASan's runtime, into the afl-fuzz that hosts a sanitized mutator. afl-fuzz leaks. */

const char *__asan_default_options(void)
{
    return "detect_leaks=0:verify_asan_link_order=0";
}
