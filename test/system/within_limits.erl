%% Programs that stay within `--max-memory 128MiB` only if garbage is collected before anyone is
%% killed, and if freed memory is reused or given back. For memory_test.py, which names one.
-module(within_limits).
-export([main/1, init/1, start_holder/1]).

-define(MB, 1000000).

main([Name]) -> erlang:display(run(list_to_atom(Name))).

run(garbage_of_a_waiting_process) ->
    beside_garbage(fun() -> [bytes(1) || _ <- lists:seq(1, 80)] end);
run(garbage_of_another_and_one_request) ->
    beside_garbage(fun() -> bytes(90) end);
run(own_garbage_and_a_native) ->
    lists:foreach(fun(_) -> keep_for_a_while(bytes(90)) end, [1, 2, 3]);
run(own_garbage_and_an_instruction) ->
    Kept = lists:seq(1, 1000),
    Sums = [begin
                Built = <<N:(90 * ?MB)/unit:8>>,
                keep_for_a_while(Built),
                lists:sum(Kept) + binary:last(Built)
            end || N <- lists:sublist(Kept, 3)],
    [500501, 500502, 500503] = Sums,
    ok;
run(a_heap_near_the_limit) ->
    List = count_down(6 * ?MB, []),
    [garbage_collect() || _ <- [1, 2]],
    18000003000000 = lists:sum(List),
    ok;
run(messages_of_many_sizes) ->
    lists:foreach(
        fun(Words) ->
            Message = erlang:make_tuple(Words, 0),
            normal = ending(fun() -> times(80 * ?MB div (8 * Words + 64), fun() -> self() ! Message end) end)
        end,
        [4, 12, 28, 56, 112, 224]);
run(unread_orphaned_sockets) ->
    Kept = bytes(20),
    {ok, Listener} = gen_tcp:listen(0, [{ip, loopback}, {active, false}]),
    {ok, Port} = inet:port(Listener),
    Leave = fun() ->
        {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Port, [{sndbuf, 4096}]),
        ok = gen_tcp:send(Socket, binary:part(Kept, 0, 900000))
    end,
    Readers = [begin normal = ending(Leave), {ok, Reader} = gen_tcp:accept(Listener), Reader end
               || _ <- lists:seq(1, 250)],
    lists:foreach(fun gen_tcp:close/1, Readers);
run(replaced_literals_beside_a_starved_process) ->
    spawn(fun() -> compare_for_ever(lists:seq(1, 500000), lists:seq(1, 500000)) end),
    normal = ending(fun() ->
        process_flag(priority, high),
        timer:sleep(100),
        Value = lists:seq(1, 1000),
        lists:foreach(fun(N) -> persistent_term:put(key, [N | Value]) end, lists:seq(1, 20000))
    end),
    ok;
run(supervisor_of_a_spawn_loop) ->
    {ok, Supervisor} = supervisor:start_link(?MODULE, []),
    Innocent = [element(2, supervisor:start_child(Supervisor, [10])) || _ <- lists:seq(1, 20)],
    times(4000, fun() -> supervisor:start_child(Supervisor, [5000]) end),
    true = lists:all(fun is_process_alive/1, [Supervisor | Innocent]),
    ok;
run(heir_of_a_culprit) ->
    Main = self(),
    spawn(fun() ->
        Table = ets:new(t, [{heir, Main, gift}]),
        Row = lists:seq(1, 100),
        times(infinity, fun() -> ets:insert(Table, {make_ref(), Row}) end)
    end),
    receive {'ETS-TRANSFER', Table, _, gift} -> true = ets:delete(Table), ok end;
run(after_persistent_terms) ->
    Value = lists:seq(1, 1000),
    system_limit = ending(fun() ->
        try times(infinity, fun() -> persistent_term:put(make_ref(), Value) end)
        catch error:Why -> exit(Why)
        end
    end),
    ok = io:format("~s", [""]),
    persistent_term:put(setting, 1);
run(dropped_streams) ->
    times(4000, fun() -> Z = zlib:open(), zlib:deflateInit(Z), zlib:deflate(Z, "x", finish) end);
run(given_back) ->
    Main = self(),
    normal = ending(fun() ->
        times(1000000, fun() -> self() ! {Main, Main} end),
        times(500000, fun() -> monitor(process, Main) end),
        times(500000, fun() -> erlang:send_after(1, nobody, hello) end),
        Idle = [spawn(fun() -> receive stop -> ok end end) || _ <- lists:seq(1, 300000)],
        true = resident_mib() > 200,
        [Pid ! stop || Pid <- Idle]
    end),
    until(fun() -> resident_mib() < 90 end).

init([]) ->
    Child = #{id => holder, restart => temporary, start => {?MODULE, start_holder, []}},
    {ok, {#{strategy => simple_one_for_one}, [Child]}}.

start_holder(Length) ->
    {ok, spawn_link(fun() -> List = lists:seq(1, Length), receive _ -> List end end)}.

beside_garbage(Make) ->
    Main = self(),
    {Server, Watch} = spawn_monitor(fun() ->
        keep_for_a_while([bytes(1) || _ <- lists:seq(1, 90)]),
        Main ! dropped,
        receive stop -> ok end
    end),
    receive dropped -> ok end,
    normal = ending(fun() -> keep_for_a_while(Make()) end),
    Server ! stop,
    receive {'DOWN', Watch, _, _, normal} -> ok end.

%% It is in the old generation afterwards, where no minor collection finds it dead.
keep_for_a_while(Term) -> put(kept, Term), garbage_collect(), erase(kept), ok.

compare_for_ever(One, Other) -> One =:= Other andalso compare_for_ever(Other, One).

bytes(Megabytes) -> binary:copy(<<1>>, Megabytes * ?MB).
count_down(0, List) -> List;
count_down(N, List) -> count_down(N - 1, [N | List]).
times(0, _) -> ok;
times(infinity, Do) -> Do(), times(infinity, Do);
times(N, Do) -> Do(), times(N - 1, Do).

ending(Fun) ->
    {_, Watch} = spawn_monitor(Fun),
    receive {'DOWN', Watch, _, _, Why} -> Why end.

until(Holds) ->
    case Holds() of
        true -> ok;
        false -> timer:sleep(500), until(Holds)
    end.

resident_mib() ->
    {ok, Text} = file:read_file("/proc/self/status"),
    {match, [Kibibytes]} = re:run(Text, "VmRSS:\\s*(\\d+)", [{capture, [1], binary}]),
    binary_to_integer(Kibibytes) div 1024.
