%% Lists or runs cases without Common Test, whose servers are not what is being judged.
-module(suite_case).
-export([main/1]).

main(["list", Suite]) ->
    Module = list_to_atom(Suite),
    [io:format("~s~n", [lists:join(" ", [atom_to_list(Name) || Name <- Path])])
     || Path <- paths(Module, Module:all(), [])],
    halt();
main(["run", Suite, Folder | Path]) ->
    {ok, _} = gen_udp:open(0, [{ip, loopback}, {active, false}]),  % some cases need any port
    Config = [{data_dir, filename:join(Folder, Suite ++ "_data") ++ "/"}, {priv_dir, "./"}],
    Names = [list_to_atom(Name) || Name <- Path],
    report(lists:last(Path), fun() -> run(list_to_atom(Suite), Names, Config) end),
    halt();
main(["eunit", Name]) ->
    Module = list_to_atom(Name),
    Tests = lists:flatten([Module:Function() || {Function, 0} <- Module:module_info(exports),
                                                lists:suffix("_test_", atom_to_list(Function))]),
    [report(integer_to_list(Number), fun() -> ok = eunit:test(Test) end)
     || {Number, Test} <- lists:zip(lists:seq(1, length(Tests)), Tests)],
    halt();
%% The name of the case is the digest of the code, so it is only there if that is the same.
main(["compile", Source | Includes]) ->
    Options = [binary, deterministic | [{i, Folder} || Folder <- Includes]],
    {ok, _, Bytes} = compile:file(Source, Options),
    Code = io_lib:format("~w", [plain(element(6, beam_disasm:file(Bytes)))]),
    io:format("case ~s: passed~n", [binary:encode_hex(erlang:md5(Code))]),
    halt().

%% Maps print in each VM's own order, and a fun has a checksum of the bytes of the literals.
plain({make_fun3, Function, Index, _, To, Captured}) -> {make_fun3, Function, Index, To, Captured};
plain(Map) when is_map(Map) -> {map, lists:sort(plain(maps:to_list(Map)))};
plain(Tuple) when is_tuple(Tuple) -> list_to_tuple(plain(tuple_to_list(Tuple)));
plain([Head | Tail]) -> [plain(Head) | plain(Tail)];
plain(Other) -> Other.

paths(Module, Members, Groups) ->
    lists:append([paths_of(Module, Member, Groups) || Member <- Members]).

paths_of(_, Case, Groups) when is_atom(Case) -> [Groups ++ [Case]];
paths_of(_, {testcase, Case, _}, Groups) -> [Groups ++ [Case]];
paths_of(Module, Group, Groups) when element(1, Group) =:= group ->
    paths_of(Module, lists:keyfind(element(2, Group), 1, Module:groups()), Groups);
paths_of(Module, Group, Groups) ->
    paths(Module, element(tuple_size(Group), Group), Groups ++ [element(1, Group)]).

run(Module, Path, First) ->
    {module, _} = code:ensure_loaded(Module),
    {Groups, [Case]} = lists:split(length(Path) - 1, Path),
    Steps = [{init_per_suite, []} | [{init_per_group, [Group]} || Group <- Groups]]
            ++ [{init_per_testcase, [Case]}],
    Config = lists:foldl(
        fun({Name, Arguments}, Before) ->
            case erlang:function_exported(Module, Name, length(Arguments) + 1) of
                true -> unless_skipped(apply(Module, Name, Arguments ++ [Before]));
                false -> Before
            end
        end, First, Steps),
    unless_skipped(Module:Case(Config)).

unless_skipped({Why, _}) when Why =:= skip; Why =:= skipped; Why =:= fail -> exit(skipped);
unless_skipped(Value) -> Value.

report(Name, Test) ->
    {_, Monitor} = spawn_monitor(fun() -> Test(), exit('$passed') end),
    receive {'DOWN', Monitor, _, _, Reason} -> io:format("~ncase ~s: ~s~n", [Name, cause(Reason)]) end.

cause('$passed') -> "passed";
cause({Why, [{Module, Function, Arguments, _} | _]}) when Why =:= undef; Why =:= notsup ->
    Arity = if is_list(Arguments) -> length(Arguments); true -> Arguments end,
    io_lib:format("~w ~w:~w/~w", [Why, Module, Function, Arity]);
cause({badarg, [{Module, Function, [Item | _], _} | _]}) when is_atom(Item) ->
    io_lib:format("badarg ~w:~w(~w)", [Module, Function, Item]);
cause({Why, [{Module, Function, _, Place} | _]}) ->
    Text = io_lib:format("~W in ~w:~w, line ~w",
                         [Why, 6, Module, Function, proplists:get_value(line, Place)]),
    string:replace(Text, ": ", ":", all);
cause(Other) -> io_lib:format("~W", [Other, 8]).
