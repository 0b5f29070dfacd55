%% Each operation that has a fast path, with values on both sides of where that path ends.
-module(fast_paths).
-include("show.hrl").

-record(point, {x = 0, y = 0, z = 0}).

main(_) -> floats(), guards(), records(), maps(), switches(), reading(), building(), subtraction(), moves().

values() ->
    [0, 1, -1, 7, 2.5, -1.0e308, 1 bsl 61 - 1, -(1 bsl 61), 1 bsl 70, 1 bsl 1100, true, false, a, [], [1],
     lists:seq(1, 15), lists:seq(1, 16), [a | b], {}, {a, b}, #{}, #{a => 1}, <<>>, <<1:9>>, <<0:800>>].

each(Fun) -> [?SHOW(Fun(id(A))) || A <- values()].
each_pair(Fun) -> [?SHOW([outcome(fun() -> Fun(A, B) end) || B <- id(values())]) || A <- id(values())].

outcome(Fun) -> try Fun() catch error:Reason -> {raised, Reason} end.

floats() ->
    each_pair(fun(A, B) -> (A / 3 + B) * (A / 2 - B) + 1.5 end),
    each_pair(fun(A, B) -> Kept = A * 2.0, {Kept, -(Kept + 1) / B + 9, Kept * Kept} end),
    each_pair(fun(A, B) when is_float(A), A * B + 1.0 > 2 -> more; (A, B) -> A < B end),
    each_pair(fun(A, B) -> Half = A / 2, try Half * B + Half catch _:_ -> Half end end),
    %% Enough results to run out of heap in every kind of operation.
    ?SHOW(lists:sum([element(2, spin(N, 1.0, N / 7)) || N <- lists:seq(1, 200)])).

spin(0, X, Y) -> {X, Y};
spin(N, X, Y) -> Turn = X * 0.5 - Y / 3, spin(N - 1, Turn + Y * Turn / 900, -Turn + N).

guards() ->
    each(fun(A) -> [outcome(F) || F <- [fun() -> tuple_size(A) end, fun() -> size(A) end, fun() -> map_size(A) end,
                                        fun() -> byte_size(A) end, fun() -> bit_size(A) end, fun() -> length(A) end,
                                        fun() -> abs(A) end, fun() -> not A end]] end),
    each(fun(A) -> {is_atom(A), is_integer(A), is_list(A), is_tuple(A)} end),
    each_pair(fun(A, B) -> element(A, B) end),
    each_pair(fun(A, B) -> {A < B, A =< B, A > B, A >= B, A == B, A =:= B, A /= B, A =/= B, min(A, B) =:= A, max(A, B) =:= A} end),
    each_pair(fun(A, B) -> {A and B, A or B} end),
    each_pair(fun(A, B) -> {A band B, A bxor B, A rem B} end),
    ?SHOW([if is_function(F, 1) -> yes; true -> no end || F <- id([fun id/1, fun lists:sum/1, fun erlang:self/0, fun(_, _) -> 1 end, a])]).

records() ->
    Wide = erlang:make_tuple(60, wide),
    [?SHOW(case id(R) of #point{x = X} = P -> P#point{y = X, z = P}; _ -> other end)
     || R <- [#point{x = 1}, {point, 1, 2}, {other, 1, 2, 3}, {}, point]],
    [?SHOW(setelement(id(N), id(T), new)) || N <- [0, 1, 2, 3, 60, -1, a], T <- [{}, {a}, {a, b}, Wide, []]].

maps() ->
    Maps = [#{}, #{a => 1}, #{a => 1, b => 2, 1 => 3, 1.0 => 4, {a} => 5}, maps:from_keys([a, b | lists:seq(1, 30)], 0),
            maps:from_keys([a, b | lists:seq(1, 31)], 0), none],
    [?SHOW({case M of #{a := A, b := B} -> {A, B}; #{a := A} -> A; _ -> none end,
            [case M of #{K := V} -> V; _ -> none end || K <- id([a, 1, 1.0, {a}, c])],
            outcome(fun() -> (M#{a => 0})#{a := M, b := 7} end), outcome(fun() -> M#{b => 8, a => 9} end)}) || M <- id(Maps)],
    ?SHOW([#{b => N, {c} => fixed, a => [N], 1.0 => N, 1 => 1} || N <- id([1, 2])]).

switches() ->
    each(fun(a) -> 1; ([]) -> 2; (7) -> 3; (_) -> other end),
    each(fun(a) -> 1; (true) -> 2; (false) -> 3; (b) -> 4; (c) -> 5; (_) -> other end),
    each(fun(-1) -> 1; (7) -> 2; (1000) -> 3; (100000) -> 4; (0) -> 5; (_) -> other end),
    each(fun({}) -> 0; ({_, _}) -> 2; (_) -> other end),
    each(fun({}) -> 0; ({_}) -> 1; ({_, _}) -> 2; ({_, _, _, _}) -> 4; ({_, _, _, _, _}) -> 5; (_) -> other end).

%% The same bits at each offset, both on the heap and shared.
placed(Bits) ->
    [begin <<_:Offset, Part:(bit_size(Bits))/bits, _/bits>> = id(<<0:Offset, Bits/bits, 0:Padding>>), Part end
     || Offset <- [0, 3, 8], Padding <- [0, 1000]].

reading() ->
    Long = << <<(N * 37)>> || N <- lists:seq(3, 80) >>,
    [?SHOW(lists:usort([fields(Input) || Input <- placed(Bits)]))
     || Bits <- [Long, <<Long/binary, 1:3>>, <<"keyword">>, <<"keywork">>, <<"é"/utf8>>, <<200>>, <<"a">>, <<1:7>>, <<>>]].

fields(<<"keyword">>) -> keyword;
fields(<<A:1, B:56, C:7/signed, D:24/little, E:16/little-signed, _:5, F:8/signed, G:57, H, _:3, Rest/binary>>) ->
    {A, B, C, D, E, F, G, H, byte_size(Rest)};
fields(<<A:56/signed, Rest/bits>>) -> {A, bit_size(Rest)};
fields(<<C/utf8>>) -> {character, C};
fields(<<Byte, _/bits>>) -> {byte, Byte};
fields(Other) -> Other.

building() ->
    each(fun(A) -> <<A:3, A:13, A:64, A:24/little, A>> end),
    each(fun(A) -> <<A/float, 1>> end),
    [?SHOW(<<1, (id(C))/utf8>>) || C <- [0, 127, 128, 2047, 2048, 16#d800, 65535, 65536, 16#10ffff, 16#110000, -1]],
    [?SHOW({<<A/bits, 1>>, <<2, A/bits>>, outcome(fun() -> <<A/binary, A/binary>> end)})
     || Bits <- [<<>>, <<"ab">>, <<1:9>>, <<7:600>>], A <- placed(Bits)],
    Stem = lists:foldl(fun(N, Done) -> <<Done/binary, N:16>> end, <<>>, lists:seq(1, 3000)),
    ?SHOW([erlang:md5(B) || B <- [<<Stem/binary, 1>>, <<Stem/binary, 2>>, <<3, Stem/binary>>, Stem]]),
    [?SHOW(try <<1:16, "text", (id(Value)):(id(Size))/binary>>
           catch error:badarg:Trace -> maps:get(cause, proplists:get_value(error_info, element(4, hd(Trace))))
           end) || {Value, Size} <- [{atom, 1}, {<<1>>, 2}, {<<1>>, -1}]].

%% A tree of 2^50 leaves is told from a number at once.
subtraction() ->
    Huge = lists:foldl(fun(_, Tree) -> {Tree, Tree} end, leaf, lists:seq(1, 50)),
    ?SHOW(length([Huge, 3, 3, 3.0, {1}, {1}] -- [{1}, {2} | lists:seq(1, 20)])).

moves() -> each_pair(fun(A, B) -> shuffle(3, A, B, c, d) end).

shuffle(0, A, B, C, D) -> erlang:phash2([A, B, C, D]);
shuffle(N, A, B, C, D) ->
    First = shuffle(N - 1, B, A, {A}, C),
    try {First, shuffle(N - 1, A + 1, A, D, B)} catch error:badarith -> shuffle(N - 1, D, C, B, A) end.
