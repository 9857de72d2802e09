/* A strict stand-in for libcuda, with two GPUs. It checks a reading of the rules, not the driver.
 *
 * Queued work runs only when something waits for it, and then as late and as little as the rules
 * allow. Device addresses cannot be read by the host. A call in the wrong context, or one that
 * touches memory that it does not own, aborts the process. GPU 1 has no stream-ordered allocator.
 *
 * The names come from cuda.h, whose macros add the suffixes that the real library has. */
#define _DEFAULT_SOURCE
#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GPUS = 2, FRESH = 0xEE, FRESH_BYTES = 1 << 16, MAX_BLOCKS = 1024, MAX_STREAMS = 1 << 14 };
static const size_t LARGEST_BLOCK = (size_t)4 << 30;

#define REQUIRE(condition, why) \
  ((condition) ? (void)0 : (fprintf(stderr, "stand-in: %s: %s\n", __func__, why), abort()))

/* A point in a stream: the work before it. */
struct mark { CUstream stream; size_t count; };

struct work {
  enum { UPLOAD, DOWNLOAD, COPY, FILL, ADD, WAIT, ALLOCATE, FREE } kind;
  CUdeviceptr device, source;
  void *host;
  size_t bytes;
  float value;
  struct mark mark;
};

struct CUstream_st { CUcontext context; bool destroyed; struct work *queue; size_t queued, done; };
struct CUctx_st { int retains; struct CUstream_st legacy, per_thread; };
struct CUevent_st { CUcontext context; struct mark mark; };
struct CUmod_st { CUcontext context; bool has_add; };

/* For pinned memory, `address` is `data`. `ready` is false until a queued allocation has run. */
struct block { char *address, *data; size_t bytes; CUcontext context; bool ready; };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static struct CUctx_st contexts[GPUS];
static _Thread_local CUcontext current;
static struct CUstream_st streams[MAX_STREAMS];
static size_t stream_count;
static struct block blocks[MAX_BLOCKS];
static long live, pending, pageable, fuse;
static const char *fused_call;

static void unlock(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }
#define LOCK() \
  __attribute__((cleanup(unlock))) pthread_mutex_t *held = &mutex; \
  pthread_mutex_lock(held)
#define ENTER() \
  LOCK(); \
  if (!started) return CUDA_ERROR_NOT_INITIALIZED
#define ENTER_CONTEXT() \
  ENTER(); \
  REQUIRE(current && current->retains > 0, "no context is current")
#define OR_FAIL(code) \
  if (fuse > 0 && strstr(__func__, fused_call) && --fuse == 0) return code

/* What the tests ask. */

/* Blocks, streams, events, modules and retained contexts. */
long stand_in_live(void) { LOCK(); return live; }
/* Copies, fills and kernels that have not run. */
long stand_in_pending(void) { LOCK(); return pending; }
/* Copies so far whose host memory was not pinned. */
long stand_in_pageable(void) { LOCK(); return pageable; }
/* Fails the `count`th call from now that can fail and has `name` in its own, or none for 0.
 * Gives what was left of the last count. */
long stand_in_fail(long count, const char *name) {
  LOCK();
  long left = fuse;
  fuse = count, fused_call = name;
  return left;
}

/* Memory. */

static struct block *find(const void *start, size_t bytes) {
  for (struct block *b = blocks; b < blocks + MAX_BLOCKS; b++)
    if (b->address && (const char *)start >= b->address &&
        (const char *)start + bytes <= b->address + b->bytes)
      return b;
  return NULL;
}

static char *resolve(CUdeviceptr address, size_t bytes, CUcontext context) {
  struct block *b = find((void *)address, bytes);
  REQUIRE(b && b->address != b->data, "not within a live device allocation");
  REQUIRE(b->context == context, "memory of another context");
  REQUIRE(b->ready, "used before its allocation has run");
  return b->data + ((char *)address - b->address);
}

static char *map(size_t bytes, int protection) {
  void *start = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(start != MAP_FAILED, "the machine is out of memory");
  return start;
}

