%% Control flow, funs, records, comprehensions and floats.
-module(language).
-vsn(7).
-purpose("to be read back").
-include("show.hrl").

-record(point, {x = 0, y = 0, z = 0, tag = none}).

main(Arguments) ->
    ?SHOW(Arguments),
    clauses(), funs(), records(), maps(), floats(), frames(), module(), newer().

kind(0) -> zero;
kind(N) when is_integer(N), N > 1 bsl 70 -> huge;
kind(1.5) -> half;
kind(-123456789012345678901234567890) -> big;
kind([]) -> empty;
kind([_]) -> single;
kind("ab" ++ Rest) -> {prefixed, Rest};
kind({}) -> unit;
kind({a, X}) -> {a, X};
kind({_, _, _}) -> triple;
kind(T) when element(2, T) =:= b; tuple_size(T) > 4 -> guarded;
kind(L) when length(L) > 3, hd(L) =:= x, tl(L) =/= [] -> long;
kind(#{k := V}) when map_get(v, V) > 1 -> nested;
kind(F) when is_function(F, 1) -> unary;
kind(B) when byte_size(B) =:= 2, binary_part(B, 0, 1) =:= <<1>> -> bytes;
kind(X) when is_boolean(X) orelse X =:= undefined -> flag.

clauses() ->
    [?SHOW(kind(X)) || X <- [0, 1 bsl 71, 1.5, -123456789012345678901234567890, [], [1], "abc", {},
                             {a, 1}, {1, 2, 3}, {c, b}, {1, 2, 3, 4, 5}, [x, 2, 3, 4], [x, 2, 3 | 4],
                             #{k => #{v => 2}}, #{k => 1}, fun id/1, <<1, 2>>, true, undefined, 7]],
    ?SHOW([case N of 1 -> a; 2 -> b; 3 -> c; 4 -> d; 6 -> e; _ -> f end || N <- id([0, 1, 4, 5, 6, 1.0])]),
    ?SHOW([{A < B, A =< B, A == B, A =:= B, A /= B} || A <- id([1, 1.0, a]), B <- id([1, {}])]),
    ?SHOW({id(true) and id(false), id(true) xor id(true), not id(false), id(false) andalso id(x)}),
    ?SHOW(id(1) andalso true),
    ?SHOW([{X, Y} || X <- id([1, 2, 3]), X rem 2 =:= 1, {Y} <- id([{a}, b, {c}])]),
    ?SHOW([X || X <- id(not_a_list)]),
    ?SHOW({min(id(1), id(1.0)), max(id(a), id(3)), abs(id(-3)), round(id(2.5)), node()}).

funs() ->
    Add = fun(A) -> fun(B) -> A + B end end,
    Factorial = fun F(0) -> 1; F(N) -> N * F(N - 1) end,
    ?SHOW({(Add(id(1)))(2), Factorial(30), apply(id(fun lists:reverse/1), [[1, 2]])}),
    ?SHOW({(id(lists)):(id(seq))(1, 3), apply(id(erlang), id('+'), id([1, 2]))}),
    ?SHOW((id(Add))(1, 2)),
    ?SHOW((id(no_fun))(1)),
    ?SHOW((id(1)):f()),
    ?SHOW({Add(id(1)) =:= Add(id(1)), Add(id(1)) =:= Add(id(2))}),
    ?SHOW([erlang:fun_info(Add(id(5)), Item) || Item <- [module, arity, env, type]]),
    ?SHOW((binary_to_term(term_to_binary(Add(id(40)))))(2)),
    ?SHOW(loop(fun(Self, N) -> if N =:= 0 -> done; true -> Self(Self, N - 1) end end)).

loop(Fun) -> ending(fun() ->
                        process_flag(max_heap_size, #{size => 100000, error_logger => false}),
                        exit(Fun(Fun, 1000000))
                    end).

records() ->
    P = id(#point{x = 1}),
    ?SHOW({P#point.x, P#point{y = 2}, P#point{x = 3, z = 4, tag = t}, P, is_record(P, point)}),
    ?SHOW((id({other, 1}))#point.x),
    ?SHOW((id({other, 1}))#point{x = 2}),
    ?SHOW(setelement(1, setelement(2, setelement(3, id({a, b, c}), z), y), x)).

maps() ->
    M = id(#{a => 1, {b} => 2, 3 => c}),
    ?SHOW({M#{a := 5, new => 6}, M#{id({b}) := 7}, map_size(M), is_map_key(3.0, M)}),
    ?SHOW(case M of #{a := A, 3 := C, {b} := B} -> {A, B, C} end),
    ?SHOW(case M of #{a := _, z := _} -> both; #{a := _} -> one end),
    ?SHOW(M#{missing := 1}),
    ?SHOW((id([]))#{a => 1}),
    ?SHOW(maps:fold(fun(K, V, Sum) -> K * V + Sum end, 0, maps:from_list([{N, N} || N <- lists:seq(1, 99)]))).

norm(X, Y) when is_float(X), is_float(Y) -> math:sqrt(X * X + Y * Y) / 2.0 - -X.

floats() ->
    ?SHOW(norm(id(3.0), id(4.0))),
    ?SHOW([id(N) * 0.5 + 1.0 || N <- [1, 2.5, 1 bsl 70]]),
    ?SHOW(id(a) * 0.5 + 1.0),
    ?SHOW(norm(id(1.0e200), id(1.0))),
    ?SHOW(id(1 bsl 2000) / 2.0),
    ?SHOW(id(1.0) / id(0.0)).

%% The values die one by one, so the compiler trims the frame as it goes.
frames() ->
    [A, B, C, D, E] = [id({N}) || N <- lists:seq(1, 5)],
    F = id([A]), garbage_collect(),
    G = id([C | F]), garbage_collect(),
    H = id([E | G]), garbage_collect(),
    I = id([B | H]), garbage_collect(),
    ?SHOW([D | I]).

module() ->
    ?SHOW(?MODULE:module_info(module)),
    ?SHOW(?MODULE:module_info(attributes)),
    ?SHOW(?MODULE:module_info(md5)),
    ?SHOW(lists:sort(?MODULE:module_info(exports))),
    ?SHOW([Key || {Key, _} <- ?MODULE:module_info()]),
    ?SHOW({code:ensure_loaded(queue), erlang:function_exported(queue, new, 0), code:ensure_loaded(nowhere)}),
    ?SHOW({filename:basename(code:which(queue)), code:which(nowhere), code:is_loaded(nowhere)}),
    ?SHOW({code:lib_dir(stdlib), code:lib_dir(nowhere), erlang:system_info(otp_release)}),
    ?SHOW({code:add_patha("/nowhere"), code:add_patha("/"), hd(code:get_path()), code:del_path("/")}),
    ?SHOW([Module:module_info(module) || Module <- [erlang, atomics, code]]),
    ?SHOW({loads_first:answer(), loads_first:anything(1, 2)}).

-if(?OTP_RELEASE >= 28).
newer() ->
    ?SHOW(#{K => V + 1 || K := V <- id(#{a => 1, b => 2})}),
    ?SHOW(lists:sum([V || _ := V <- maps:iterator(maps:from_keys(lists:seq(1, 100), 1))])),
    ?SHOW([K || K := _ <- id(nothing)]),
    ?SHOW([{A, B} || A <- id([1, 2]) && B <- id([a, b])]),
    ?SHOW([A || {A} <:- id([{1}, 2])]),
    ?SHOW([maybe {ok, X} ?= id(Y), X + 1 else error -> failed end || Y <- [{ok, 1}, error]]),
    ?SHOW({id(0.0) =:= id(-0.0), id(0.0) == id(-0.0)}).
-else.
newer() -> ok.
-endif.
