%% The flags of a process that change what others see of it, or how long it lives.
-module(process_flags).
-include("show.hrl").

main(_) ->
    sensitive(),
    wall_time(),
    heap_limit(),
    ?SHOW(process_info(self(), [status])),
    ?SHOW(lists:keyfind(status, 1, process_info(self()))).

sensitive() ->
    Main = self(),
    Pid = spawn(fun() ->
                    put(password, secret),
                    process_flag(sensitive, true),
                    Main ! hidden,
                    receive stop -> ok end
                end),
    hidden = next(),
    Pid ! secret,
    ?SHOW(process_info(Pid, [messages, dictionary, backtrace])),
    Pid ! stop.

wall_time() ->
    Set = fun(Value) -> erlang:system_flag(scheduler_wall_time, Value) end,
    ?SHOW([Set(Value) || Value <- [true, true, false, false, false]]),
    Set(true),
    ending(fun() -> Set(false) end),
    ?SHOW(is_list(statistics(scheduler_wall_time))),
    Set(false),
    ending(fun() -> Set(true) end),
    ?SHOW(until(fun() -> statistics(scheduler_wall_time) =:= undefined end)).

%% The process grows only a little between one wait and the next.
heap_limit() ->
    Limit = #{size => 2000, kill => true, error_logger => false},
    Main = self(),
    {Pid, Monitor} = spawn_opt(fun() -> hoard(Main, []) end, [monitor, {max_heap_size, Limit}]),
    ?SHOW(feed(Pid, Monitor, 1000)).

hoard(Main, Kept) ->
    receive Part -> Main ! kept, hoard(Main, [Part | Kept]) end.

feed(_, _, 0) -> survived;
feed(Pid, Monitor, Left) ->
    Pid ! lists:seq(1, 10),
    receive
        kept -> feed(Pid, Monitor, Left - 1);
        {'DOWN', Monitor, process, Pid, Reason} -> Reason
    end.
