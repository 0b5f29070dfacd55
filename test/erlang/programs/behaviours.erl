%% OTP's behaviours, unchanged, and what they log.
%% error: ** Generic server worker terminating
%% error: =CRASH REPORT====
%% error: =SUPERVISOR REPORT====
-module(behaviours).
-include("show.hrl").

main(_) -> server(), names(), machine(), events(), logging(), supervision().

init(server) -> {ok, 0};
init(machine) -> {ok, locked, []};
init({handler, Parent}) -> {ok, {handler, Parent}};
init(supervisor) ->
    {ok, {#{intensity => 5}, [#{id => worker, start => {gen_server, start_link, [{local, worker}, ?MODULE, server, []]}}]}}.

handle_call(next, _, N) -> {reply, N, N + 1};
handle_call(nap, _, N) -> {reply, ok, N, hibernate};
handle_call(ignore, _, N) -> {noreply, N}.
handle_cast({add, M}, N) -> {noreply, N + M}.
handle_event(Event, {handler, Parent}) -> Parent ! {seen, Event}, {ok, {handler, Parent}}.
terminate(_, _) -> ok.

server() ->
    {ok, Pid} = gen_server:start(?MODULE, server, []),
    ?SHOW([gen_server:call(Pid, next), gen_server:cast(Pid, {add, 5}), gen_server:call(Pid, nap), gen_server:call(Pid, next)]),
    ?SHOW(gen_server:call(Pid, ignore, 5)),
    ?SHOW(gen_server:receive_response(gen_server:send_request(Pid, next), infinity)),
    ?SHOW({sys:suspend(Pid), sys:replace_state(Pid, fun(N) -> -N end), sys:resume(Pid), sys:get_state(Pid)}),
    ?SHOW({element(3, sys:get_status(Pid)), proc_lib:translate_initial_call(Pid)}),
    ?SHOW({gen_server:stop(Pid), catch gen_server:call(Pid, next)}).

names() ->
    {ok, Pid} = gen_server:start({global, {any, term}}, ?MODULE, server, []),
    ?SHOW({gen_server:start({global, {any, term}}, ?MODULE, server, []), gen_server:call({global, {any, term}}, next)}),
    {ok, Scope} = pg:start(scope),
    ?SHOW({pg:join(scope, group, Pid), pg:get_members(scope, group) =:= [Pid], gen_server:stop(Scope)}),
    ?SHOW({gen_server:stop(Pid), until(fun() -> global:registered_names() =:= [] end)}).

callback_mode() -> state_functions.
locked({call, From}, push, _) -> {keep_state_and_data, {reply, From, stuck}};
locked(cast, coin, Data) -> {next_state, open, Data};
locked({call, _}, wait, _) -> {keep_state_and_data, postpone}.
open({call, From}, wait, _) -> {keep_state, From, {state_timeout, 2, close}};
open(state_timeout, close, From) -> {next_state, locked, [], {reply, From, closed}}.

machine() ->
    {ok, Pid} = gen_statem:start(?MODULE, machine, []),
    Request = gen_statem:send_request(Pid, wait),
    ?SHOW({gen_statem:call(Pid, push), gen_statem:cast(Pid, coin), gen_statem:wait_response(Request), gen_statem:stop(Pid)}).

events() ->
    {ok, Pid} = gen_event:start(),
    ?SHOW({gen_event:add_handler(Pid, ?MODULE, {handler, self()}), gen_event:sync_notify(Pid, news), next(),
           gen_event:which_handlers(Pid), gen_event:stop(Pid)}).

log(Event, #{config := Parent}) ->
    Parent ! unicode:characters_to_list(logger_formatter:format(Event, #{template => [level, " ", {who, [who, " "], []}, msg], single_line => false})).

logging() ->
    ?SHOW({logger:add_handler(mine, ?MODULE, #{config => self()}), logger:add_handler(mine, ?MODULE, #{})}),
    ?SHOW({logger:set_handler_config(default, level, none), lists:sort(logger:get_handler_ids())}),
    logger:info("too quiet"),
    logger:warning("~p items", [3]),
    logger:set_process_metadata(#{who => me}),
    logger:error(#{size => 3}),
    logger:notice([{name, "text"}, {list, [1]}], #{who => you}),
    error_logger:error_msg("old ~s", ["style"]),
    logger:set_primary_config(level, debug),
    logger:debug(fun(N) -> {"lazy ~w", [N]} end, 1),
    logger:add_primary_filter(quiet, {fun(#{level := alert}, _) -> stop; (_, _) -> ignore end, []}),
    logger:alert("filtered"),
    logger:set_module_level(?MODULE, error),
    logger:warning("below the level of the module", #{mfa => {?MODULE, logging, 0}}),
    ?SHOW(flush()),
    ?SHOW({logger:set_primary_config(level, loud), logger:remove_handler(mine), logger:remove_handler(mine)}),
    logger:set_primary_config(level, notice),
    %% `erl` logs to standard output, which is to be the same.
    erlang:system_info(machine) =:= "BEAM" orelse logger:set_handler_config(default, level, all).

supervision() ->
    {ok, Top} = supervisor:start_link(?MODULE, supervisor),
    First = whereis(worker),
    ?SHOW(element(1, element(1, element(2, catch gen_server:call(worker, unknown))))),
    until(fun() -> not lists:member(whereis(worker), [First, undefined]) end),
    ?SHOW({gen_server:call(worker, next), supervisor:count_children(Top)}),
    ?SHOW({supervisor:terminate_child(Top, worker), supervisor:which_children(Top)}).
