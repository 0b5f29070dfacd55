%% Pids, ports and references of other nodes, and of other runs under this node's name.
-module(foreign_terms).
-include("show.hrl").

main(_) ->
    %% BEAM logs each message to another run of its node.
    logger:set_primary_config(level, none),
    codec(),
    order(),
    [signals(Node) || Node <- [a@b, node()]],
    own(),
    arrays().

name(Node) -> Text = atom_to_binary(Node), <<119, (byte_size(Text)), Text/binary>>.
decode(Bytes) -> binary_to_term(<<131, Bytes/binary>>).
pid(Node, Number, Serial, Creation) ->
    decode(<<88, (name(Node))/binary, Number:32, Serial:32, Creation:32>>).
port(Node, Number, Creation) -> decode(<<120, (name(Node))/binary, Number:64, Creation:32>>).
ref(Node, Words, Creation) ->
    decode(<<90, (length(Words)):16, (name(Node))/binary, Creation:32,
             <<<<Word:32>> || Word <- Words>>/binary>>).

kind(Term) when is_pid(Term) -> pid;
kind(Term) when is_port(Term) -> port;
kind(Term) when is_reference(Term) -> reference.

%% The text leaves out the number that stands for the node.
facts(Term) ->
    Text = lists:flatten(io_lib:format("~w", [Term])),
    Tests = [is_pid, is_port, is_reference],
    Spec = ets:match_spec_compile([{'$1', [], [{{[{T, '$1'} || T <- Tests], {node, '$1'}}}]}]),
    {kind(Term), node(Term), [erlang:(id(Test))(Term) || Test <- Tests],
     ets:match_spec_run([Term], Spec), lists:dropwhile(fun(C) -> C =/= $. end, Text),
     erlang:phash2(Term), erlang:(id(phash))(Term, 1 bsl 27),
     binary_to_list(term_to_binary(Term, [{minor_version, 2}]))}.

codec() ->
    A = name(a),
    Most = 16#ffffffff,
    [?SHOW(facts(decode(Bytes))) || Bytes <- [
        <<88, A/binary, 1:32, 2:32, 3:32>>, <<88, A/binary, Most:32, Most:32, Most:32>>,
        <<88, 100, 1:16, $a, 1:32, 2:32, 0:32>>, <<103, A/binary, 1:32, 2:32, 3>>,
        <<120, A/binary, 7:32, 9:32, 3:32>>, <<89, A/binary, Most:32, 2:32>>,
        <<102, A/binary, Most:32, 2>>, <<101, A/binary, 7:32, 1>>,
        <<114, 2:16, A/binary, 1, 7:32, Most:32>>]],
    [?SHOW(facts(ref(a, Words, 1))) || Words <- [[7], [Most, 8, 9], [1, 2, 3, 0], [1, 2, 3, 4, 5]]],
    [?SHOW(decode(Bytes)) || Bytes <- [
        <<103, A/binary, 1:32, 2:32, 4>>, <<101, A/binary, Most:32, 1>>,
        <<114, 1:16, A/binary, 1, Most:32>>, <<90, 6:16, A/binary, 1:32, 0:192>>,
        <<88, 97, 1, 1:32, 2:32, 3:32>>]],
    ?SHOW(binary_to_term(<<131, 88, 119, 9, "not@known", 1:32, 2:32, 3:32>>, [safe])),
    ?SHOW(facts(pid(node(), 5, 6, 7))).

