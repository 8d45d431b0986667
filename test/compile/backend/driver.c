/* Calls a compiled function once. Standard input has the sizes of the scratch, the arguments and
 * the results, then the arguments; standard output gets the exit code, results and arguments.
 * Each buffer ends within a cache line of a page that faults, and that gap must stay as it was. */
#define _DEFAULT_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kMaxBuffers = 1024, kAlignment = 64, kFill = 0xFF };

int model(void* const* args, void* const* results, void* scratch);

static size_t read_number(void) {
  int64_t number = 0;
  if (fread(&number, sizeof number, 1, stdin) != 1) abort();
  return (size_t)number;
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static void* allocate(size_t size) {
  const size_t page = (size_t)getpagesize(), room = round_up(size, page);
  char* start = mmap(NULL, room + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mprotect(start, room, PROT_READ | PROT_WRITE) != 0) abort();
  memset(start, kFill, room);
  return start + room - round_up(size, kAlignment);
}

int main(void) {
  static void* buffers[kMaxBuffers];
  static size_t sizes[kMaxBuffers];
  void* scratch = allocate(read_number());
  const size_t num_results = read_number(), count = num_results + read_number();
  for (size_t i = 0; i < count; ++i) buffers[i] = allocate(sizes[i] = read_number());
  for (size_t i = num_results; i < count; ++i) {
    if (fread(buffers[i], 1, sizes[i], stdin) != sizes[i]) abort();
  }
  putchar(model(buffers + num_results, buffers, scratch));
  for (size_t i = 0; i < count; ++i) {
    for (size_t at = sizes[i]; at % kAlignment != 0; ++at) {
      if (((unsigned char*)buffers[i])[at] != kFill) abort();
    }
    fwrite(buffers[i], 1, sizes[i], stdout);
  }
  return 0;
}