static CUresult allocate(void **out, size_t bytes, bool pinned, bool ready) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  struct block *b = blocks;
  while (b < blocks + MAX_BLOCKS && b->address) b++;
  if (bytes > LARGEST_BLOCK || b == blocks + MAX_BLOCKS) return CUDA_ERROR_OUT_OF_MEMORY;
  char *data = map(bytes, PROT_READ | PROT_WRITE);
  memset(data, FRESH, bytes < FRESH_BYTES ? bytes : FRESH_BYTES);
  *b = (struct block){pinned ? data : map(bytes, PROT_NONE), data, bytes, current, ready};
  *out = b->address;
  live++;
  return CUDA_SUCCESS;
}

static void release(void *start, bool pinned, CUcontext context) {
  struct block *b = find(start, 1);
  REQUIRE(b && b->address == start && (b->address == b->data) == pinned, "not an allocation");
  REQUIRE(b->context == context, "memory of another context");
  munmap(b->data, b->bytes);
  if (!pinned) munmap(b->address, b->bytes);
  b->address = NULL;
  live--;
}

/* Streams. */

static CUstream own(CUstream stream) {
  if (!stream || stream == CU_STREAM_LEGACY) stream = &current->legacy;
  if (stream == CU_STREAM_PER_THREAD) stream = &current->per_thread;
  REQUIRE(!stream->destroyed && stream->context == current, "not a stream of this context");
  return stream;
}

static CUresult enqueue(CUstream stream, struct work work) {
  if (work.kind <= FILL && work.bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  stream = own(stream);
  stream->queue = realloc(stream->queue, (stream->queued + 1) * sizeof work);
  stream->queue[stream->queued++] = work;
  pending += work.kind <= ADD;
  pageable += work.host && !find(work.host, work.bytes);
  return CUDA_SUCCESS;
}

static void run_until(struct mark mark) {
  for (CUstream s = mark.stream; s && s->done < mark.count;) {
    struct work w = s->queue[s->done++];
    char *data = w.kind <= ADD && w.bytes ? resolve(w.device, w.bytes, s->context) : NULL;
    pending -= w.kind <= ADD;
    switch (w.kind) {
      case UPLOAD: memcpy(data, w.host, w.bytes); break;
      case DOWNLOAD: memcpy(w.host, data, w.bytes); break;
      case COPY: memcpy(data, resolve(w.source, w.bytes, s->context), w.bytes); break;
      case FILL: memset(data, (int)w.value, w.bytes); break;
      case ADD: for (size_t i = 0; i < w.bytes / 4; i++) ((float *)data)[i] += w.value; break;
      case WAIT: run_until(w.mark); break;
      case ALLOCATE: find((void *)w.device, 1)->ready = true; break;
      case FREE: release((void *)w.device, false, s->context); break;
    }
  }
}

static void drain(CUstream stream) { run_until((struct mark){stream, stream->queued}); }

/* The newest stream first, which is the reverse of the order that careless code assumes. */
static void drain_context(CUcontext context) {
  for (size_t i = stream_count; i-- > 0;)
    if (streams[i].context == context) drain(&streams[i]);
  drain(&context->per_thread);
  drain(&context->legacy);
}

/* The driver's functions. */

CUresult cuInit(unsigned flags) {
  LOCK();
  const char *code = getenv("STAND_IN_INIT");
  if (code) return atoi(code);
  started = true;
  return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult code, const char **text) {
  *text = code ? "an error of the stand-in" : "no error";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) { ENTER(); *count = GPUS; return CUDA_SUCCESS; }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER();
  *device = ordinal;
  return ordinal >= 0 && ordinal < GPUS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ENTER();
  REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, "an unknown attribute");
  *value = device == 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
  ENTER();
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  CUcontext context = *out = &contexts[device];
  context->legacy.context = context->per_thread.context = context;
  context->retains++, live++;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER();
  REQUIRE(contexts[device].retains-- > 0, "not retained");
  live--;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out) { ENTER(); *out = current; return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { ENTER(); current = context; return CUDA_SUCCESS; }

/* A wait that fails does so as after a faulty kernel: with nothing left running. */
CUresult cuCtxSynchronize(void) {
  ENTER_CONTEXT();
  drain_context(current);
  OR_FAIL(CUDA_ERROR_LAUNCH_FAILED);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER_CONTEXT();
  drain(own(stream));
  OR_FAIL(CUDA_ERROR_LAUNCH_FAILED);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == CU_STREAM_NON_BLOCKING, "only non-blocking streams are modelled");
  REQUIRE(stream_count < MAX_STREAMS, "too many streams");
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  (*out = &streams[stream_count++])->context = current;
  live++;
  return CUDA_SUCCESS;
}

