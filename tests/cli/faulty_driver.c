// Stands in for the Vulkan loader. It passes every call on to the real one, which the macro LOADER names, and injects
// the faults that these environment variables ask for:
//
//   SKIPPED_SUBMISSION=N   the Nth submission that has commands runs none of them, and reports success
//   LOST_AT_WAIT=N         the Nth wait, and all after it, report that the device is lost
//   MEMORY_MIB=N           an allocation fails if more than N MiB would then be in use
//
// The few Vulkan types that it needs are declared here, so that it builds without Vulkan's headers.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_DEVICE_MEMORY = -2, DEVICE_LOST = -4, MOST_ALLOCATIONS = 4096 };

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
    REPLACE("vkFreeMemory", real_free, free_memory)
    return function;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *(*real_instance_function)(void *, const char *) = dlsym(dlopen(LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    void *function = real_instance_function(instance, name);
    REPLACE("vkGetDeviceProcAddr", real_device_function, device_function)
    return function;
}
