%% Searches by a prefix of the key, deep match specifications, and what a reader sees of a change.
-module(table_searches).
-include("show.hrl").

main(_) ->
    [?SHOW({Name, costs_little(Key)}) || {Name, Key} <- [
        {tuple, fun(I, X) -> {I, X} end}, {nested, fun(I, X) -> {user, {{I}, X}, X} end},
        {list, fun(I, X) -> [I, X] end}, {text, fun(I, X) -> integer_to_list(I) ++ [$/ | X] end},
        {mixed, fun(I, X) -> [{a, [b, {I, X}]}] end}]],
    prefixes(),
    depth(),
    replacing(),
    [?SHOW({Type, partial_views(Type)}) || Type <- [set, ordered_set, duplicate_bag]].

drain('$end_of_table') -> [];
drain({Some, More}) -> Some ++ drain(ets:select(More)).

%% Reading the whole table would take more than a thousand reductions.
costs_little(Key) ->
    T = ets:new(t, [ordered_set, {keypos, 2}]),
    ets:insert(T, [{[row], Key(I, X)} || I <- lists:seq(1, 1500), X <- [x, y]]),
    Head = fun(I) -> {['_'], Key(I, '_')} end,
    Spec = fun(I) -> [{Head(I), [], [true]}] end,
    Searches = [fun() -> ets:select(T, Spec(700)) end, fun() -> ets:select_reverse(T, Spec(700)) end,
                fun() -> drain(ets:select(T, Spec(700), 1)) end,
                fun() -> drain(ets:select_reverse(T, Spec(700), 1)) end,
                fun() -> ets:match(T, Head(700)) end, fun() -> ets:select_count(T, Spec(700)) end,
                fun() -> ets:select_replace(T, [{Head(700), [], ['$_']}]) end,
                fun() -> ets:select_delete(T, Spec(700)) end, fun() -> ets:match_delete(T, Head(800)) end],
    [cheaply(Search) || Search <- [fun() -> ets:select(T, Spec(1) ++ Spec(999)) end | Searches]].

%% BEAM's reductions do not follow its visits, so only its results are compared.
cheaply(Search) ->
    erlang:garbage_collect(),
    {reductions, Before} = process_info(self(), reductions),
    Result = Search(),
    {reductions, After} = process_info(self(), reductions),
    {Result, After - Before < 400 orelse erlang:system_info(machine) =:= "BEAM"}.

%% Each search must give what the specification makes of the whole table.
prefixes() ->
    Leaves = [1, 2.0, a, [], <<>>, #{}, {}],
    Pairs = fun(Heads, Tails) -> [K || H <- Heads, T <- Tails, K <- [{H, T}, [H | T]]] end,
    T = ets:new(t, [ordered_set]),
    ets:insert(T, [{K} || K <- Leaves ++ Pairs(Leaves ++ Pairs([1, a], [1, a]), Leaves ++ [[a], {a, 1}])]),
    Rows = ets:tab2list(T),
    Parts = ['_', '$1', 1, 2, a, [], #{}, {a, '_'}, [1 | '_']],
    Clauses = [{{Key}, [], ['$_']} || Key <- Pairs(Parts, Parts)],
    Specs = [[C] || C <- Clauses] ++ [[C, D] || {C, D} <- lists:zip(Clauses, lists:reverse(Clauses))],
    ?SHOW([Spec || Spec <- Specs, Found <- [ets:match_spec_run(Rows, ets:match_spec_compile(Spec))],
                   {ets:select(T, Spec), drain(ets:select(T, Spec, 3)),
                    lists:reverse(ets:select_reverse(T, Spec))} =/= {Found, Found, Found}]),
    ?SHOW(erlang:phash2([ets:select(T, Spec) || Spec <- Specs])).

depth() ->
    T = ets:new(t, []),
    ets:insert(T, [{I} || I <- lists:seq(1, 20)]),
    Nest = fun(Wrap, Inner) -> lists:foldl(Wrap, Inner, lists:seq(11, 1010)) end,
    [?SHOW(ets:select_count(T, [{{'$1'}, [Guard], [true]}])) || Guard <- [
        Nest(fun(I, Rest) -> {'orelse', {'=:=', '$1', I}, Rest} end, false),
        Nest(fun(I, Rest) -> {'orelse', Rest, {'=:=', '$1', I}} end, false),
        Nest(fun(I, Rest) -> {'and', {'=/=', '$1', I}, Rest} end, true),
        Nest(fun(I, Rest) -> {'andalso', {'<', '$1', I}, {'orelse', false, Rest}} end, true),
        {'>', Nest(fun(_, Rest) -> {'+', Rest, '$1'} end, 0), 15000}]],
    Deep = fun(Inner) -> Nest(fun(_, Rest) -> {[Rest]} end, Inner) end,
    ets:insert(T, {deep, Deep(found)}),
    ?SHOW(ets:match(T, {'_', Deep('$1')})),
    [?SHOW(ets:match_spec_run([{1, #{k => [2], {j} => 3}}], ets:match_spec_compile([Clause]))) || Clause <- [
        {{'$2', #{k => ['$1'], {j} => '_'}}, [], [ignored, {{'$$', ['$1' | '$2'], #{'$1' => {const, '$2'}}}}]},
        {{'$1', '_'}, [], [[{'orelse', '$1', true}, {'andalso', true, false, x}, {'or', false, true}]]},
        {{'$1', '_'}, [{'orelse', {hd, '$1'}, true}], [true]},
        {{'_', #{missing => '_'}}, [], [true]}, {{'_', #{{'$1'} => '_'}}, [], [true]},
        {'_', [], ['$1', true]}]].

replacing() ->
    T = ets:new(t, []),
    ets:insert(T, {{a, [1]}, 0}),
    [?SHOW(ets:select_replace(T, [{{Pattern, '_'}, [], [{{Key, 1}}]}])) || {Pattern, Key} <- [
        {'$1', '$1'}, {{a, ['$1']}, {{a, ['$1']}}}, {{a, [1]}, {const, {a, [1]}}},
        {'_', {element, 1, '$_'}}, {'$1', {const, '$1'}}, {{'$1', '$2'}, {{'$2', '$1'}}},
        {{a, '_'}, {{a, '_'}}}, {{a, [1]}, {{a, [2]}}}]].

%% Inserting a list and delete_all_objects are each atomic and isolated.
partial_views(Type) ->
    T = ets:new(t, [public, Type]),
    Rows = [{I} || I <- lists:seq(1, 100)],
    {_, Monitor} = spawn_monitor(fun() ->
        [begin ets:insert(T, Rows), ets:delete_all_objects(T) end || _ <- lists:seq(1, 200)]
    end),
    watch(T, Monitor, []).

watch(T, Monitor, Seen) ->
    Views = [{size, ets:info(T, size)}, lists:keyfind(size, 1, ets:info(T)),
             {rows, length(ets:tab2list(T))},
             {keys, 50 * ets:select_count(T, [{{K}, [], [true]} || K <- [1, 100]])}],
    Partial = lists:usort([Name || {Name, Count} <- Views, Count rem 100 =/= 0] ++ Seen),
    receive {'DOWN', Monitor, _, _, _} -> Partial after 0 -> watch(T, Monitor, Partial) end.
