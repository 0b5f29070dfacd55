/* All that a Joist plug-in needs. A plug-in is a shared library that defines `joist_plugin_entry`
 * and is named with `--plugin`. It links against nothing of Joist's, and is trusted as the VM is.
 *
 * Within a version, members are only ever added to the end of `joist_api`. */
#ifndef JOIST_PLUGIN_H
#define JOIST_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JOIST_PLUGIN_VERSION 1

/* Terms, and the pointers got from them, are valid only until the native returns. */
typedef uint64_t joist_term;
typedef struct joist_call joist_call;
typedef struct joist_port joist_port;

typedef struct joist_api {
    /* Each gives 0 if the term is of another kind. */
    int (*get_integer)(joist_term term, int64_t* value);
    int (*get_float)(joist_term term, double* value);
    int (*get_atom)(joist_term term, const char** utf8, size_t* size);
    int (*get_binary)(joist_call* call, joist_term term, const uint8_t** bytes, size_t* size);
    int (*get_tuple)(joist_term term, const joist_term** elements, size_t* size);
    int (*get_cell)(joist_term term, joist_term* head, joist_term* tail);

    /* One that fails, as for a float that is not finite, makes the native raise when it returns. */
    joist_term (*make_integer)(joist_call* call, int64_t value);
    joist_term (*make_float)(joist_call* call, double value);
    joist_term (*make_atom)(joist_call* call, const char* utf8);
    joist_term (*make_binary)(joist_call* call, const void* bytes, size_t size);
    joist_term (*make_tuple)(joist_call* call, const joist_term* elements, size_t size);
    joist_term (*make_list)(joist_call* call, const joist_term* elements, size_t size);

    /* A native returns what these two give. */
    joist_term (*raise_error)(joist_call* call, joist_term reason);
    /* Lets other processes run, and calls the native again with as many new arguments. */
    joist_term (*yield)(joist_call* call, const joist_term* arguments);
    /* Charges for steps of a few nanoseconds each. Gives 0 once it is time to yield. */
    int (*charge)(joist_call* call, size_t steps);

    /* For a driver, within its callbacks. The owner gets {Port, {data, Bytes}}. */
    void (*output)(joist_port* port, const void* bytes, size_t size);
    /* Has `timeout` called once, in place of any earlier timer. */
    void (*set_timer)(joist_port* port, uint32_t milliseconds);
    /* Takes over a descriptor that does not block, and has `ready` called each time that it becomes
     * ready. It is closed with the port, or by the next call. Gives 0 on failure. */
    int (*watch)(joist_port* port, int descriptor);
    /* `stop` is called when the present callback has returned. */
    void (*close)(joist_port* port);
} joist_api;

/* A plain native should return or yield within a tenth of a millisecond. */
typedef enum joist_native_kind { JOIST_PLAIN, JOIST_DIRTY_CPU, JOIST_DIRTY_IO } joist_native_kind;

/* Any number of threads may be in a native at once. */
typedef struct joist_native {
    const char* name;
    unsigned arity;
    joist_native_kind kind;
    joist_term (*body)(const joist_api* api, joist_call* call, const joist_term* arguments);
} joist_native;

/* Opened by open_port({spawn_driver, "NAME ..."}, Options). One thread at a time calls back for a
 * port, and no callback may block. Any but `start` may be null. */
typedef struct joist_driver {
    const char* name;
    /* Gives the state that the others get, or null to refuse. */
    void* (*start)(const joist_api* api, joist_port* port, const char* command);
    void (*input)(void* state, const uint8_t* bytes, size_t size);
    void (*ready)(void* state, int is_readable, int is_writable);
    void (*timeout)(void* state);
    void (*stop)(void* state);
} joist_driver;

typedef struct joist_plugin {
    unsigned version;   /* JOIST_PLUGIN_VERSION; in every version, the first member */
    const char* module; /* of the natives */
    const joist_native* natives;
    size_t native_count;
    const joist_driver* drivers;
    size_t driver_count;
} joist_plugin;

extern const joist_plugin joist_plugin_entry;

#ifdef __cplusplus
}
#endif

#endif
