%% Building and matching bitstrings.
-module(bit_syntax).
-include("show.hrl").

main(_) -> building(), matching(), long().

building() ->
    ?SHOW(<<(id(1)):3, (id(-1)):13/little, (id(1.5)):32/float, (id(<<1:1>>))/bits, "text">>),
    ?SHOW(<<(id(16#1F600))/utf8, (id(16#1F600))/utf16-little, (id($a))/utf32>>),
    ?SHOW(<<(id(1 bsl 100)):(id(13))/unit:8, (id(<<1, 2, 3>>)):2/binary, (id(2)):16/float>>),
    ?SHOW(<<(id(a)):8>>),
    ?SHOW(<<(id(<<1:1>>))/binary>>),
    ?SHOW(<<1:(id(-1))>>),
    ?SHOW(<<(id(16#D800))/utf8>>),
    ?SHOW([if <<X:8>> =:= <<1>> -> one; true -> other end || X <- id([1, 257, a])]),
    ?SHOW(<< <<(X * 2):4>> || <<X:3>> <= id(<<1, 2, 3>>) >>),
    ?SHOW(<< <<X/utf8>> || X <- id([104, 1000, 100000]) >>),
    Start = <<(id(<<"start">>))/binary, 0>>,
    ?SHOW({<<Start/binary, 1>>, <<Start/binary, 2>>, Start}).

parse(<<"GET ", Rest/binary>>) -> {get, Rest};
parse(<<"GEM", _/binary>> = Whole) -> {whole, Whole};
parse(<<"a rather long prefix of text", N:8>>) -> {long, N};
parse(<<1, Size:8, Body:Size/binary, Rest/bits>>) -> {sized, Body, Rest};
parse(<<2, A:4/signed, B:12/little, C:64/signed, D:72>>) -> {numbers, A, B, C, D};
parse(<<3, F:32/float-little, G/float>>) -> {floats, F, G};
parse(<<4, C/utf8, _/utf8, D/utf16>>) -> {characters, C, D};
parse(<<5, _:3, 9:5, _/binary-unit:16>>) -> even;
parse(<<6, _:20000000/binary, Last>>) -> {far, Last};
parse(<<N, Rest/binary>>) when N > 200 -> [N | parse(Rest)];
parse(<<>>) -> [];
parse(Other) -> {other, if is_bitstring(Other) -> bit_size(Other); true -> Other end}.

matching() ->
    [?SHOW(parse(B)) || B <- [<<"GET /">>, <<"GEMS">>, <<"GE">>, <<"a rather long prefix of text!">>,
                              <<"a rather long prefix of texT!">>, <<1, 2, 3, 4, 5:3>>, <<1, 9, 3>>,
                              <<2, -2:4, 300:12/little, -5:64, (1 bsl 70):72>>,
                              <<3, 0.5:32/float-little, 2.0/float>>, <<3, -1:96>>,
                              <<4, 1000/utf8, 2000/utf8, 70000/utf16>>, <<4, 255, 0, 0, 0>>,
                              <<5, 9, 1, 2>>, <<5, 9, 1>>, <<6, 0:20000000/unit:8, 7>>,
                              <<6, 0:20000001/unit:8, 7>>, <<250, 251, "GET x">>, <<250, 1:1>>, atom]],
    <<_:3, Unaligned/bits>> = id(<<0:3, "GET it">>),
    ?SHOW(parse(Unaligned)).

grow(0, Done) -> Done;
grow(N, Done) -> grow(N - 1, <<Done/binary, N:24>>).

sum(<<N:24, Rest/binary>>, Sum) -> sum(Rest, Sum + N);
sum(<<>>, Sum) -> Sum.

%% Either would take hours if it copied at each step.
long() -> ?SHOW(sum(grow(2000000, <<>>), 0)).
