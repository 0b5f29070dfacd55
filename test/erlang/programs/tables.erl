%% ETS, persistent terms, atomics and counters.
-module(tables).
-include("show.hrl").
-include_lib("stdlib/include/ms_transform.hrl").

main(_) ->
    [against_seed([Type, Option]) || Type <- [set, ordered_set, bag, duplicate_bag],
                                     Option <- [private, public, {write_concurrency, true}]],
    rights(), updates(), ordered(), continuations(), specifications(), at_once(), while_deleted(), persistent(), arrays().

sorted(Table, List) ->
    case ets:info(Table, type) of ordered_set -> List; _ -> lists:sort(List) end.

pick(List) -> lists:nth(rand:uniform(length(List)), List).

chunks('$end_of_table') -> [];
chunks({Some, Rest}) when length(Some) =< 3 -> Some ++ chunks(ets:select(Rest)).

keys(_, '$end_of_table') -> [];
keys(Table, Key) -> [Key | keys(Table, ets:next(Table, Key))].

step(T) ->
    Key = pick([rand:uniform(40), {k, rand:uniform(5)}, <<(rand:uniform(3)):800>>, a]),
    Object = {pick([x, "y"]), Key, rand:uniform(4)},
    Small = [{{'_', '$1', '$2'}, [{'<', '$2', 3}], [{{'$2', '$1'}}]}],
    case rand:uniform(16) of
        1 -> ets:insert_new(T, [Object, {z, rand:uniform(40), 0}]);
        2 -> ets:delete(T, Key);
        3 -> ets:delete_object(T, Object);
        4 -> ets:take(T, Key);
        5 -> {ets:lookup(T, Key), ets:member(T, Key)};
        6 -> catch_reason(fun() -> ets:lookup_element(T, Key, 3) end);
        7 -> catch_reason(fun() -> ets:update_counter(T, Key, {3, 2, 5, 0}) end);
        8 -> sorted(T, chunks(ets:select(T, Small, 3)));
        9 -> {sorted(T, ets:match(T, {'$2', Key, '$1'})), ets:select_count(T, [{{x, '_', '_'}, [], [true]}])};
        10 -> ets:select_delete(T, [{{'_', '$1', 4}, [{is_tuple, '$1'}], [true]}]);
        11 -> {ets:info(T, size), sorted(T, keys(T, ets:first(T)))};
        _ -> ets:insert(T, Object)
    end.

catch_reason(Fun) -> try Fun() catch error:Reason -> Reason end.

against_seed(Options) ->
    rand:seed(exsss, 7),
    T = ets:new(t, [{keypos, 2} | Options]),
    [?SHOW(erlang:phash2([step(T) || _ <- lists:seq(1, 100)])) || _ <- lists:seq(1, 10)],
    ?SHOW({sorted(T, ets:tab2list(T)), ets:delete_all_objects(T), ets:first(T), ets:delete(T), ets:info(T)}).

rights() ->
    Self = self(),
    [begin
         T = ets:new(t, [Access]),
         ?SHOW(ending(fun() -> exit([catch_reason(fun() -> ets:F(T, {1}) end) || F <- [lookup, insert]]) end))
     end || Access <- [private, protected, public]],
    ?SHOW({ets:new(named, [named_table]), ets:rename(named, renamed), ets:whereis(named), ets:whereis(renamed)}),
    ?TRACE(id(ets:new(renamed, [named_table]))),
    ?SHOW([Fact || {Key, _} = Fact <- ets:info(renamed), Key =/= memory]),
    ?SHOW({lists:member(renamed, ets:all()), ets:setopts(renamed, {protection, public}), ets:info(renamed, protection)}),
    ?SHOW({ending(fun() -> ets:new(left, [named_table, {heir, Self, {gift}}]) end), next(), ets:info(left, owner)}),
    ?SHOW({ending(fun() -> ets:new(lost, [named_table]) end), ets:info(lost, size)}),
    {Taker, _} = spawn_monitor(fun() -> exit(next()) end),
    ?SHOW({ets:give_away(left, Taker, data), next(), next()}),
    ?SHOW(ets:give_away(left, Taker, data)),
    ?SHOW(ets:new(t, [wrong])),
    ?SHOW(ets:insert(renamed, [{1}, not_a_tuple])),
    ?SHOW(ets:next(renamed, missing)),
    ets:insert(renamed, {key}),
    ?SHOW({ets:safe_fixtable(renamed, true), ets:delete(renamed, key), ets:next(renamed, key), element(2, ets:info(renamed, safe_fixed))}).

