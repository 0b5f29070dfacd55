%% Aliases, monitors, spawning, timers, hibernation and what a process can be asked.
-module(processes).
-include("show.hrl").

main(_) -> aliases(), monitors(), spawning(), timers(), hibernating(), facts(), flags(), backlog(),
           behind_a_kill(), inversion(), old_handlers().

idle() -> receive stop -> ok end.
send_and_end(To, Messages) -> ending(fun() -> [To ! M || M <- Messages] end).

aliases() ->
    Lasting = alias(),
    send_and_end(Lasting, [1, 2]),
    ?SHOW({flush(), unalias(Lasting), unalias(Lasting), send_and_end(Lasting, [3]), flush()}),
    ?SHOW({send_and_end(alias([reply]), [1, 2]), flush()}),
    ?SHOW({send_and_end(binary_to_term(term_to_binary(alias())), [copied]), flush()}),
    ?SHOW({make_ref() ! lost, erlang:send(self(), a, [noconnect]), flush()}),
    ?SHOW(alias([wrong])).

monitors() ->
    [begin
         Pid = spawn(fun idle/0),
         Monitor = monitor(process, Pid, [{alias, Until}, {tag, {gone, [Until]}}]),
         send_and_end(Monitor, [1, 2]),
         Early = flush(),
         Last = monitor(process, Pid),
         Pid ! stop,
         receive {'DOWN', Last, _, _, _} -> ok end,
         Down = if Until =:= reply_demonitor -> none; true -> next() end,
         send_and_end(Monitor, [3]),
         ?SHOW({Early, Down, flush()})
     end || Until <- [explicit_unalias, demonitor, reply_demonitor]],
    ?SHOW({monitor(process, nobody), next()}),
    ?SHOW(monitor(process, self(), [{alias, never}])),
    ?SHOW(monitor(thing, self())).