/* Its work stays queued. */
CUresult cuStreamDestroy(CUstream stream) {
  ENTER_CONTEXT();
  own(stream)->destroyed = true;
  live--;
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == CU_EVENT_WAIT_DEFAULT, "unknown flags");
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  return enqueue(stream, (struct work){WAIT, .mark = event->mark});
}

CUresult cuEventCreate(CUevent *out, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == CU_EVENT_DISABLE_TIMING, "events have no clock");
  /* Only when named, because cudarc leaks an allocation whose events cannot be made. */
  if (fused_call && *fused_call) OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  (*out = calloc(1, sizeof **out))->context = current;
  live++;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER_CONTEXT();
  REQUIRE(event->context == current, "an event of another context");
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  event->mark = (struct mark){own(stream), own(stream)->queued};
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER_CONTEXT();
  REQUIRE(event->context == current, "an event of another context");
  free(event);
  live--;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *out, size_t bytes) {
  ENTER_CONTEXT();
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  return allocate((void **)out, bytes, false, true);
}

/* The real one may wait for the GPU, and need not. */
CUresult cuMemFree(CUdeviceptr address) {
  ENTER_CONTEXT();
  release((void *)address, false, current);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *out, size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  if (current != &contexts[0]) return CUDA_ERROR_NOT_SUPPORTED;
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  CUresult status = allocate((void **)out, bytes, false, false);
  return status ? status : enqueue(stream, (struct work){ALLOCATE, .device = *out});
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  ENTER_CONTEXT();
  return enqueue(stream, (struct work){FREE, .device = address});
}

CUresult cuMemHostAlloc(void **out, size_t bytes, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(!(flags & CU_MEMHOSTALLOC_WRITECOMBINED), "the host would read this memory slowly");
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  return allocate(out, bytes, true, true);
}

CUresult cuMemFreeHost(void *start) {
  ENTER_CONTEXT();
  release(start, true, current);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  return enqueue(stream, (struct work){UPLOAD, dst, .host = (void *)src, .bytes = bytes});
}

CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  return enqueue(stream, (struct work){DOWNLOAD, src, .host = dst, .bytes = bytes});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  return enqueue(stream, (struct work){COPY, dst, src, .bytes = bytes});
}

CUresult cuMemsetD8Async(CUdeviceptr dst, unsigned char byte, size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  return enqueue(stream, (struct work){FILL, dst, .bytes = bytes, .value = byte});
}

/* No PTX is run. The one kernel, `add` of examples/cuda_roundtrip, is the loop in `run_until`. */
CUresult cuModuleLoadData(CUmodule *out, const void *image) {
  ENTER_CONTEXT();
  *out = malloc(sizeof **out);
  **out = (struct CUmod_st){current, strstr(image, ".entry add(")};
  live++;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER_CONTEXT();
  free(module);
  live--;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
  ENTER_CONTEXT();
  *out = (CUfunction)module;
  return module->has_add && !strcmp(name, "add") ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra) {
  ENTER_CONTEXT();
  REQUIRE(((CUmodule)function)->context == current, "a kernel of another context");
  REQUIRE(grid_y * grid_z * block_y * block_z == 1 && !shared && !extra, "not as `add` needs");
  size_t threads = (size_t)grid_x * block_x, len = *(unsigned *)arguments[1];
  if (threads == 0 || block_x > 1024) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(stream, (struct work){ADD, *(CUdeviceptr *)arguments[0],
                                       .bytes = 4 * (len < threads ? len : threads),
                                       .value = *(float *)arguments[2]});
}
