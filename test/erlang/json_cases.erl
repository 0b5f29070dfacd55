%% Prints what `json` makes of many inputs. json_test.py runs it with OTP's module on `erl`, and
%% with Joist's own on Joist.
-module(json_cases).
-include("show.hrl").

main(_) ->
    [decode(Text) || Text <- texts()],
    [decode(Text) || Text <- damaged(<<"{\"a\\n\": [1, -2.5e+3, true, null, {}],\r\n"
                                       " \"é€😀\\u00e9\\ud83d\\ude00\": [false, 0, []]} "/utf8>>)],
    [?SHOW(iolist_to_binary(json:encode(Term))) || Term <- terms()],
    [begin
         decode(<<$", Bytes/binary, $">>),
         decode(<<$", Bytes/binary>>),
         ?SHOW(iolist_to_binary(json:encode_binary(Bytes))),
         ?SHOW(iolist_to_binary(json:encode_binary_escape_all(Bytes)))
     end || Bytes <- byte_sequences()],
    decoders(),
    encoders(),
    Large = maps:from_list([{integer_to_binary(N), [N, N / 7, <<N/utf8, "\"">>]}
                            || N <- lists:seq(1, 2000)]),
    ?SHOW(json:decode(iolist_to_binary(json:encode(Large))) =:= Large).

decode(Text) -> io:format("~w ", [Text]), ?SHOW(json:decode(Text)).

texts() ->
    [<<>>, <<" 1 ">>, <<"1 x">>, <<"01">>, <<"-">>, <<"-x">>, <<"-0">>, <<"-0.0">>, <<"+1">>,
     <<"1.">>, <<".5">>, <<"1e">>, <<"1e+">>, <<"1E2">>, <<"1e-2">>, <<"1e999">>, <<"1.0E999">>,
     <<"1e-999">>, <<"123456789012345678901234567890">>, <<"tru">>, <<"nope">>, <<"not json">>,
     <<"[1,]">>, <<"[,1]">>, <<"{\"a\":1,}">>, <<"{\"a\":1,\"a\":2}">>, <<"{1:2}">>,
     <<"\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"">>, <<"\"\\x\"">>, <<"\"\\u0000\"">>, <<"\"\\u+123\"">>,
     <<"\"\\ud800\"">>, <<"\"\\ud800abcdefg\"">>, <<"\"\\ud800\\u0041\"">>, <<"\"\\udc00\"">>,
     <<"\"\\uDBFF\\uDFFF\\uFFFF\"">>, <<239, 187, 191, $1>>, "1", <<1:3>>].

%% The text cut short at each place, and with each byte left out or replaced.
damaged(Text) ->
    lists:append([[Before, <<Before/binary, After/binary>>
                   | [<<Before/binary, Byte, After/binary>> || Byte <- "x1,\"\\]"]]
                  || At <- lists:seq(0, byte_size(Text) - 1),
                     <<Before:At/binary, _, After/binary>> <- [Text]]).

byte_sequences() ->
    Edges = [16#7f, 16#80, 16#8f, 16#90, 16#9f, 16#a0, 16#bf, 16#c0],
    [<<Byte>> || Byte <- lists:seq(0, 255)]
        ++ [<<Lead, Second, Rest/binary>>
            || Lead <- [16#c1, 16#c2, 16#df, 16#e0, 16#e1, 16#ed, 16#f0, 16#f1, 16#f4, 16#f5],
               Second <- Edges, Rest <- [<<>>, <<16#80>>, <<16#80, $a>>, <<16#80, 16#bf>>]].

%% A map has one key here, since the order of several is each VM's own.
terms() ->
    [0, -12, 1 bsl 80, 0.1, 100.0, 1.0e20, -2.5e-9, true, false, null, nil, 'é', <<>>, "ab", [], #{},
     [[], [[]], #{a => #{<<"b">> => [1]}}], #{1 => 2}, #{1.5 => 2}, #{true => null}, #{"a" => 1},
     {1}, [{a, 1}], <<1:3>>, [1 | 2]].

decoders() ->
    Tag = fun(Name) -> fun(Value) -> {Name, Value} end end,
    Scalars = #{float => Tag(float), integer => Tag(integer), string => Tag(string), null => nil},
    [?SHOW(json:decode(Text, acc, Scalars))
     || Text <- [<<"1 x ">>, <<"1  ">>, <<"[]{}">>, <<"01">>, <<"{\"a\":\"b\\n\"}">>,
                 <<"[-0, 0, -7, 1E2, 1.5E+2, null, true]">>]],
    Nested = <<"[1, [2], {\"a\": [], \"b\": {}}, 3]">>,
    Finish = fun(Acc, Outer) -> {Acc, {finished, Outer}} end,
    ?SHOW(json:decode(Nested, acc, #{array_start => Tag(array), object_start => Tag(object),
                                     array_push => fun(Value, Acc) -> {Value, Acc} end,
                                     object_push => fun(Key, Value, Acc) -> {Key, Value, Acc} end,
                                     array_finish => Finish, object_finish => Finish})),
    ?SHOW(json:decode(Nested, acc, #{object_push => fun(Key, Value, Acc) ->
                                                        [{binary_to_atom(Key), Value} | Acc]
                                                    end})),
    Throw = fun(Value) -> throw(Value) end,
    ?SHOW(json:decode(<<"1.5">>, acc, #{float => Throw})),
    ?SHOW(json:decode(<<"1">>, acc, #{integer => Throw})),
    ?SHOW(json:decode(<<"1">>, acc, #{unknown => Throw})).

encoders() ->
    Custom = fun([{_, _} | _] = Pairs, Encode) -> json:encode_key_value_list(Pairs, Encode);
                (Text, _) when is_binary(Text) -> [$<, Text, $>];
                (Other, Encode) -> json:encode_value(Other, Encode)
             end,
    ?SHOW(iolist_to_binary(json:encode([{a, b}, {<<"c">>, [[{1, null}]]}, {2.5, #{}}], Custom))),
    Plain = fun json:encode_value/2,
    [?SHOW(iolist_to_binary(json:encode_key_value_list_checked(Pairs, Plain)))
     || Pairs <- [[], [{a, 1}, {b, 2}], [{1, 1}, {<<"1">>, 2}], [{<<"a">>, 1}, {a, 2}]]],
    ?SHOW(iolist_to_binary(json:encode_map_checked(#{a => 1}, Plain))),
    ?SHOW(json:encode_map_checked(#{a => 1, <<"a">> => 2}, Plain)),
    ?SHOW(iolist_to_binary([json:encode_atom(a, Plain), json:encode_integer(1),
                            json:encode_float(1.0), json:encode_list([1], Plain),
                            json:encode_map(#{a => 1}, Plain)])).
