%% The worst gap of a 1 ms ticker on one scheduler, while another process does one huge thing and
%% then ends. The arguments are the names of cases, and by default all.
%% Each case makes its input first, and gives the operation.
-module(stalls).
-export([main/1]).
-compile(nowarn_deprecated_catch).

-define(CELLS, 25000000).  % 400 MB of list
-define(SOME, 2000000).

main([]) -> main([atom_to_list(Name) || {Name, _} <- cases()]);
main(Names) ->
    Gaps = [{measure(proplists:get_value(list_to_atom(Name), cases())), Name} || Name <- Names],
    [io:format(standard_error, "~8w us  ~s~n", [Gap, Name]) || {Gap, Name} <- lists:sort(Gaps)],
    erlang:display({result, 1}),
    erlang:display({micros, element(1, lists:max(Gaps))}).

measure(Prepare) ->
    Ticker = self(),
    {Worker, Watch} = spawn_monitor(fun() ->
        Operation = Prepare(),
        garbage_collect(),
        Ticker ! ready,
        receive go -> Operation() end
    end),
    receive ready -> Worker ! go end,
    tick(Watch, now_us(), 0).

%% It goes on for a while after the end, which leaves things to be cleared up.
tick(0, _, Worst) -> Worst;
tick(Until, Last, Worst) ->
    Next = receive
               {'DOWN', Until, process, _, normal} -> 200;
               {'DOWN', Until, process, _, Reason} -> error(Reason)
           after 1 -> if is_integer(Until) -> Until - 1; true -> Until end
           end,
    Now = now_us(),
    tick(Next, Now, max(Worst, Now - Last)).

now_us() -> erlang:monotonic_time(microsecond).

list() -> lists:seq(1, ?CELLS).
some() -> lists:seq(1, ?SOME).
bytes() -> binary:copy(<<"0123456789abcdef">>, ?CELLS).
%% Digits that repeat would make long division easy.
number(Bits) ->
    binary:decode_unsigned(<< <<(erlang:phash2({N, Bits}, 1 bsl 32)):32>> || N <- lists:seq(1, Bits div 32) >>).
map() -> maps:from_keys(some(), value).
table(Options, Rows) -> T = ets:new(table, Options), ets:insert(T, Rows), T.
rows() -> [{N} || N <- some()].
sink() -> spawn(fun() -> receive _ -> ok end end).
keep(Value) -> put(kept, Value).

on(Make, Use) -> fun() -> Input = Make(), fun() -> keep(Use(Input)) end end.
on_two(Make, Use) -> on(fun() -> {Make(), Make()} end, fun({A, B}) -> Use(A, B) end).
just(Operation) -> fun() -> Operation end.

