%% Ways of taking memory without end, for memory_test.py.
%%
%%     joist run --max-memory 128MiB runaways.beam -- KIND MEBIBYTES
%%
%% runs one of them beside a bystander that holds that much, and prints how each of the two fared.
-module(runaways).
-export([main/1, idle/0]).

main([]) ->
    [io:format("~s ~s~n", [Name, Ending]) || {Name, Ending, _} <- kinds()];
main([Name, Mebibytes]) ->
    {_, _, Run} = lists:keyfind(list_to_atom(Name), 1, kinds()),
    Main = self(),
    Bystander = proc_lib:spawn(fun() -> stand_by(Main, list_to_integer(Mebibytes)) end),
    Watch = monitor(process, Bystander),
    receive ready -> ok end,
    erlang:send_after(3600000, Main, no_deadlock),
    {_, Culprit} = spawn_monitor(fun() ->
        try Run(Bystander) catch error:system_limit -> exit(system_limit) end
    end),
    receive {'DOWN', Culprit, _, _, Why} -> erlang:display(Why) end,
    Bystander ! ping,
    erlang:display(receive pong -> lived; {'DOWN', Watch, _, _, _} -> died end).

stand_by(Main, Mebibytes) ->
    Held = {lists:seq(1, Mebibytes * 32768), binary:copy(<<1>>, Mebibytes * 524288)},
    garbage_collect(),
    Main ! ready,
    receive ping -> Main ! pong end,
    Held.

kinds() ->
    [{Name, killed, Run} || {Name, Run} <- killed()] ++
        [{Name, system_limit, Run} || {Name, Run} <- refused()].

