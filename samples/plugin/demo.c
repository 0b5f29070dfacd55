/* A plug-in with a native of each kind and a driver. From the root of the project:
 *
 *     cc -shared -fPIC -I ports/plugins samples/plugin/demo.c -o demo.so
 *     joist run --plugin demo.so samples/plugin/use_demo.jasm */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "joist_plugin.h"

static joist_term refuse(const joist_api* api, joist_call* call) {
    return api->raise_error(call, api->make_atom(call, "badarg"));
}

static joist_term mean(const joist_api* api, joist_call* call, const joist_term* arguments) {
    double a = 0;
    double b = 0;
    if (!api->get_float(arguments[0], &a) || !api->get_float(arguments[1], &b)) {
        return refuse(api, call);
    }
    return api->make_float(call, a / 2 + b / 2);
}

/* count(List, SoFar) yields, with its place in its arguments, so any length is fair to others. */
static joist_term count(const joist_api* api, joist_call* call, const joist_term* arguments) {
    joist_term head = 0;
    joist_term rest = arguments[0];
    int64_t so_far = 0;
    if (!api->get_integer(arguments[1], &so_far) || so_far > INT64_MAX / 2)
        return refuse(api, call);
    while (api->get_cell(rest, &head, &rest)) {
        ++so_far;
        if (!api->charge(call, 1)) {
            const joist_term again[] = {rest, api->make_integer(call, so_far)};
            return api->yield(call, again);
        }
    }
    return api->make_integer(call, so_far);
}

/* It blocks, so it is declared dirty. */
static joist_term nap(const joist_api* api, joist_call* call, const joist_term* arguments) {
    int64_t milliseconds = 0;
    if (!api->get_integer(arguments[0], &milliseconds) || milliseconds < 0 || milliseconds > 999) {
        return refuse(api, call);
    }
    usleep((useconds_t)milliseconds * 1000);
    return api->make_atom(call, "rested");
}

/* The driver gives back what it is sent in capitals, and closes a little after it is sent "." */
typedef struct shouter {
    const joist_api* api;
    joist_port* port;
} shouter;

static void* start(const joist_api* api, joist_port* port, const char* command) {
    (void)command;
    shouter* self = malloc(sizeof *self);
    if (self != NULL) *self = (shouter){api, port};
    return self;
}

static void input(void* state, const uint8_t* bytes, size_t size) {
    const shouter* self = state;
    uint8_t* loud = malloc(size + 1);
    if (loud == NULL) {
        self->api->close(self->port);
        return;
    }
    for (size_t i = 0; i < size; ++i) loud[i] = (uint8_t)toupper(bytes[i]);
    self->api->output(self->port, loud, size);
    free(loud);
    if (size == 1 && bytes[0] == '.') self->api->set_timer(self->port, 5);
}

static void timeout(void* state) {
    const shouter* self = state;
    self->api->close(self->port);
}

static const joist_native natives[] = {
    {"mean", 2, JOIST_PLAIN, mean},
    {"count", 2, JOIST_PLAIN, count},
    {"nap", 1, JOIST_DIRTY_IO, nap},
};
static const joist_driver drivers[] = {{"shout", start, input, NULL, timeout, free}};

const joist_plugin joist_plugin_entry = {JOIST_PLUGIN_VERSION, "demo", natives, 3, drivers, 1};