order() ->
    Places = [{Node, Creation} || Node <- [z, a], Creation <- [16#ffffffff, 1]],
    Labelled =
        [{pid(N, I, S, C), {N, C, I, S}} || {N, C} <- Places, I <- [2, 1], S <- [2, 1]] ++
        [{port(N, I, C), {N, C, I}} || {N, C} <- Places, I <- [1 bsl 32, 2]] ++
        [{ref(N, W, C), {N, C, W}} || {N, C} <- Places, W <- [[2, 1], [1, 2], [9, 0, 0], [1, 1, 1]]] ++
        [{list_to_pid("<0.1.1>"), pid}, {list_to_port("#Port<0.1>"), port}, {make_ref(), ref},
         {atom, atom}, {{}, tuple}, {fun id/1, function}],
    ?SHOW([Label || {_, Label} <- lists:sort(Labelled)]),
    Again = binary_to_term(term_to_binary(Labelled)),
    Map = maps:from_list(Labelled),
    ?SHOW({Again =:= Labelled, map_size(Map), [K || {K, V} <- Again, map_get(K, Map) =/= V]}),
    [begin
         Table = ets:new(t, [Type]),
         ets:insert(Table, Labelled),
         ?SHOW([Row || Row = {Key, _} <- Again, ets:match_object(Table, {Key, '_'}) =/= [Row]])
     end || Type <- [set, ordered_set]],
    Short = ref(a, [1, 2], 1),
    Padded = ref(a, [1, 2, 0], 1),
    ?SHOW({Short =:= Padded, Short == Padded, is_map_key(Short, Map#{Padded => 1}),
           pid(a, 1, 1, 0) =:= pid(a, 1, 1, 1)}).

%% The same term as another run of this node would have made it.
of_other_run(Term) ->
    Bytes = term_to_binary(Term, [{minor_version, 2}]),
    Skip = case kind(Term) of reference -> 4 + byte_size(name(node())); _ -> byte_size(Bytes) - 4 end,
    <<Before:Skip/binary, Creation:32, After/binary>> = Bytes,
    binary_to_term(<<Before/binary, (Creation bxor 8):32, After/binary>>).

signals(Node) ->
    Pid = pid(Node, 1, 0, 5),
    Port = port(Node, 1, 5),
    Ref = ref(Node, [1, 2, 3], 5),
    Ending = fun({Reason, _}) -> Reason; (Reason) -> Reason end,
    [?SHOW((To ! x)) || To <- [Pid, Port, Ref]],
    ?SHOW([erlang:send(To, x, [noconnect]) || To <- [Pid, Ref, {nobody, Node}]]),
    ?SHOW({erlang:send(Pid, x, []), erlang:send_nosuspend(Pid, x, [noconnect])}),
    ?SHOW(Ending(ending(fun() -> try link(Pid) catch error:Why -> exit({Why, raised}) end, next() end))),
    process_flag(trap_exit, true),
    [?SHOW(begin link(To), {'EXIT', To, Why} = next(), Why end) || To <- [Pid, Port]],
    [?SHOW(begin M = monitor(Type, To), {'DOWN', M, Type, To, Why} = next(), Why end)
     || {Type, To} <- [{process, Pid}, {port, Port}, {process, Port}, {port, Pid}]],
    [?SHOW({unlink(To), exit(To, kill)}) || To <- [Pid, Port]],
    [?SHOW(apply(erlang, Name, Arguments)) || {Name, Arguments} <- [
        {demonitor, [Ref, [info, flush]]}, {unalias, [Ref]}, {is_process_alive, [Pid]},
        {process_info, [Pid]}, {process_info, [Pid, status]}, {register, [name, Pid]},
        {group_leader, [self(), Pid]}, {garbage_collect, [Pid]}, {check_process_code, [Pid, lists]},
        {suspend_process, [Pid]}, {send_after, [1, Pid, x]}, {cancel_timer, [Ref]},
        {read_timer, [Ref]}, {port_info, [Port]}, {port_info, [Port, id]}, {port_close, [Port]},
        {port_command, [Port, ""]}, {spawn_request_abandon, [Ref]}]],
    ?SHOW(ets:info(Ref)),
    ?SHOW(try gen_server:call(Pid, x) catch exit:{Why, _} -> Why end),
    ?SHOW(flush()).

own() ->
    Alias = alias(),
    Timer = erlang:send_after(100000, self(), late),
    Table = ets:new(t, []),
    Own = [self(), Alias, Timer, Table],
    ?SHOW([{Term =:= of_other_run(Term), erlang:phash2(Term) =:= erlang:phash2(of_other_run(Term))}
           || Term <- Own]),
    ?SHOW(begin [of_other_run(To) ! lost || To <- [self(), Alias]], flush() end),
    ?SHOW(erlang:cancel_timer(of_other_run(Timer))),
    ?SHOW(ets:insert(of_other_run(Table), {1})),
    ?SHOW(binary_to_term(term_to_binary(Own)) =:= Own),
    ?SHOW(begin list_to_ref(ref_to_list(Alias)) ! found, flush() end),
    ?SHOW(is_integer(erlang:cancel_timer(list_to_ref(ref_to_list(Timer))))),
    ?SHOW(ref_to_list(list_to_ref(id("#Ref<0.7.1.3>")))),
    Monitor = monitor(process, spawn(fun() -> ok end), [{alias, explicit_unalias}]),
    {'DOWN', Told, _, _, _} = next(),
    ?SHOW({ref_to_list(Told) =:= ref_to_list(Monitor), term_to_binary(Told) =:= term_to_binary(Monitor)}),
    ?SHOW(begin Told ! found, flush() end),
    ?SHOW(demonitor(monitor(process, self()), [info])).

%% Bytes and text bring back an array that is still alive, but do not keep it alive.
arrays() ->
    Array = atomics:new(1, []),
    Counters = counters:new(1, []),
    ?SHOW({atomics:add(binary_to_term(term_to_binary(Array)), 1, 5),
           atomics:add(list_to_ref(ref_to_list(Array)), 1, 2), atomics:get(Array, 1)}),
    ?SHOW({counters:add(binary_to_term(term_to_binary(Counters)), 1, 3), counters:get(Counters, 1)}),
    ?SHOW(atomics:get(of_other_run(Array), 1)),
    Bytes = id(term_to_binary(atomics:new(1, []))),
    garbage_collect(),
    ?SHOW(is_reference(binary_to_term(Bytes))),
    ?SHOW(atomics:get(binary_to_term(Bytes), 1)).