spawning() ->
    ?SHOW({spawn_opt(fun() -> exit(x) end, [{monitor, [{tag, t}]}, {min_heap_size, 1000}]), next()}),
    ?SHOW({spawn_monitor(node(), erlang, exit, [y]), next()}),
    ?SHOW(spawn_opt(fun idle/0, [{priority, urgent}])),
    ?SHOW({spawn_request(erlang, exit, [z], [monitor, {reply_tag, r}]), next(), next()}),
    ?SHOW({spawn_request(fun idle/0, [wrong]), next()}),
    ?SHOW({spawn_request(node(), fun() -> ok end, [{reply, error_only}]), flush()}),
    ?SHOW(ending(fun() ->
                     process_flag(max_heap_size, #{size => 10000, error_logger => false}),
                     exit(length(lists:foldl(fun(N, L) -> [{N} | L] end, [], lists:seq(1, 1000000))))
                 end)).

timers() ->
    Far = erlang:send_after(100000, self(), never),
    ?SHOW({erlang:read_timer(Far) > 1000, erlang:read_timer(Far, [{async, true}]), element(1, next())}),
    ?SHOW({erlang:cancel_timer(Far, [{info, false}]), erlang:cancel_timer(Far, [{async, true}]), next()}),
    Soon = erlang:monotonic_time(millisecond) + 5,
    ?SHOW({erlang:start_timer(Soon, self(), a, [{abs, true}]), next(), erlang:monotonic_time(millisecond) >= Soon}),
    {Pid, _} = spawn_monitor(fun idle/0),
    Orphan = erlang:send_after(100000, Pid, never),
    ?SHOW({Pid ! stop, element(1, next()), until(fun() -> erlang:read_timer(Orphan) =:= false end)}),
    Timer = erlang:start_timer(0, self(), a),
    ?SHOW(term_to_binary(element(2, next())) =:= term_to_binary(Timer)),
    Sleeper = spawn(timer, sleep, [100000]),
    until(fun() -> process_info(Sleeper, current_function) =:= {current_function, {timer, sleep, 1}} end),
    ?SHOW(erlang:send_after(-1, self(), a)),
    ?SHOW(erlang:cancel_timer(Far, [wrong])),
    ?SHOW({element(1, timer:send_after(2, tick)), next()}),
    ?SHOW({element(1, timer:apply_after(2, erlang, send, [self(), applied])), next()}),
    {ok, Interval} = timer:send_interval(2, again),
    ?SHOW({next(), next(), timer:cancel(Interval), element(2, timer:tc(fun() -> timed end))}),
    flush().

woken(Parent) -> Parent ! {woken, next(), process_info(self(), current_stacktrace) =/= undefined}.

hibernating() ->
    Self = self(),
    {Pid, _} = spawn_monitor(fun() -> catch erlang:hibernate(?MODULE, woken, [Self]), exit(returned) end),
    until(fun() -> process_info(Pid, current_function) =:= {current_function, {erlang, hibernate, 3}} end),
    ?SHOW({Pid ! hello, next(), next()}).

facts() ->
    Pid = spawn_link(?MODULE, idle, []),
    register(subject, Pid),
    Monitor = monitor(process, subject),
    Pid ! {first, "message"},
    until(fun() -> process_info(Pid, status) =:= {status, waiting} end),
    ?SHOW(process_info(Pid, [registered_name, initial_call, current_function, current_location, messages,
                             message_queue_len, links, monitored_by, monitors, parent, trap_exit, priority,
                             error_handler, dictionary, suspending])),
    ?SHOW(process_info(self(), [monitors, status, registered_name, current_function])),
    ?SHOW({process_info(self(), registered_name), [Key || {Key, _} <- process_info(Pid)]}),
    ?SHOW(process_info(Pid, wrong)),
    ?SHOW({process_info(Pid, group_leader) =:= {group_leader, group_leader()}, group_leader(self(), Pid),
           process_info(Pid, group_leader)}),
    ?SHOW({garbage_collect(Pid), garbage_collect(Pid, [{async, tag}]), next()}),
    ?TRACE(id(register(other, Pid))),
    ?SHOW({Pid ! stop, next(), demonitor(Monitor, [info]), process_info(Pid), garbage_collect(Pid)}).

undefined_function(Module, Function, Arguments) -> {handled, Module, Function, Arguments}.

flags() ->
    ?SHOW([{process_flag(Flag, Value), process_flag(Flag, Value)}
           || {Flag, Value} <- [{priority, high}, {message_queue_data, off_heap}, {fullsweep_after, 3}]]),
    ?SHOW(process_flag(priority, normal)),
    ?SHOW(process_flag(wrong, 1)),
    ?SHOW(ending(fun() -> process_flag(error_handler, ?MODULE), exit(nowhere:thing(1)) end)).

echo() -> receive {From, Tag} -> From ! {Tag, echo}, echo() end.

call(Server) ->
    Monitor = monitor(process, Server),
    Inner = make_ref(),
    Server ! {self(), Monitor},
    Server ! {self(), Inner},
    receive {Inner, _} -> ok end,
    receive {Monitor, _} -> demonitor(Monitor, [flush]) end.

%% This would take hours if each receive looked at the backlog.
backlog() ->
    Server = spawn(fun echo/0),
    flush(),
    [self() ! N || N <- lists:seq(1, 300000)],
    [call(Server) || _ <- lists:seq(1, 30000)],
    ?SHOW(lists:sum(flush())).

behind_a_kill() ->
    ?SHOW(lists:usort([begin
                           Pid = spawn(fun idle/0),
                           exit(Pid, kill),
                           Monitor = monitor(process, Pid),
                           receive {'DOWN', Monitor, _, _, Reason} -> Reason end
                       end || _ <- lists:seq(1, 100)])),
    Dead = spawn(fun idle/0),
    exit(Dead, kill),
    ?SHOW(process_flag(Dead, save_calls, 1)),
    ?SHOW({monitor(port, no_such_port), next()}),
    ?SHOW(process_flag(max_heap_size, 100)),
    Kept = binary:copy(<<1>>, 777),
    ?SHOW({lists:keymember(777, 2, element(2, process_info(self(), binary))), byte_size(id(Kept))}),
    Table = ets:new(spread, []),
    ets:insert(Table, [{N} || N <- lists:seq(1, 1000)]),
    ?SHOW(round(element(1, ets:info(Table, stats)) * element(2, ets:info(Table, stats)))).

spin() -> spin().

%% A process that is starved still answers one of a higher priority.
inversion() ->
    ?SHOW(ending(fun() ->
                     process_flag(priority, max),
                     [spawn_opt(fun spin/0, [link, {priority, high}]) || _ <- lists:seq(1, 4 * erlang:system_info(schedulers))],
                     exit({collected, garbage_collect(spawn_opt(fun spin/0, [link, {priority, low}]))})
                 end)).

init(Owner) -> {ok, Owner}.
handle_event({Kind, _, {_, Format, _}}, Owner) -> Owner ! {Kind, Format}, {ok, Owner}.

old_handlers() ->
    logger:remove_handler(default),
    error_logger:add_report_handler(?MODULE, self()),
    error_logger:warning_msg("careful"),
    ?SHOW(next()).
