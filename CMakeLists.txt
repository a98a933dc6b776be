cmake_minimum_required(VERSION 3.20)
project(shiftwork VERSION 0.1.0 DESCRIPTION "Distributed fuzzing orchestrator for AFL++" LANGUAGES C)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(SHIFTWORK_WERROR "Treat compiler warnings in the product as errors" OFF)
option(SHIFTWORK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SHIFTWORK_FUZZ "Build the targets of tests/fuzz/ with libFuzzer; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # assertions stay on
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The executable finds its mutator by a relative path, so an installed tree can have any prefix, and be moved.
include(GNUInstallDirs)
set(SHIFTWORK_MUTATOR_DIR ../lib/shiftwork)

add_compile_definitions(_GNU_SOURCE SHIFTWORK_VERSION="${PROJECT_VERSION}"
                        SHIFTWORK_MUTATOR_DIR="${SHIFTWORK_MUTATOR_DIR}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wvla)
include_directories(${PROJECT_SOURCE_DIR})
if(SHIFTWORK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(SHIFTWORK_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(BROTLI REQUIRED IMPORTED_TARGET libbrotlidec)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(MHD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
# Debian 13's msgpack-c.pc names a relative folder, which CMake refuses.
list(FILTER MSGPACK_INCLUDE_DIRS INCLUDE REGEX "^/")
set_property(TARGET PkgConfig::MSGPACK PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${MSGPACK_INCLUDE_DIRS})

function(shiftwork_strict target)
  target_compile_options(${target} PRIVATE -Wmissing-prototypes $<$<BOOL:${SHIFTWORK_WERROR}>:-Werror>)
endfunction()

# One static library per folder, from every source under it. The arguments are what it may use.
function(shiftwork_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/(cli/main\\.c|worker/mutator/.*)$")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
  shiftwork_strict(${folder})
endfunction()

shiftwork_library(proto PkgConfig::BROTLI PkgConfig::SODIUM PkgConfig::ZLIB PkgConfig::MSGPACK)
shiftwork_library(common proto PkgConfig::INIH PkgConfig::JANSSON PkgConfig::SQLITE PkgConfig::UV PkgConfig::ZMQ
                  Threads::Threads m)
shiftwork_library(analyzer common PkgConfig::DW)
shiftwork_library(coordinator common PkgConfig::MHD)
shiftwork_library(worker common)
shiftwork_library(cli analyzer coordinator worker PkgConfig::ARCHIVE)

# The web page is built into the executable, with its chart library (Debian's libjs-dygraphs).
find_path(DYGRAPHS_FOLDER dygraph.min.js PATHS /usr/share/javascript/dygraphs NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(page_folder ${PROJECT_SOURCE_DIR}/coordinator/http/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
set_source_files_properties(coordinator/http/assets.c PROPERTIES OBJECT_DEPENDS "${page_files}"
                            COMPILE_DEFINITIONS "PAGE_FOLDER=\"${page_folder}\";DYGRAPHS_FOLDER=\"${DYGRAPHS_FOLDER}\"")

add_executable(shiftwork cli/main.c)
target_link_libraries(shiftwork PRIVATE cli)
shiftwork_strict(shiftwork)

# The mutator takes only what it uses from the archives, and may use neither ZeroMQ nor libuv.
file(GLOB_RECURSE mutator_sources CONFIGURE_DEPENDS worker/mutator/*.c)
list(FILTER mutator_sources EXCLUDE REGEX "/libfuzzer/hooks\\.c$") # or a fuzz target of ours would get them
add_library(mutator STATIC ${mutator_sources})
target_link_libraries(mutator PUBLIC worker)
shiftwork_strict(mutator)
add_library(shiftwork-mutator MODULE worker/mutator/afl/hooks.c)
target_link_libraries(shiftwork-mutator PRIVATE mutator)
target_link_options(shiftwork-mutator PRIVATE LINKER:--as-needed
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/worker/mutator/afl/exports.map)

# The same mutator for libFuzzer and LibAFL, to preload.
set(front_folder ${PROJECT_SOURCE_DIR}/worker/mutator/libfuzzer)
add_library(libfuzzer-hooks OBJECT ${front_folder}/hooks.c)
target_link_libraries(libfuzzer-hooks PUBLIC mutator)
shiftwork_strict(libfuzzer-hooks)
add_library(shiftwork-libfuzzer MODULE)
target_link_libraries(shiftwork-libfuzzer PRIVATE libfuzzer-hooks)
target_link_options(shiftwork-libfuzzer PRIVATE LINKER:--as-needed LINKER:--version-script=${front_folder}/exports.map)

# And to link. It is one object with private copies of its libraries, since a target may well be zlib or SQLite. An
# engine's references are weak and would take nothing from an archive, so the .a is a linker script, as glibc's libm.a is.
add_custom_command(
  OUTPUT shiftwork-libfuzzer.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o shiftwork-libfuzzer.o $<TARGET_OBJECTS:libfuzzer-hooks>
          $<TARGET_FILE:mutator> $<TARGET_FILE:worker> $<TARGET_FILE:common> $<TARGET_FILE:proto>
          -l:libsqlite3.a -l:libsodium.a -l:libbrotlidec.a -l:libbrotlicommon.a -l:libz.a
  COMMAND ${CMAKE_OBJCOPY} --strip-debug --keep-global-symbols=${front_folder}/exports.txt shiftwork-libfuzzer.o
  DEPENDS libfuzzer-hooks $<TARGET_OBJECTS:libfuzzer-hooks> mutator worker common proto
  VERBATIM)
add_custom_target(shiftwork-libfuzzer-static ALL DEPENDS shiftwork-libfuzzer.o)
file(GENERATE OUTPUT libshiftwork-libfuzzer.a CONTENT "INPUT(shiftwork-libfuzzer.o -lm)\n")

add_subdirectory(deploy)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
