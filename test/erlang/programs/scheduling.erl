%% Suspension, the scheduler's statistics and the system monitor.
-module(scheduling).
-include("show.hrl").

main(_) -> suspending(), scheduler_statistics(), monitoring().

idle() -> receive {From, Message} -> From ! Message, idle() end.
spin() -> id(again), spin().
status(Pid) -> element(2, process_info(Pid, status)).

suspending() ->
    {Pid, _} = spawn_monitor(fun idle/0),
    until(fun() -> status(Pid) =:= waiting end),
    ?SHOW({erlang:suspend_process(Pid), erlang:suspend_process(Pid), status(Pid), process_info(self(), suspending)}),
    ?SHOW({erlang:suspend_process(Pid, [unless_suspending]), erlang:resume_process(Pid), status(Pid)}),
    Pid ! {self(), late},
    ?SHOW({status(Pid), flush(), erlang:resume_process(Pid), next()}),
    ?SHOW(erlang:resume_process(Pid)),
    ?SHOW(erlang:suspend_process(self())),
    ?SHOW(erlang:suspend_process(Pid, [wrong])),
    ?SHOW({ending(fun() -> erlang:suspend_process(Pid) end), Pid ! {self(), freed}, next()}),
    ?SHOW({erlang:suspend_process(Pid, [{asynchronous, tag}]), next(), exit(Pid, kill), next()}),
    ?SHOW(erlang:suspend_process(Pid)),
    Busy = spawn(fun spin/0),
    erlang:suspend_process(Busy),
    Before = process_info(Busy, reductions),
    timer:sleep(5),
    ?SHOW({status(Busy), element(2, process_info(Busy, reductions)) - element(2, Before) < 100, exit(Busy, kill)}).

scheduler_statistics() ->
    All = erlang:system_info(schedulers),
    ?SHOW({erlang:system_flag(schedulers_online, 1) =< All, erlang:system_info(schedulers_online),
           until(fun() -> erlang:system_info(scheduler_id) =:= 1 end), erlang:system_flag(schedulers_online, All)}),
    [?SHOW(erlang:system_flag(schedulers_online, Wrong)) || Wrong <- [0, All + 1, all]],
    ?SHOW({statistics(scheduler_wall_time), erlang:system_flag(scheduler_wall_time, true),
           lists:all(fun({_, Busy, Total}) -> Busy =< Total end, statistics(scheduler_wall_time))}),
    {Total, _} = statistics(reductions),
    lists:seq(1, 100000),
    ?SHOW({element(1, statistics(reductions)) > Total, element(2, statistics(context_switches)),
           length(statistics(run_queue_lengths)) >= All, is_integer(statistics(run_queue)),
           tuple_size(statistics(garbage_collection)), erlang:system_info(smp_support)}),
    ?SHOW(statistics(wrong)).

monitoring() ->
    ?SHOW({erlang:system_monitor(), erlang:system_monitor(self(), [{large_heap, 100000}]), erlang:system_monitor()}),
    Large = spawn(fun() -> List = lists:seq(1, 200000), garbage_collect(), id(List) end),
    ?SHOW(receive {monitor, Large, large_heap, Sizes} -> lists:sort([Name || {Name, _} <- Sizes]) end),
    ?SHOW({erlang:system_monitor(undefined), erlang:system_monitor()}),
    {Ended, EndedRef} = spawn_monitor(fun() -> ok end),
    receive {'DOWN', EndedRef, _, _, _} -> ok end,
    ?SHOW(erlang:system_monitor(Ended, [busy_port])),
    ?SHOW(erlang:system_info(os_type)),
    ?SHOW(erlang:system_monitor(self(), [{long_gc, soon}])).