cases() ->
    [{divide, on(fun() -> {number(4000000), number(2000000)} end,
                 fun({A, B}) -> [(A + N) div B || N <- [1, 2]] end)},
     {send, on(fun list/0, fun(L) -> sink() ! L end)},
     {insert, on(fun list/0, fun(L) -> table([], {key, L}) end)},
     {multiply, on(fun() -> number(2000000) end, fun(A) -> A * A end)},
     {print_integer, on(fun() -> number(4000000) end, fun integer_to_binary/1)},
     {length, on(fun list/0, fun(L) when length(L) > 0 -> ok end)},
     {same, on_two(fun list/0, fun(A, B) -> A =:= B end)},
     {less, on_two(fun list/0, fun(A, B) when A >= B -> ok end)},
     {same_bytes, on_two(fun bytes/0, fun(A, B) -> A == B end)},
     {order_maps, on(fun map/0, fun(M) -> M < M#{1 := other} end)},
     {member, on_two(fun list/0, fun(A, B) -> lists:member(A, [B]) end)},
     {large_key, on(fun list/0, fun(L) -> maps:get(L, (maps:from_keys(lists:seq(1, 99), 0))#{L => 1}) end)},
     {spawn, on(fun list/0, fun(L) -> spawn(fun() -> hd(L) end) end)},
     {send_by_alias, on(fun list/0, fun(L) -> alias() ! L, receive M -> hd(M) end end)},
     {send_after, on(fun list/0, fun(L) -> erlang:send_after(1, sink(), L) end)},
     {exit_reason, on(fun list/0, fun(L) ->
         {_, Watch} = spawn_monitor(fun() -> exit(L) end),
         receive {'DOWN', Watch, _, _, _} -> ok end end)},
     {ask_dictionary, on(fun() -> L = list(), Me = self(),
                                  P = spawn(fun() -> keep(L), Me ! kept, receive _ -> ok end end),
                                  receive kept -> P end end,
                         fun(P) -> process_info(P, dictionary), P ! stop end)},
     {own_messages, on(fun() -> self() ! list() end, fun(_) -> process_info(self(), messages) end)},
     {ask_mailbox, on(fun() -> P = spawn(fun() -> receive stop -> ok end end),
                               [P ! {N} || N <- some()], process_info(P, status), P end,
                      fun(P) -> process_info(P, [memory, messages]), exit(P, kill) end)},
     {ask_monitors, on(fun() -> P = sink(), [monitor(process, P) || _ <- lists:seq(1, 1000000)],
                                is_process_alive(P), P end,
                       fun(P) -> {process_info(P, monitored_by), process_info(self(), monitors)} end)},
     {list_processes, on(fun() -> [spawn_link(fun() -> receive _ -> ok end end) || _ <- lists:seq(1, 1000000)] end,
                         fun(All) -> keep(processes()), [P ! stop || P <- All] end)},
     {list_tables, on(fun() -> [ets:new(t, [private]) || _ <- lists:seq(1, 200000)] end, fun(_) -> ets:all() end)},
     {leave_tables, on(fun() -> Rows = [{N} || N <- lists:seq(1, 1000)], [table([], Rows) || _ <- lists:seq(1, 200)] end,
                       fun(_) -> ok end)},
     {select_delete, on(fun() -> table([], {key, list()}) end,
                        fun(T) -> ets:select_delete(T, [{'_', [], [true]}]) end)},
     {select_replace, on(fun() -> table([], {key, list()}) end,
                         fun(T) -> ets:select_replace(T, [{{'$1', '$2'}, [], [{{'$1', ['$2']}}]}]) end)},
     {lookup, on(fun() -> table([], {key, list()}) end, fun(T) -> ets:lookup(T, key) end)},
     {lookup_element, on(fun() -> table([], {key, list()}) end,
                         fun(T) -> ets:lookup_element(T, key, 2) end)},
     {tab2list, on(fun() -> table([], rows()) end, fun ets:tab2list/1)},
     {grow_table, on(fun rows/0, fun(Rows) ->
         T = table([private], []), lists:foreach(fun(Row) -> ets:insert(T, Row) end, Rows) end)},
     {shrink_table, on(fun() -> table([private], rows()) end,
                       fun(T) -> lists:foreach(fun(N) -> ets:delete(T, N) end, some()) end)},
     {leave_table, on(fun() -> table([ordered_set], rows()) end, fun(_) -> ok end)},
     {persistent_term, on(fun list/0, fun(L) ->
         persistent_term:put(key, L), persistent_term:erase(key) end)},
     {leave_mailbox, on(fun() -> [self() ! {N} || N <- some()] end, fun(_) -> ok end)},
     {leave_monitors, on(fun() -> Me = self(), spawn(fun() ->
                             [monitor(process, Me) || _ <- lists:seq(1, 1000000)], Me ! watched,
                             receive after 1000 -> ok end end),
                             receive watched -> ok end end, fun(_) -> ok end)},
     {recurse, on(fun list/0, fun(L) -> lists:foldr(fun erlang:max/2, 0, L) end)},
     {unwind, on(fun list/0, fun(L) -> catch lists:foldr(fun(_, _) -> throw(up) end, 0, L) end)},
     {dictionary, on(fun() -> [put(N, N) || N <- some()] end, fun(_) -> get() end)},
     {zeroes, on(fun() -> 8 * 16 * ?CELLS end, fun(Bits) -> <<0:Bits>> end)},
     {concatenate, on(fun bytes/0, fun(B) -> <<1, B/binary>> end)},
     {append_byte, on(fun bytes/0, fun(B) -> <<B/binary, 1>> end)},
     {unaligned, on(fun bytes/0, fun(<<_:4, B/bits>>) -> <<B/bits, 0:4>> end)},
     {make_tuple, just(fun() -> setelement(1, erlang:make_tuple(16000000, 0), 1) end)},
     {atomics, just(fun() -> atomics:new(2 * ?CELLS, []) end)},
     {bytes_to_list, on(fun bytes/0, fun(B) -> binary_to_list(B, 1, ?CELLS) end)},
     {iolist, on(fun bytes/0, fun(B) -> iolist_to_binary([B, 1]) end)},
     {search, on(fun bytes/0, fun(B) -> {binary:match(B, <<"0x">>), binary:split(B, [<<"x">>, <<"y">>])} end)},
     {line, on(fun bytes/0, fun(B) -> erlang:decode_packet(line, B, []) end)},
     {regex, on(fun bytes/0, fun(B) -> re:run(B, "f[xy]") end)},
     {checksums, on(fun bytes/0, fun(B) -> {erlang:crc32(B), erlang:phash2(B)} end)},
     {encode_bytes, on(fun bytes/0, fun(B) -> binary_to_term(term_to_binary(B)) end)},
     {encode_list, on(fun list/0, fun(L) -> binary_to_term(term_to_binary(L)) end)},
     {encode_map, on(fun map/0, fun(M) -> binary_to_term(term_to_binary(M)) end)},
     {list_operators, on(fun some/0, fun(L) -> lists:sort((L ++ L) -- L) end)},
     {map_operators, on(fun map/0, fun(M) -> maps:from_list(maps:to_list(maps:merge(M, map()))) end)},
     {float_text, on(fun bytes/0, fun(B) -> catch binary_to_float(B) end)},
     {atom_text, on(fun bytes/0, fun(B) -> catch binary_to_atom(B) end)},
     {list_text, on(fun() -> lists:duplicate(?CELLS, $1) end, fun(L) ->
         [catch erlang:F(L) || F <- [list_to_atom, list_to_float, list_to_pid, list_to_integer]] end)}].
