%% Purged code and replaced persistent terms are freed, and whatever pointed into them stays whole.
-module(replaced_literals).
-export([main/1]).

-define(SHOW(Value), io:format("~w: ~w~n", [?LINE, Value])).

main(_) ->
    {module, _} = code:ensure_loaded(replaceable),
    {_, Beam, File} = code:get_object_code(replaceable),
    Reload = fun() ->
        {module, _} = code:load_binary(replaceable, File, Beam),
        code:purge(replaceable)
    end,
    Expected = own_copy(replaceable:small()),
    %% Most of the module and of the persistent term is not kept, so what is kept has to move.
    persistent_term:put(setting, {Expected, lists:seq(1, 5000)}),
    Checks = hold(replaceable:small(), Expected) ++
             hold(element(1, persistent_term:get(setting)), Expected) ++
             hold(replaceable:closure(), replaceable:closure()),
    Reload(),
    persistent_term:erase(setting),
    ?SHOW(churn()),
    %% New literals take the place of those that were freed.
    [Reload() || _ <- lists:seq(1, 5)],
    ?SHOW(churn()),
    [?SHOW({Place, Check()}) || {Place, Check} <- Checks],
    ?SHOW(parts_do_not_keep_the_whole()),
    ?SHOW(later_values_do_not_keep_earlier()),
    ?SHOW(fun_outlives_its_code()).

own_copy(Term) -> binary_to_term(term_to_binary(Term)).

%% Leaves the term in each kind of place, and gives funs that say whether it is still there.
hold(Term, Original) ->
    Encoded = term_to_binary(Original),
    IsWhole = fun(Found) -> Found =:= binary_to_term(Encoded) end,
    InProcess = fun(Keep) ->
        Parent = self(),
        Pid = spawn_link(fun() ->
            Recall = Keep(receive {term, T} -> T end),
            Parent ! {self(), IsWhole(Recall())}
        end),
        Pid ! {term, Term},
        fun() -> Pid ! go, receive {Pid, Answer} -> Answer end end
    end,
    InTable = fun(Type) ->
        Table = ets:new(table, [Type]),
        ets:insert(Table, [{1, [Term]}, {Term, a}, {Term, b}, {{Term}, c}]),
        fun() ->
            Key = binary_to_term(Encoded),
            [{1, [Found]}] = ets:lookup(Table, 1),
            IsWhole(Found) andalso lists:member({Key, b}, ets:lookup(Table, Key))
                andalso ets:member(Table, {Key})
        end
    end,
    Key = make_ref(),
    persistent_term:put({Key, Term}, [Term]),
    [{stack, InProcess(fun(T) -> wait(), fun() -> T end end)},
     {old_heap, InProcess(fun(T) -> Kept = fun() -> T end, garbage_collect(), wait(), Kept end)},
     {dictionary, InProcess(fun(T) -> put(key, T), wait(), fun() -> get(key) end end)},
     {mailbox, InProcess(fun(T) ->
          self() ! {kept, T}, wait(), fun() -> receive {kept, U} -> U end end end)},
     {monitor_tag, InProcess(fun(T) ->
          Other = spawn(fun wait/0),
          monitor(process, Other, [{tag, T}]),
          wait(),
          fun() -> Other ! go, receive {U, _, process, _, _} -> U end end end)},
     {timer, InProcess(fun(T) ->
          erlang:send_after(400, self(), {kept, T}),
          wait(),
          fun() -> receive {kept, U} -> U end end end)},
     {set, InTable(set)}, {ordered_set, InTable(ordered_set)}, {bag, InTable(bag)},
     {persistent_term, fun() -> IsWhole(hd(persistent_term:get({Key, binary_to_term(Encoded)}))) end}].

wait() -> receive go -> ok end.

%% Replaces 20 MB of terms, and says whether they are then freed.
churn() ->
    Before = erlang:memory(binary),
    [persistent_term:put(churn, binary:copy(<<N>>, 1000000)) || N <- lists:seq(1, 20)],
    persistent_term:erase(churn),
    comes_down_to(Before + 8000000, 500).

comes_down_to(_, 0) -> false;
comes_down_to(Bytes, Tries) ->
    garbage_collect(),
    erlang:memory(binary) < Bytes orelse begin timer:sleep(10), comes_down_to(Bytes, Tries - 1) end.

parts_do_not_keep_the_whole() ->
    Before = erlang:memory(binary),
    Parts = [begin
                 persistent_term:put(whole, {[N], binary:copy(<<N>>, 1000000)}),
                 element(1, persistent_term:get(whole))
             end || N <- lists:seq(1, 30)],
    {comes_down_to(Before + 8000000, 500), lists:append(Parts)}.

later_values_do_not_keep_earlier() ->
    Before = erlang:memory(binary),
    [persistent_term:put(chain, {[N | element(1, persistent_term:get(chain, {[]}))],
                                 binary:copy(<<N>>, 1000000)}) || N <- lists:seq(1, 30)],
    {comes_down_to(Before + 8000000, 500), element(1, persistent_term:get(chain))}.

fun_outlives_its_code() ->
    Fun = replaceable:closure(),
    Encoded = term_to_binary(Fun),
    true = code:delete(replaceable),
    code:purge(replaceable),
    {churn(), churn(), term_to_binary(Fun) =:= Encoded, Fun(1)}.