updates() ->
    T = ets:new(t, []),
    ets:insert(T, {k, 1, 1 bsl 70, text}),
    ?SHOW({ets:update_counter(T, k, 1 bsl 64), ets:update_counter(T, k, [{3, -1}, {2, -5, 1 bsl 65, 0}])}),
    ?SHOW({ets:update_counter(T, new, 2, {ignored, 10}), ets:update_element(T, k, [{4, "new"}, {2, b}])}),
    [?SHOW(ets:update_counter(T, k, Wrong)) || Wrong <- [{1, 1}, {4, 1}, {9, 1}, a, [{3, 1}, {9, 1}]]],
    ?SHOW({ets:update_element(T, missing, {2, a}), lists:sort(ets:tab2list(T))}),
    ?SHOW(ets:update_element(T, k, {1, other})).

ordered() ->
    T = ets:new(t, [ordered_set]),
    ets:insert(T, [{{A, B}, A * B} || A <- [1, 2, 3], B <- [1, 2, 3]] ++ [{1, int}, {1.0, float}, {[], nil}]),
    ?SHOW({ets:lookup(T, 1), ets:first(T), ets:last(T), ets:next(T, 5), ets:prev(T, {2, 0}), ets:slot(T, 1)}),
    Row = [{{{2, '$1'}, '$2'}, [], ['$$']}],
    ?SHOW({ets:select(T, Row), ets:select_reverse(T, Row), chunks(ets:select_reverse(T, Row, 2))}),
    ?SHOW(ets:select(T, [{{{3, '_'}, '$1'}, [], ['$1']}, {{{1, '_'}, '$1'}, [], ['$1']}, {{[], '$1'}, [], ['$1']}])),
    ?SHOW({ets:match_object(T, {{9, '_'}, '_'}), ets:match_object(T, {{'_', 3}, '_'})}),
    ?SHOW({ets:select_replace(T, [{{{1, '$1'}, '$2'}, [], [{{{{1, '$1'}}, {'-', '$2'}}}]}]), ets:match_delete(T, {{3, '_'}, '_'})}),
    ?SHOW(ets:select_replace(T, [{{'$1', '$2'}, [], [{{'$2', '$1'}}]}])),
    ?SHOW(ets:foldr(fun(Object, List) -> [Object | List] end, [], T)),
    Large = ets:new(t, [ordered_set]),
    ets:insert(Large, [{N, N rem 7} || N <- lists:seq(1, 50000)]),
    ?SHOW({lists:sum(ets:select(Large, ets:fun2ms(fun({N, 0}) when N > 9 -> N end))),
           ets:select_delete(Large, [{{'_', 1}, [], [true]}]), ets:info(Large, size)}).

continuations() ->
    ets:insert(ets:new(going, [ordered_set, named_table]), [{N} || N <- lists:seq(1, 6)]),
    {_, ByKeys} = ets:select(going, [{{N}, [], ['$_']} || N <- [1, 2, 3, 4]], 2),
    ?SHOW({ets:delete(going, 3), chunks(ets:select(ByKeys))}),
    {_, Scan} = ets:match(going, '$1', 2),
    ?SHOW({ets:delete(going), ets:match(Scan)}).

