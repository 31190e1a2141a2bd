// Stands in for the Vulkan loader. It passes every call on to the real one, which the macro LOADER names, and injects
// the faults that these environment variables ask for:
//
//   SKIPPED_SUBMISSION=N   the Nth submission that has commands runs none of them, and reports success
//   LOST_AT_WAIT=N         the Nth wait, and all after it, report that the device is lost
//   MEMORY_MIB=N           an allocation fails if more than N MiB would then be in use
//   POSES_AS_GPU=1         the adapter says that it is a discrete GPU
//   WRONG_PRODUCTS=1       each fused multiply-add in a shader becomes a linear blend
//   FAILED_PIPELINE=N      the Nth compute pipeline, and all after it, fail to compile
//   FAILED_OPENING=1       the device cannot be opened
//   LOADER_LOG=FILE        that file gets an L when this library is loaded, and a P for each pipeline
//
// The few Vulkan types that it needs are declared here, so that it builds without Vulkan's headers.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_DEVICE_MEMORY = -2, INITIALIZATION_FAILED = -3, DEVICE_LOST = -4, UNKNOWN_ERROR = -13 };
enum { DISCRETE_GPU = 2, MOST_ALLOCATIONS = 4096 };
// SPIR-V's header, its instruction that calls a built-in function, and two of those functions.
enum { HEADER_WORDS = 5, OP_EXT_INST = 12, FMIX = 46, FMA = 50 };

typedef struct {
    int type;
    const void *next;
    uint32_t wait_count;
    const void *waits, *wait_stages;
    uint32_t command_buffer_count;
    const void *command_buffers;
    uint32_t signal_count;
    const void *signals;
} SubmitInfo;

typedef struct {
    int type;
    const void *next;
    uint64_t size;
} AllocateInfo;

typedef struct {
    uint32_t api_version, driver_version, vendor, device, type;
} Properties;

typedef struct {
    int type;
    const void *next;
    uint32_t flags;
    size_t bytes;
    const uint32_t *code;
} ShaderInfo;

static void (*real_properties)(void *, Properties *);
static int (*real_open)(void *, const void *, const void *, void **);
static int (*real_shader)(void *, const ShaderInfo *, const void *, uint64_t *);
static int (*real_pipelines)(void *, uint64_t, uint32_t, const void *, const void *, uint64_t *);
static void *(*real_device_function)(void *, const char *);
static int (*real_submit)(void *, uint32_t, const SubmitInfo *, uint64_t);
static int (*real_wait)(void *, const void *, uint64_t);
static int (*real_allocate)(void *, const AllocateInfo *, const void *, uint64_t *);
static void (*real_free)(void *, uint64_t, const void *);

static struct {
    uint64_t memory, size;
} allocations[MOST_ALLOCATIONS];

static uint64_t setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : UINT32_MAX;
}

static void note(char letter) {
    FILE *log = getenv("LOADER_LOG") ? fopen(getenv("LOADER_LOG"), "a") : NULL;
    if (log) {
        fputc(letter, log);
        fclose(log);
    }
}

__attribute__((constructor)) static void note_loading(void) {
    note('L');
}

static void properties(void *adapter, Properties *properties) {
    real_properties(adapter, properties);
    properties->type = setting("POSES_AS_GPU") == 1 ? DISCRETE_GPU : properties->type;
}

static int open_device(void *adapter, const void *info, const void *allocator, void **device) {
    return setting("FAILED_OPENING") == 1 ? INITIALIZATION_FAILED : real_open(adapter, info, allocator, device);
}

static int create_shader(void *device, const ShaderInfo *info, const void *allocator, uint64_t *shader) {
    uint32_t *code = memcpy(malloc(info->bytes), info->code, info->bytes);
    // The first word of an instruction has its length in the upper half, and its kind in the lower.
    for (size_t at = HEADER_WORDS; at < info->bytes / 4; at += code[at] >> 16) {
        if (setting("WRONG_PRODUCTS") == 1 && (code[at] & 0xffff) == OP_EXT_INST && code[at + 4] == FMA) {
            code[at + 4] = FMIX;
        }
    }
    ShaderInfo changed = *info;
    changed.code = code;
    int result = real_shader(device, &changed, allocator, shader);
    free(code);
    return result;
}

static int create_pipelines(void *device, uint64_t cache, uint32_t count, const void *infos, const void *allocator,
                            uint64_t *pipelines) {
    static uint64_t made;
    note('P');
    if (++made >= setting("FAILED_PIPELINE")) {
        memset(pipelines, 0, count * sizeof *pipelines);
        return UNKNOWN_ERROR;
    }
    return real_pipelines(device, cache, count, infos, allocator, pipelines);
}

// wgpu makes one submission in each call.
static int submit(void *queue, uint32_t count, const SubmitInfo *infos, uint64_t fence) {
    static uint64_t submissions;
    if (count == 1 && infos->command_buffer_count > 0 && ++submissions == setting("SKIPPED_SUBMISSION")) {
        SubmitInfo emptied = *infos;
        emptied.command_buffer_count = 0;
        return real_submit(queue, 1, &emptied, fence);
    }
    return real_submit(queue, count, infos, fence);
}

static int wait_for_semaphores(void *device, const void *info, uint64_t timeout) {
    static uint64_t waits;
    int result = real_wait(device, info, timeout);
    return ++waits >= setting("LOST_AT_WAIT") ? DEVICE_LOST : result;
}

static int allocate(void *device, const AllocateInfo *info, const void *allocator, uint64_t *memory) {
    uint64_t in_use = 0;
    int vacant = -1;
    for (int i = 0; i < MOST_ALLOCATIONS; i++) {
        in_use += allocations[i].size;
        vacant = allocations[i].size == 0 ? i : vacant;
    }
    if (vacant < 0 || in_use + info->size > setting("MEMORY_MIB") << 20) {
        return OUT_OF_DEVICE_MEMORY;
    }
    int result = real_allocate(device, info, allocator, memory);
    if (result == 0) {
        allocations[vacant].memory = *memory;
        allocations[vacant].size = info->size;
    }
    return result;
}

static void free_memory(void *device, uint64_t memory, const void *allocator) {
    for (int i = 0; i < MOST_ALLOCATIONS; i++) {
        if (allocations[i].memory == memory) {
            allocations[i].size = 0;
        }
    }
    real_free(device, memory, allocator);
}

#define REPLACE(wanted, real, replacement)        \
    if (function && strcmp(name, wanted) == 0) {  \
        real = function;                          \
        return replacement;                       \
    }

static void *device_function(void *device, const char *name) {
    void *function = real_device_function(device, name);
    REPLACE("vkQueueSubmit", real_submit, submit)
    REPLACE("vkWaitSemaphores", real_wait, wait_for_semaphores)
    REPLACE("vkAllocateMemory", real_allocate, allocate)
    REPLACE("vkCreateShaderModule", real_shader, create_shader)
    REPLACE("vkCreateComputePipelines", real_pipelines, create_pipelines)
    REPLACE("vkFreeMemory", real_free, free_memory)
    return function;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *(*real_instance_function)(void *, const char *) = dlsym(dlopen(LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    void *function = real_instance_function(instance, name);
    REPLACE("vkGetPhysicalDeviceProperties", real_properties, properties)
    REPLACE("vkCreateDevice", real_open, open_device)
    REPLACE("vkGetDeviceProcAddr", real_device_function, device_function)
    return function;
}
