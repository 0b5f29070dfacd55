%% Start phases, included applications, and the options of `application`, `logger` and `global`.
-module(kernel_services).
-export([main/1]).
-include("show.hrl").

main(_) ->
    logger:set_primary_config(level, none),
    register(main, self()),
    phases(), environments(), dependencies(), supervisors(), global_names(), logging().

load(Name, Keys) -> application:load({application, Name, Keys}).

start(normal, Inner) ->
    [ok = application:start(Name) || Name <- Inner],
    main ! {start, application:start_type()},
    {ok, spawn_link(fun() -> receive never -> ok end end)}.

start_phase(Phase, Type, Outcome) ->
    main ! {Phase, Type, Outcome},
    if Outcome =:= fails -> {error, no}; Outcome =:= odd -> odd; true -> ok end.

stop(_) -> ok.

running() -> [Name || {Name, _, _} <- application:which_applications()] -- [kernel, stdlib].

phases() ->
    ok = load(part, [{mod, {?MODULE, []}}, {start_phases, [{go, part}, {unused, part}]}]),
    ok = load(whole, [{mod, {application_starter, [?MODULE, []]}}, {included_applications, [part]},
                      {start_phases, [{init, whole}, {go, whole}]}]),
    ?SHOW([application:start(whole), flush(), running(), application:stop(whole)]),
    ?SHOW([application:unload(whole), application:get_key(part, mod)]),
    [begin
         ok = load(How, [{mod, {?MODULE, []}}, {start_phases, [{first, How}, {second, ok}]}]),
         ?SHOW([application:start(How), flush(), running()])
     end || How <- [fails, odd]],
    ?SHOW([load(lacking, [{included_applications, [absent]}]), load(wrong, [{mod, x}])]),
    ?SHOW([load(holder, [{included_applications, [compiler]}]), application:load(compiler)]).

environments() ->
    application:set_env(conf, kept, mine, [{persistent, true}]),
    application:set_env([{conf, [{replaced, mine}, {extra, mine}]}]),
    Reload = fun() ->
                 application:unload(conf),
                 ok = load(conf, [{env, [{kept, file}, {replaced, file}]}]),
                 lists:sort(application:get_all_env(conf))
             end,
    ?SHOW([Reload(), Reload(), application:unset_env(conf, kept, [{persistent, true}]), Reload()]),
    ?SHOW(application:start(conf, forever)).

dependencies() ->
    ok = load(extra, []),
    ok = load(inner, [{mod, {?MODULE, []}}]),
    ok = load(outer, [{mod, {?MODULE, [inner]}}, {applications, [extra, absent]},
                      {optional_applications, [extra, absent]}]),
    ?SHOW([application:ensure_all_started(outer), running(), flush()]).

supervisors() ->
    Child = #{id => mine, start => {gen_event, start_link, []}},
    ?SHOW([supervisor:start_child(kernel_safe_sup, Child) || _ <- [1, 2]]),
    ?SHOW([supervisor:terminate_child(kernel_safe_sup, mine),
           supervisor:delete_child(kernel_safe_sup, mine)]),
    ?SHOW(lists:member(erl_signal_handler, gen_event:which_handlers(erl_signal_server))),
    ?SHOW(os:set_signal(sigkill, handle)),
    ?SHOW(os:set_signal(sighup, sometimes)),
    ?SHOW(init:stop(-1)).

global_names() ->
    Other = spawn(fun() -> receive stop -> ok end end),
    ?SHOW([global:register_name(Name, Pid) || {Name, Pid} <- [{a, Other}, {b, Other}, {a, self()}]]),
    ?SHOW([global:re_register_name(a, self()), global:register_name(b, Other), global:whereis_name(a)]),
    Other ! stop,
    ?SHOW([until(fun() -> global:registered_names() =:= [a] end), global:unregister_name(a)]).

log(#{msg := Message}, _) -> main ! Message.

changing_config(Manner, _, New) -> main ! Manner, {ok, New}.

filter_config(Config) -> maps:remove(secret, Config).

logging() ->
    ?SHOW([logger:set_primary_config(Key, 1) || Key <- [unknown, metadata, filters]]),
    ?SHOW([logger:set_handler_config(default, Key, x) || Key <- [formatter, id, module]]),
    ?SHOW([logger:update_formatter_config(default, #{x => 1}), logger:set_module_level(1, info)]),
    ?SHOW(logger:add_handler(h, logger_std_h, #{config => #{x => 1}})),
    ok = logger:add_handler(h, ?MODULE, #{secret => 1}),
    ?SHOW([logger:set_handler_config(h, level, info), logger:update_handler_config(h, #{}), flush()]),
    ?SHOW(lists:sort(maps:keys(element(2, logger:get_handler_config(h))))),
    ok = logger:set_handler_config(default, level, none),
    ok = logger:set_primary_config(level, notice),
    logger:set_handler_config(h, level, error),
    logger:error("seen"),
    ?SHOW(flush()).
