/* A strict stand-in for libcuda, with two GPUs. It checks a reading of the rules, not the driver.
 *
 * Queued work runs only when something waits for it, and then as late and as little as the rules
 * allow. Device addresses cannot be read by the host. A call in the wrong context, or one that
 * touches memory that it does not own, aborts the process. GPU 1 has no stream-ordered allocator.
 * One stream at a time can capture a graph, which the calls that cuda.h forbids then spoil. Others
 * may join it through an event, but add no work.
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
enum { MAX_CONTEXTS = 64 };
static const size_t LARGEST_BLOCK = (size_t)4 << 30;

#define REQUIRE(condition, why) \
  ((condition) ? (void)0 : (fprintf(stderr, "stand-in: %s: %s\n", __func__, why), abort()))

/* A point in a stream: the work before it. */
struct mark { CUstream stream; size_t count; };

struct work {
  enum { UPLOAD, DOWNLOAD, COPY, FILL, ADD, WAIT, ALLOCATE, FREE, REPLAYED } kind;
  CUdeviceptr device, source;
  void *host;
  size_t bytes;
  float value;
  struct mark mark;
  /* For a copy between contexts. */
  CUcontext to, from;
  CUgraph graph;
};

/* `capture` is the number of the last capture that it has joined, or that it was recorded in. */
struct CUstream_st {
  CUcontext context;
  bool destroyed;
  struct work *queue;
  size_t queued, done, capture;
};
struct CUctx_st { int retains, gpu; bool faulted; struct CUstream_st legacy, per_thread; };
struct CUevent_st { CUcontext context; struct mark mark; size_t capture; bool rejoins; };
struct CUuserObject_st { CUhostFn destroy; void *argument; CUuserObject next; };
/* It is its own executable form. That, and each replay that has not run, is one more user. */
struct CUgraph_st { struct CUstream_st nodes; int users; CUuserObject objects; };
struct CUmod_st { CUcontext context; bool has_add; };

/* For pinned memory, `address` is `data`. `ready` is false until a queued allocation has run. */
struct block { char *address, *data; size_t bytes; CUcontext context; bool ready; };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool started;
/* The primary contexts, and then those that have been created. */
static struct CUctx_st contexts[MAX_CONTEXTS];
static size_t context_count = GPUS;
static struct { CUstream stream; CUgraph graph; bool spoilt; size_t number, away; } capture;
static _Thread_local CUstreamCaptureMode capture_mode;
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
#define SPOIL_IF(condition, code) \
  if (condition) return capture.spoilt = true, code
/* For the calls that cuda.h calls potentially unsafe. Every capture counts as a global one. */
#define UNSAFE_IN_CAPTURE() \
  SPOIL_IF(capture.stream && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED, \
           CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)

/* What the tests ask. */

/* Blocks, streams, events, modules, graphs and retained contexts. */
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
  REQUIRE(b->context->gpu == context->gpu, "memory of another GPU");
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

static bool is_capturing(CUstream stream) {
  return capture.stream && stream->capture == capture.number;
}

static void append(CUstream stream, struct work work) {
  stream->queue = realloc(stream->queue, (stream->queued + 1) * sizeof work);
  stream->queue[stream->queued++] = work;
}

