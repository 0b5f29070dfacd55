%% A library for `language`, with an on_load function and a handler for undefined ones.
-module(loads_first).
-export([answer/0, '$handle_undefined_function'/2]).
-on_load(prepare/0).

prepare() ->
    timer:sleep(5),
    persistent_term:put(?MODULE, 42).

answer() -> persistent_term:get(?MODULE).

'$handle_undefined_function'(Name, Arguments) -> {Name, Arguments}.