killed() -> [
    {stack, fun Deeper(never) -> []; Deeper(Any) -> [Any | Deeper(Any)] end},
    {list, fun(_) -> hoard(fun(N) -> N end) end},
    {nested_tuples, fun(_) -> fold(fun(N, Inner) -> {Inner, [N]} end, {}) end},
    {map, fun(_) -> fold(fun(N, Map) -> Map#{N => N} end, #{}) end},
    {dictionary, fun(_) -> forever(fun(N) -> put(N, {N}) end) end},
    {closures, fun(_) -> fold(fun(N, Inner) -> fun() -> {N, Inner} end end, none) end},
    {own_mailbox, fun(_) -> forever(fun(N) -> self() ! N end) end},
    {large_messages, fun(_) -> List = lists:seq(1, 500000), forever(fun(_) -> self() ! List end) end},
    {passed_messages, fun(_) ->
        List = lists:seq(1, 2000),
        [self() ! List || _ <- lists:seq(1, 3000)],
        receive never -> ok after 0 -> garbage_collect() end,
        forever(fun(_) -> self() ! List end) end},
    {small_binaries, fun(_) -> hoard(fun(N) -> <<N:520>> end) end},
    {medium_binaries, fun(_) -> hoard(fun(_) -> binary:copy(<<0>>, 900000) end) end},
    {doubling_binary, fun(_) -> fold(fun(_, Bytes) -> <<Bytes/binary, Bytes/binary>> end, <<0>>) end},
    {doubling_list, fun(_) -> fold(fun(_, List) -> List ++ List end, [0]) end},
    {integers, fun(_) -> Big = 1 bsl 4000000, hoard(fun(N) -> Big * (Big + N) end) end},
    {atomics, fun(_) -> hoard(fun(_) -> atomics:new(10000, []) end) end},
    {zlib_streams, fun(_) -> hoard(fun(_) -> Z = zlib:open(), zlib:deflateInit(Z), Z end) end},
    {hash_states, fun(_) -> hoard(fun(_) -> crypto:hash_init(sha256) end) end},

    {table_rows, fun(_) -> fill(ets:new(t, []), fun(N) -> {N} end) end},
    {ordered_rows, fun(_) -> fill(ets:new(t, [ordered_set]), fun(N) -> {N} end) end},
    {bag_rows, fun(_) -> fill(ets:new(t, [duplicate_bag]), fun(_) -> {key} end) end},
    {empty_tables, fun(_) -> forever(fun(_) -> ets:new(t, [public, {write_concurrency, true}]) end) end},
    {one_insert, fun(_) ->
        Row = lists:seq(1, 1000),
        ets:insert(ets:new(t, []), [{N, Row} || N <- lists:seq(1, 100000)]) end},
    {one_select, fun(_) ->
        Table = ets:new(t, []),
        ets:insert(Table, [{N} || N <- lists:seq(1, 100000)]),
        ets:select(Table, [{'_', [], [{list_to_tuple(lists:duplicate(1000, '$_'))}]}]) end},
    {one_replace, fun(_) ->
        Table = ets:new(t, []),
        ets:insert(Table, [{N, 0} || N <- lists:seq(1, 100)]),
        ets:select_replace(Table, [{{'$1', '_'}, [], [{{'$1', {const, large()}}}]}]) end},

    {heirs_data, fun(_) -> with_large(fun(Data) -> ets:new(t, [{heir, self(), Data}]) end) end},
    {gifts_data, fun(_) ->
        Taker = spawn_link(fun idle/0),
        with_large(fun(Data) -> ets:give_away(ets:new(t, []), Taker, Data) end) end},
    {large_monitor_tags, fun(Other) ->
        with_large(fun(Tag) -> monitor(process, Other, [{tag, Tag}]) end) end},
    {large_spawn_tags, fun(_) ->
        with_large(fun(Tag) -> spawn_opt(fun idle/0, [link, {monitor, [{tag, Tag}]}]) end) end},
    {large_reply_tags, fun(_) ->
        with_large(fun(Tag) -> spawn_request(fun() -> ok end, [{reply_tag, Tag}]) end) end},

    {monitors, fun(Other) -> forever(fun(_) -> monitor(process, Other) end) end},
    {tagged_monitors, fun(Other) ->
        Tag = lists:seq(1, 1000),
        forever(fun(_) -> monitor(process, Other, [{tag, Tag}]) end) end},
    {aliases, fun(_) -> forever(fun(_) -> alias() end) end},
    {timers, fun(_) -> forever(fun(N) -> erlang:send_after(3600000, self(), N) end) end},
    {timers_to_another, fun(Other) -> forever(fun(N) -> erlang:start_timer(3600000, Other, N) end) end},
    {linked_spawn_loop, fun(_) -> forever(fun(_) -> proc_lib:spawn_link(?MODULE, idle, []) end) end},
    {spawn_chain, fun(_) -> spawn_link(fun chain/0), idle() end},
    {fork_bomb, fun(_) -> spawn_link(fun bomb/0), idle() end},

    {flattening, fun(_) -> iolist_to_binary(shared(<<0:8000>>, 20)) end},
    {encoding, fun(_) -> term_to_binary(shared(<<0:8000>>, 20)) end},
    {converting, fun(_) -> unicode:characters_to_binary(shared(binary:copy(<<"a">>, 1000), 20)) end},
    {decoding, fun(_) -> binary_to_term(<<131, 108, 30000000:32, (binary:copy(<<106>>, 30000001))/binary>>) end},
    {inflating, fun(_) -> zlib:gunzip(binary:copy(zlib:gzip(<<0:80000000>>), 100)) end},
    {splitting, fun(_) -> binary:split(binary:copy(<<",">>, 30000000), <<",">>, [global]) end},
    {finding, fun(_) -> binary:matches(binary:copy(<<"a">>, 30000000), <<"a">>) end},
    {replacing, fun(_) -> binary:replace(binary:copy(<<"a">>, 100000), <<"a">>, <<0:80000>>, [global]) end},
    {matching, fun(_) -> re:run(binary:copy(<<"a">>, 10000000), "a", [global]) end},
    {backtracking, fun(_) -> re:run(binary:copy(<<"a">>, 3000000), "^(?:(a)|b)*c?$") end},
    {random_bytes, fun(_) -> crypto:strong_rand_bytes(1000000000) end},

    {endless_file, fun(_) -> file:read_file("/dev/zero") end},
    {endless_command, fun(_) -> os:cmd("cat /dev/zero 2>/dev/null") end},
    {unread_program, fun(_) -> open_port({spawn, "cat /dev/zero 2>/dev/null"}, [binary]), idle() end},
    {unread_socket, fun(_) ->
        {Client, _} = connection([{active, true}]),
        spawn(fun Send() -> gen_tcp:send(Client, <<0:800000>>) =:= ok andalso Send() end),
        idle() end},
    {unwritten_socket, fun(_) ->
        {Client, _} = connection([{active, false}]),
        inet:setopts(Client, [{high_watermark, 2000000000}]),
        forever(fun(_) -> gen_tcp:send(Client, <<0:800000>>) end) end},
    {unfinished_packets, fun(_) -> forever(fun(_) ->
        {Client, _} = connection([{active, true}, {packet, 4}]),
        gen_tcp:send(Client, [<<60000000:32>>, <<0:40000000>>]) end) end}
].

refused() -> [
    {spawn_loop, fun(_) -> forever(fun(_) -> spawn(fun idle/0) end) end},
    {heavy_spawn_loop, fun(_) ->
        List = lists:seq(1, 20000),
        forever(fun(_) -> spawn(fun() -> idle(), List end) end) end},
    {atoms, fun(_) -> forever(fun(N) -> list_to_atom(integer_to_list(N)) end) end},
    {persistent_terms, fun(_) -> forever(fun(N) -> persistent_term:put(N, N) end) end},
    {persistent_binaries, fun(_) -> forever(fun(N) -> persistent_term:put(N, <<N:800000>>) end) end},
    {environment, fun(_) ->
        Value = lists:duplicate(10000, $a),
        forever(fun(N) -> os:putenv([$V | integer_to_list(N)], Value) end) end},
    {modules, fun(_) ->
        {ok, Code} = file:read_file(code:which(?MODULE)),
        forever(fun(N) ->
            Name = iolist_to_binary(io_lib:format("m~7..0B", [N])),
            Renamed = binary:replace(Code, <<8, (atom_to_binary(?MODULE))/binary>>, <<8, Name/binary>>),
            case code:load_binary(binary_to_atom(Name), "", Renamed) of
                {module, _} -> ok;
                {error, Why} -> exit(Why)
            end
        end) end}
].

idle() -> receive never -> ok end.
chain() -> spawn(fun chain/0), idle().
bomb() -> forever(fun(_) -> spawn(fun bomb/0) end).

fold(Step, State) -> fold(Step, State, 1).
fold(Step, State, N) -> fold(Step, Step(N, State), N + 1).
forever(Step) -> fold(fun(N, none) -> Step(N), none end, none).
hoard(Make) -> fold(fun(N, Rest) -> [Make(N) | Rest] end, []).
large() -> lists:seq(1, 500000).
with_large(Use) -> Large = large(), forever(fun(_) -> Use(Large) end).

fill(Table, Make) -> forever(fun(N) -> ets:insert(Table, Make(N)) end).

%% A small term that holds the part 2^Levels times.
shared(Part, 0) -> Part;
shared(Part, Levels) -> shared([Part, Part], Levels - 1).

connection(ServerOptions) ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, loopback} | ServerOptions]),
    {ok, Port} = inet:port(Listener),
    {ok, Client} = gen_tcp:connect({127, 0, 0, 1}, Port, [binary, {active, false}]),
    {ok, Server} = gen_tcp:accept(Listener),
    gen_tcp:close(Listener),
    {Client, Server}.