static CUresult enqueue(CUstream stream, struct work work) {
  if (work.kind <= FILL && work.bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (work.kind <= FILL && (!work.device || (work.kind == COPY && !work.source)))
    return CUDA_ERROR_INVALID_VALUE;
  stream = own(stream);
  if (is_capturing(stream)) {
    REQUIRE(stream == capture.stream, "work on a stream that has joined a capture is not modelled");
    REQUIRE(work.kind != ALLOCATE && work.kind != FREE, "a graph's own memory is not modelled");
    if (capture.spoilt) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    append(&capture.graph->nodes, work);
    return CUDA_SUCCESS;
  }
  append(stream, work);
  pending += work.kind <= ADD;
  pageable += work.host && !find(work.host, work.bytes);
  return CUDA_SUCCESS;
}

static CUresult leave_graph(CUgraph graph) {
  if (--graph->users > 0) return CUDA_SUCCESS;
  for (CUuserObject object; (object = graph->objects); free(object)) {
    object->destroy(object->argument);
    graph->objects = object->next;
  }
  free(graph->nodes.queue);
  free(graph);
  live--;
  return CUDA_SUCCESS;
}

static void run_until(struct mark mark) {
  for (CUstream s = mark.stream; s && s->done < mark.count;) {
    struct work w = s->queue[s->done++];
    CUcontext to = w.to ? w.to : s->context;
    if (w.kind == ADD && w.bytes && !w.device) s->context->faulted = true, w.bytes = 0;
    char *data = w.kind <= ADD && w.bytes ? resolve(w.device, w.bytes, to) : NULL;
    pending -= w.kind <= ADD;
    switch (w.kind) {
      case UPLOAD: memcpy(data, w.host, w.bytes); break;
      case DOWNLOAD: memcpy(w.host, data, w.bytes); break;
      case COPY:
        memcpy(data, resolve(w.source, w.bytes, w.from ? w.from : s->context), w.bytes);
        break;
      case FILL: memset(data, (int)w.value, w.bytes); break;
      case ADD: for (size_t i = 0; i < w.bytes / 4; i++) ((float *)data)[i] += w.value; break;
      case WAIT: run_until(w.mark); break;
      case ALLOCATE: find((void *)w.device, 1)->ready = true; break;
      case FREE: release((void *)w.device, false, s->context); break;
      case REPLAYED: leave_graph(w.graph); break;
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

static CUcontext retain(CUcontext context, CUdevice device) {
  context->legacy.context = context->per_thread.context = context;
  context->gpu = device;
  context->retains++, live++;
  return context;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
  ENTER();
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  *out = retain(&contexts[device], device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  ENTER();
  *flags = 0, *active = contexts[device].retains > 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER();
  REQUIRE(contexts[device].retains-- > 0, "not retained");
  live--;
  return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v4(CUcontext *out, CUctxCreateParams *more, unsigned flags, CUdevice device) {
  ENTER();
  REQUIRE(!more && !flags && context_count < MAX_CONTEXTS, "not modelled");
  current = *out = retain(&contexts[context_count++], device);
  return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext context) {
  ENTER();
  REQUIRE(context >= contexts + GPUS && context->retains-- == 1, "not a created context");
  if (current == context) current = NULL;
  live--;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *out) {
  ENTER();
  REQUIRE(current, "no context is current");
  if (current->retains == 0) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  *out = current->gpu;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out) { ENTER(); *out = current; return CUDA_SUCCESS; }

/* The handle of a primary context outlasts its release. */
CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER();
  REQUIRE(!context || context < contexts + GPUS || context->retains > 0, "a destroyed context");
  current = context;
  return CUDA_SUCCESS;
}

/* A kernel's fault is reported once. The real one ends the context. */
static CUresult take_fault(void) {
  bool faulted = current->faulted;
  current->faulted = false;
  return faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

/* A wait that a capture forbids waits for nothing. One that fails on request does so as after a
 * faulty kernel: with nothing left running. */
CUresult cuCtxSynchronize(void) {
  ENTER_CONTEXT();
  SPOIL_IF(capture.stream && capture.stream->context == current,
           CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  drain_context(current);
  OR_FAIL(CUDA_ERROR_LAUNCH_FAILED);
  return take_fault();
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER_CONTEXT();
  SPOIL_IF(is_capturing(own(stream)), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  UNSAFE_IN_CAPTURE();
  drain(own(stream));
  OR_FAIL(CUDA_ERROR_LAUNCH_FAILED);
  return take_fault();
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

CUresult cuStreamGetId(CUstream stream, unsigned long long *out) {
  ENTER_CONTEXT();
  *out = (size_t)own(stream);
  return CUDA_SUCCESS;
}

/* Its work stays queued. */
CUresult cuStreamDestroy(CUstream stream) {
  ENTER_CONTEXT();
  REQUIRE(!is_capturing(own(stream)), "a stream that is capturing");
  own(stream)->destroyed = true;
  live--;
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == CU_EVENT_WAIT_DEFAULT, "unknown flags");
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  SPOIL_IF(is_capturing(own(stream)) && event->mark.stream, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  if (event->capture) {
    if (!capture.stream || event->capture != capture.number) return CUDA_ERROR_INVALID_VALUE;
    capture.away += !is_capturing(own(stream));
    capture.away -= event->rejoins && own(stream) == capture.stream;
    own(stream)->capture = capture.number;
    return CUDA_SUCCESS;
  }
  return enqueue(stream, (struct work){WAIT, .mark = event->mark});
}

CUresult cuEventCreate(CUevent *out, unsigned flags) {
  ENTER_CONTEXT();
  if (flags == CU_EVENT_INTERPROCESS) return CUDA_ERROR_INVALID_VALUE;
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
  event->capture = is_capturing(own(stream)) ? capture.number : 0;
  event->rejoins = own(stream) != capture.stream;
  event->mark = (struct mark){event->capture ? NULL : own(stream), own(stream)->queued};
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
  UNSAFE_IN_CAPTURE();
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  return allocate((void **)out, bytes, false, true);
}

/* The real one may wait for the GPU, and need not. */
CUresult cuMemFree(CUdeviceptr address) {
  ENTER_CONTEXT();
  UNSAFE_IN_CAPTURE();
  release((void *)address, false, current);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *out, size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  if (current->gpu != 0) return CUDA_ERROR_NOT_SUPPORTED;
  UNSAFE_IN_CAPTURE();
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  CUresult status = allocate((void **)out, bytes, false, false);
  return status ? status : enqueue(stream, (struct work){ALLOCATE, .device = *out});
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  ENTER_CONTEXT();
  UNSAFE_IN_CAPTURE();
  return enqueue(stream, (struct work){FREE, .device = address});
}

CUresult cuMemHostAlloc(void **out, size_t bytes, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(!(flags & CU_MEMHOSTALLOC_WRITECOMBINED), "the host would read this memory slowly");
  UNSAFE_IN_CAPTURE();
  OR_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
  return allocate(out, bytes, true, true);
}

CUresult cuMemFreeHost(void *start) {
  ENTER_CONTEXT();
  UNSAFE_IN_CAPTURE();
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

/* It is work of the stream's context alone, which for a default stream is the current one. */
CUresult cuMemcpyPeerAsync(CUdeviceptr dst, CUcontext to, CUdeviceptr src, CUcontext from,
                           size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  CUcontext caller = current;
  if (stream > CU_STREAM_PER_THREAD) current = stream->context;
  CUresult status = enqueue(stream, (struct work){COPY, dst, src, .bytes = bytes, .to = to, .from = from});
  current = caller;
  return status;
}

CUresult cuMemsetD8Async(CUdeviceptr dst, unsigned char byte, size_t bytes, CUstream stream) {
  ENTER_CONTEXT();
  OR_FAIL(CUDA_ERROR_UNKNOWN);
  return enqueue(stream, (struct work){FILL, dst, .bytes = bytes, .value = byte});
}

/* Graphs. */

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  ENTER();
  CUstreamCaptureMode previous = capture_mode;
  capture_mode = *mode, *mode = previous;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  ENTER_CONTEXT();
  REQUIRE(!capture.stream && mode == CU_STREAM_CAPTURE_MODE_GLOBAL, "not modelled");
  capture.stream = own(stream), capture.spoilt = false, capture.away = 0;
  capture.stream->capture = ++capture.number;
  (capture.graph = calloc(1, sizeof *capture.graph))->users = 1;
  live++;
  return CUDA_SUCCESS;
}

static CUstreamCaptureStatus status_of(CUstream stream) {
  if (!is_capturing(own(stream))) return CU_STREAM_CAPTURE_STATUS_NONE;
  return capture.spoilt ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  ENTER_CONTEXT();
  *status = status_of(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **last, size_t *count) {
  ENTER_CONTEXT();
  REQUIRE(!last && !count, "not modelled");
  *id = capture.number;
  if ((*status = status_of(stream)) == CU_STREAM_CAPTURE_STATUS_ACTIVE) *graph = capture.graph;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *out) {
  ENTER_CONTEXT();
  REQUIRE(own(stream) == capture.stream, "not capturing");
  REQUIRE(capture.spoilt || !capture.away, "a stream has not rejoined the capture");
  capture.stream = NULL;
  *out = capture.spoilt ? NULL : capture.graph;
  if (!capture.spoilt) return CUDA_SUCCESS;
  leave_graph(capture.graph);
  return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuUserObjectCreate(CUuserObject *out, void *argument, CUhostFn destroy, unsigned count,
                            unsigned flags) {
  ENTER();
  REQUIRE(count == 1 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, "not modelled");
  *(*out = malloc(sizeof **out)) = (struct CUuserObject_st){destroy, argument};
  return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  ENTER();
  REQUIRE(count == 1 && flags == CU_GRAPH_USER_OBJECT_MOVE, "not modelled");
  object->next = graph->objects, graph->objects = object;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags) {
  ENTER_CONTEXT();
  REQUIRE(!flags, "not modelled");
  graph->users++;
  *out = (CUgraphExec)graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  ENTER_CONTEXT();
  CUgraph graph = (CUgraph)executable;
  for (size_t i = 0; i < graph->nodes.queued; i++) enqueue(stream, graph->nodes.queue[i]);
  graph->users++;
  return enqueue(stream, (struct work){REPLAYED, .graph = graph});
}

CUresult cuGraphDestroy(CUgraph graph) { ENTER(); return leave_graph(graph); }
CUresult cuGraphExecDestroy(CUgraphExec graph) { ENTER(); return leave_graph((CUgraph)graph); }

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
