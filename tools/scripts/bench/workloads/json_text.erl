%% Text in binaries: write a JSON document, and parse it back into maps and lists.
%% Size: rounds of 500 objects.
-module(json_text).
-export([main/1]).

main([]) -> measure(100);
main([Size | _]) -> measure(list_to_integer(Size)).

measure(Size) ->
    Start = erlang:monotonic_time(microsecond),
    Result = run(Size),
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, Result}),
    erlang:display({micros, Stop - Start}).

run(0) -> 0;
run(Round) ->
    Document = [#{<<"id">> => N * Round, <<"name">> => <<"user ", (integer_to_binary(N))/binary>>,
                  <<"tags">> => [true, null, <<"a \"quoted\" word">>, [N, N + 1]]}
                || N <- lists:seq(1, 500)],
    Text = iolist_to_binary(write(Document)),
    {Document, <<>>} = value(Text),
    byte_size(Text) + run(Round - 1).

write(Map) when is_map(Map) ->
    [${, lists:join(<<", ">>, [[write(K), $:, write(V)] || {K, V} <- maps:to_list(Map)]), $}];
write(List) when is_list(List) -> [$[, lists:join($,, [write(X) || X <- List]), $]];
write(Text) when is_binary(Text) -> [$", << <<(escape(C))/binary>> || <<C>> <= Text >>, $"];
write(Atom) when is_atom(Atom) -> atom_to_binary(Atom, utf8);
write(Number) -> integer_to_binary(Number).

escape($") -> <<"\\\"">>;
escape(C) -> <<C>>.

value(<<$\s, Rest/binary>>) -> value(Rest);
value(<<"true", Rest/binary>>) -> {true, Rest};
value(<<"null", Rest/binary>>) -> {null, Rest};
value(<<$", Rest/binary>>) -> text(Rest, <<>>);
value(<<$[, Rest/binary>>) -> elements(Rest, []);
value(<<${, Rest/binary>>) -> members(Rest, #{});
value(Digits) -> number(Digits, 0).

text(<<$", Rest/binary>>, Text) -> {Text, Rest};
text(<<$\\, C, Rest/binary>>, Text) -> text(Rest, <<Text/binary, C>>);
text(<<C/utf8, Rest/binary>>, Text) -> text(Rest, <<Text/binary, C/utf8>>).

number(<<C, Rest/binary>>, N) when C >= $0, C =< $9 -> number(Rest, N * 10 + C - $0);
number(Rest, N) -> {N, Rest}.

elements(Input, Earlier) ->
    case value(Input) of
        {Value, <<$,, Rest/binary>>} -> elements(Rest, [Value | Earlier]);
        {Value, <<$], Rest/binary>>} -> {lists:reverse(Earlier, [Value]), Rest}
    end.

members(Input, Map) ->
    {Key, <<$:, After/binary>>} = value(Input),
    case value(After) of
        {Value, <<$,, Rest/binary>>} -> members(Rest, Map#{Key => Value});
        {Value, <<$}, Rest/binary>>} -> {Map#{Key => Value}, Rest}
    end.
