%% One kind of thing, in any number. The arguments are the kind and the number.
-module(growth).
-export([main/1]).

main([Kind, Number]) ->
    Numbers = lists:seq(1, list_to_integer(Number)),
    Start = erlang:monotonic_time(microsecond),
    run(list_to_atom(Kind), Numbers),
    erlang:display({result, 1}),
    erlang:display({micros, erlang:monotonic_time(microsecond) - Start}).

idle() -> receive stop -> ok end.
take(Numbers) -> lists:foreach(fun(_) -> receive _ -> ok end end, Numbers).
tree(0) -> leaf;
tree(Depth) -> Half = tree(Depth - 1), {Half, Half}.

run(processes, Numbers) ->
    Me = self(),
    lists:foreach(fun(P) -> P ! stop end, [spawn(fun() -> idle(), Me ! done end) || _ <- Numbers]),
    take(Numbers);
run(timers, Numbers) ->
    Timers = [erlang:send_after(600000 + N, self(), N) || N <- Numbers],
    lists:foreach(fun erlang:cancel_timer/1, Timers),
    lists:foreach(fun(N) -> erlang:send_after(N rem 5, self(), N) end, Numbers),
    take(Numbers);
run(mailbox, Numbers) ->
    lists:foreach(fun(N) -> self() ! {N} end, Numbers),
    receive never -> ok after 0 -> take(Numbers) end;
run(links, Numbers) ->
    process_flag(trap_exit, true),
    lists:foreach(fun(P) -> P ! stop end, [spawn_link(fun idle/0) || _ <- Numbers]),
    take(Numbers);
run(monitors, Numbers) ->
    Watched = spawn(fun idle/0),
    lists:foreach(fun(_) -> monitor(process, Watched) end, Numbers),
    Watched ! stop,
    take(Numbers);
run(watchers, Numbers) ->
    {Me, Watched} = {self(), spawn(fun idle/0)},
    Watch = fun() -> monitor(process, Watched), Me ! ready, receive _ -> Me ! done end end,
    lists:foreach(fun(_) -> spawn(Watch) end, Numbers),
    take(Numbers),
    Watched ! stop,
    take(Numbers);
run(rows, Numbers) ->
    Table = ets:new(rows, []),
    lists:foreach(fun(N) -> ets:insert(Table, {N, N}) end, Numbers),
    lists:foreach(fun(N) -> [_] = ets:take(Table, N) end, Numbers);
%% The number is of levels.
run(shared, Numbers) ->
    [A, B] = [tree(length(Numbers)) || _ <- [1, 2]],
    self() ! A,
    receive Copy -> true = Copy =:= B, false = Copy < B end.
