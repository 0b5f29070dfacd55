%% Funs across the versions of a module, funs of another VM, and versions with an on_load function.
%% error: on_load function gave
-module(versions_of_code).
-export([main/1, same/1]).

-define(SHOW(Value), io:format("~w: ~w~n", [?LINE, try Value catch error:_ -> raised end])).

same(X) -> X.

main(_) ->
    logger:set_primary_config(level, none),
    own_funs(),
    versions(),
    foreign_funs(),
    safely(),
    on_load().

%% Both VMs run the same file, so all that they say of its funs must agree.
own_funs() ->
    Captured = ?MODULE:same(7),
    Funs = [fun() -> first end, fun() -> second end, fun(X) -> X + Captured end],
    ?SHOW(Funs),
    ?SHOW(lists:sort(lists:reverse(Funs))),
    ?SHOW([{erlang:phash2(Fun), erlang:phash(Fun, 1 bsl 32)} || Fun <- Funs]),
    ?SHOW([lists:keydelete(pid, 1, erlang:fun_info(Fun)) || Fun <- Funs]),
    ?SHOW([binary:part(term_to_binary(Fun), 6, 25) || Fun <- Funs]),
    ?SHOW(binary_to_term(term_to_binary(Funs)) =:= Funs).

versions() ->
    [One, Two] = [beam(changing, ["make() -> fun() -> " ++ N ++ " end."]) || N <- ["1", "2"]],
    Old = load_and_make(One),
    Saved = term_to_binary(Old),
    ?SHOW(load_and_make(One) =:= Old),
    ?SHOW({code:purge(changing), outcome(Old)}),
    New = load_and_make(Two),
    ?SHOW({Old =:= New, Old == New, map_size(#{Old => a, New => b})}),
    ?SHOW([outcome(Fun) || Fun <- [Old, binary_to_term(Saved), New]]),
    code:purge(changing),
    ?SHOW([outcome(Fun) || Fun <- [Old, binary_to_term(Saved), New]]),
    ?SHOW({erlang:fun_info(Old, name), is_function(Old, 0), term_to_binary(Old) =:= Saved}),
    {_, Monitor} = spawn_monitor(fun() -> exit(outcome(Old)) end),
    ?SHOW(receive {'DOWN', Monitor, _, _, Why} -> Why end),
    ?SHOW({code:delete(changing), outcome(New), code:purge(changing), outcome(New)}),
    ?SHOW({load_and_make(One) =:= Old, outcome(Old)}).

load_and_make(Beam) ->
    {module, Name} = code:load_binary(changing, "changing.beam", Beam),
    Name:make().

outcome(Fun) ->
    try Fun() catch error:{badfun, Fun} -> badfun; error:undef -> undef end.

foreign_funs() ->
    Funs = [binary_to_term(encoded(Module, Index, Uniq))
            || Module <- [nowhere, elsewhere], Index <- [3, 1], Uniq <- [70000, 5]],
    ?SHOW(lists:sort(Funs)),
    ?SHOW([erlang:phash2(Fun) || Fun <- Funs]),
    ?SHOW(lists:keydelete(pid, 1, erlang:fun_info(hd(Funs)))),
    ?SHOW({binary_to_term(term_to_binary(Funs)) =:= Funs, outcome(hd(Funs))}),
    %% Decoding loads nothing, and calling does.
    Stored = binary_to_term(encoded(pool, 0, 1), [safe]),
    ?SHOW(erlang:module_loaded(pool)),
    ?SHOW({outcome(Stored), erlang:module_loaded(pool)}).

%% A fun of no arguments that has captured 9, as another node would send it.
encoded(Module, Index, Uniq) ->
    Name = atom_to_binary(Module),
    Body = <<0, Uniq:128, Index:32, 1:32, 119, (byte_size(Name)), Name/binary, 97, Index,
             98, Uniq:32, 88, 119, 3, "a@b", 1:32, 0:32, 77:32, 97, 9>>,
    <<131, 112, (byte_size(Body) + 4):32, Body/binary>>.

safely() ->
    External = fun(M, F, A) ->
        <<131, 113, 119, (byte_size(M)), M/binary, 119, (byte_size(F)), F/binary, 97, A>>
    end,
    ?SHOW(binary_to_term(External(<<"lists">>, <<"lists">>, 7), [safe])),
    ?SHOW(binary_to_term(External(<<"erlang">>, <<"abs">>, 1), [safe])),
    ?SHOW(binary_to_term(External(<<"versions_of_code">>, <<"same">>, 1), [safe])),
    ?SHOW(binary_to_term(term_to_binary(fun nowhere:named/2), [safe])),
    ?SHOW(binary_to_term(term_to_binary(erlang:make_fun(?MODULE:same(nowhere), made, 1)), [safe])).

on_load() ->
    register(?MODULE, self()),
    Version = fun(N) ->
        beam(starting, ["-on_load(start/0).", "make() -> " ++ N ++ ".",
                        "start() -> versions_of_code ! {started, self()}, receive R -> R end."])
    end,
    {module, _} = code:load_binary(starting, "", beam(starting, ["make() -> 1."])),
    ?SHOW(load_with_result(Version("2"), refused)),
    ?SHOW({starting:make(), erlang:check_old_code(starting)}),
    ?SHOW(load_with_result(Version("3"), ok)),
    ?SHOW({starting:make(), erlang:check_old_code(starting)}).

%% Gives what a call sees while the on_load function runs, and the result of loading.
load_with_result(Beam, Result) ->
    {_, Monitor} = spawn_monitor(fun() -> exit(code:load_binary(starting, "", Beam)) end),
    Runner = receive {started, Pid} -> Pid end,
    Meanwhile = {starting:make(), erlang:check_old_code(starting)},
    Runner ! Result,
    receive {'DOWN', Monitor, _, _, Loaded} -> {Meanwhile, Loaded} end.

beam(Name, Texts) ->
    Head = ["-module(" ++ atom_to_list(Name) ++ ").", "-export([make/0])."],
    {ok, Name, Beam} = compile:forms([form(Text) || Text <- Head ++ Texts]),
    Beam.

form(Text) ->
    {ok, Tokens, _} = erl_scan:string(Text),
    {ok, Form} = erl_parse:parse_form(Tokens),
    Form.