specifications() ->
    Subject = {1, [a, b], #{k => 2.5, l => <<"x">>}, 1},
    [?SHOW(element(2, ets:test_ms(Subject, [Clause]))) || Clause <- [
        {{'$1', '_', '_', '$1'}, [], ['$_']},
        {{'$1', '$1', '_', '_'}, [], [wrong]},
        {{'_', ['$3' | '$1'], #{k => '$2'}, '_'}, [], ['$$']},
        {'$1', [{'andalso', {is_tuple, '$1'}, {'==', {size, '$1'}, 4}}], [{const, {'$1'}}]},
        {'$1', [{'>', {hd, '$1'}, 1}], [wrong]},
        {'$1', [{'orelse', true, {hd, '$1'}}], [{{{hd, '$1'}, [{element, 1, '$1'} | 2]}}]},
        {{'$1', '_', '$2', '_'}, [{'or', false, {is_map_key, k, '$2'}}], [#{'$1' => {map_get, l, '$2'}}]}]],
    [?SHOW(ets:match_spec_compile(Wrong)) || Wrong <- [a, [{'_', [], []}], [{'_', [], ['$1']}], [{'_', [{nothing}], [a]}],
                                                       [{'_', [], [{1, 2}]}], [{#{'$1' => a}, [], [a]}]]],
    ?SHOW(ets:match_spec_run([{1}, {2}, a], ets:match_spec_compile([{{'$1'}, [], [{'*', '$1', 2}]}]))).

at_once() ->
    T = ets:new(t, [public, {write_concurrency, true}]),
    Array = atomics:new(1, []),
    Work = fun(Worker) ->
               [{ets:update_counter(T, N rem 10, 1, {0, 0}), ets:insert(T, {{Worker, N}, N}),
                 ets:delete(T, {Worker, N - 5}), atomics:add(Array, 1, 1)} || N <- lists:seq(1, 3000)]
           end,
    Monitors = [element(2, spawn_monitor(fun() -> Work(W) end)) || W <- lists:seq(1, 8)],
    [receive {'DOWN', M, _, _, normal} -> ok end || M <- Monitors],
    ?SHOW({ets:lookup(T, 3), ets:info(T, size), atomics:get(Array, 1)}).

%% A reader sees the table whole, or not at all.
while_deleted() ->
    Read = fun Again(T) -> case catch ets:lookup(T, key) of [_] -> Again(T); [] -> exit(emptied); _ -> ok end end,
    ?SHOW(lists:usort([begin
                           T = ets:new(short_lived, [public]),
                           ets:insert(T, {key}),
                           Monitors = [element(2, spawn_monitor(fun() -> Read(T) end)) || _ <- [1, 2, 3]],
                           erlang:yield(),
                           ets:delete(T),
                           [receive {'DOWN', M, _, _, Why} -> Why end || M <- Monitors]
                       end || _ <- lists:seq(1, 300)])).

persistent() ->
    Value = {id("text"), <<0:8000>>, 1 bsl 80},
    ?SHOW({persistent_term:put({key}, Value), persistent_term:get({key}) =:= Value}),
    Held = persistent_term:get({key}),
    ?SHOW({persistent_term:put({key}, 2), persistent_term:erase({key}), persistent_term:erase({key})}),
    ?SHOW({garbage_collect(), Held =:= Value, persistent_term:get({key}, gone)}),
    ?SHOW(persistent_term:get({key})).

arrays() ->
    A = atomics:new(2, [{signed, false}]),
    ?SHOW({atomics:sub_get(A, 1, 1), atomics:add_get(A, 1, 2), atomics:exchange(A, 2, 1 bsl 63), is_reference(A)}),
    ?SHOW({atomics:compare_exchange(A, 1, 0, 5), atomics:compare_exchange(A, 1, 1, 5), maps:remove(memory, atomics:info(A))}),
    [?SHOW(apply(atomics, F, Args)) || {F, Args} <- [{get, [A, 3]}, {put, [A, 1, -1]}, {add, [A, 1, 1 bsl 64]},
                                                     {new, [0, []]}, {get, [make_ref(), 1]}]],
    [begin
         C = counters:new(Size, Options),
         ?SHOW({counters:add(C, 1, 5), counters:sub(C, 1, 7), counters:put(C, 2, 1), counters:get(C, 1),
                maps:get(size, counters:info(C))})
     end || Size <- [2, 200000], Options <- [[], [write_concurrency]]].
