%% OTP's standard library, over the natives that it rests on.
-module(library).
-include("show.hrl").

main(_) -> formatting(), text(), collections(), times(), formats(), packets(), surroundings().

formatting() ->
    io:format("~p~n~P~n", [[{N, lists:seq(1, N), <<"bytes">>} || N <- lists:seq(18, 22)], lists:seq(1, 99), 5]),
    io:format("~10.3f|~-8s|~8.16.0B|~e|~g|~c|~w~n", [math:pi(), left, 255, 1.0e-7, 0.5, $x, 'a b']),
    io:format("~ts ~tp ~s~n", [[955, 233], 'ü', [233]]),
    ok = io:setopts([{encoding, unicode}]),
    io:put_chars([[955], <<"é"/utf8>>, $\n]),
    io:format(user, "~w~n", [proplists:get_value(encoding, io:getopts())]),
    ?SHOW(io:format("~w ~w", id([one]))),
    ?SHOW(io:put_chars(id([atom]))),
    ?SHOW(io_lib:fread("~d ~a ~f", "12 abc 1.5")),
    ?SHOW(begin {ok, Tokens, _} = erl_scan:string("[X * 2 || X <- [1, 2]]."),
                {ok, [Form]} = erl_parse:parse_exprs(Tokens),
                erl_eval:expr(Form, [])
          end).

text() ->
    ?SHOW({string:uppercase("straße"), string:lexemes(<<"a b  c">>, " "), string:trim("  x "), string:length([101, 769])}),
    ?SHOW({string:to_integer("12x"), string:to_float("1.5e3y"), string:split("a,b,c", ",", all), string:pad("a", 3, leading)}),
    ?SHOW({unicode:characters_to_nfc_list([101, 769]), unicode:characters_to_binary([955], unicode, utf16)}),
    ?SHOW({binary:replace(<<"a-b-c">>, <<"-">>, <<"+">>, [global]), binary:encode_hex(<<1, 255>>), base64:encode(<<"joist">>)}),
    ?SHOW({filename:join(["a", "b.c"]), filename:extension("b.c"), uri_string:parse("http://host/p?q")}).

collections() ->
    rand:seed(exsss, {1, 2, 3}),
    Numbers = [rand:uniform(1000) || _ <- lists:seq(1, 200)],
    ?SHOW({lists:sublist(Numbers, 5), rand:uniform(), rand:normal(), rand:bytes(3)}),
    ?SHOW(erlang:phash2([lists:usort(Numbers), lists:sort(fun erlang:'>='/2, Numbers), gb_sets:to_list(gb_sets:from_list(Numbers)),
                         dict:to_list(dict:from_list(lists:enumerate(Numbers))), array:to_list(array:from_list(Numbers)),
                         queue:to_list(queue:reverse(queue:from_list(Numbers))), lists:sort(sets:to_list(sets:from_list(Numbers, [{version, 2}]))),
                         maps:groups_from_list(fun(N) -> N rem 40 end, Numbers)])),
    ?SHOW(is_float(element(1, rand:uniform_s(rand:seed_s(default))))),
    Graph = digraph:new(),
    [digraph:add_edge(Graph, digraph:add_vertex(Graph, N), digraph:add_vertex(Graph, N + 1)) || N <- [1, 2, 3]],
    ?SHOW(digraph:get_short_path(Graph, 1, 4)),
    [?SHOW(apply(lists, F, Arguments)) || {F, Arguments} <- [{nth, [0, [a]]}, {seq, [3, 1]}, {sum, [[a]]}, {reverse, [a]}]].

times() ->
    ?SHOW([erlang:convert_time_unit(T, From, To) || T <- [1999, -1999], {From, To} <- [{millisecond, second}, {3, native}]]),
    ?SHOW({erlang:posixtime_to_universaltime(951782400), erlang:universaltime_to_posixtime({{2100, 3, 1}, {0, 0, 1}})}),
    ?SHOW(erlang:universaltime_to_posixtime({{2100, 2, 29}, {0, 0, 0}})),
    ?SHOW({erlang:universaltime_to_localtime({{2020, 7, 1}, {12, 0, 0}}), erlang:localtime_to_universaltime({{2020, 1, 1}, {0, 0, 0}})}),
    ?SHOW(calendar:system_time_to_rfc3339(1000000000, [{offset, "Z"}])),
    ?SHOW({abs(erlang:system_time(second) - os:system_time(second)) < 60, tuple_size(erlang:timestamp()),
           erlang:unique_integer([monotonic]) < erlang:unique_integer([monotonic]), erlang:unique_integer([positive]) > 0}).

formats() ->
    Term = {[1, 2.5, "text", <<1:3>>], #{1 => 1 bsl 80}, 'λ', lists:duplicate(100, same)},
    ?SHOW({term_to_binary(Term, [{minor_version, 2}]), erlang:phash2(Term), erlang:phash2(Term, 1000)}),
    ?SHOW({term_to_binary(Term, [compressed, {minor_version, 2}]), binary_to_term(term_to_binary(Term, [compressed])) =:= Term}).

packets() ->
    Heads = [<<"GET /a?b HTTP/1.1\r\nrest">>, <<"get http://host:81/p HTTP/1.0\n">>, <<"OPTIONS * HTTP/1.1\r\n">>, <<"GET /\r\n">>,
             <<"GET https://host HTTP/1.1\r\n">>, <<"CONNECT host:443 HTTP/1.1\r\n">>, <<"HTTP/1.1 404 Not Found\r\n">>,
             <<"HTTP/1.1 200\r\n">>, <<"HTTP/x\r\n">>, <<"nonsense\r\n">>, <<"GET / HTT">>, <<"\r\n">>],
    [?SHOW(erlang:decode_packet(Type, Head, [])) || Head <- Heads, Type <- [http, http_bin]],
    [?SHOW(erlang:decode_packet(httph_bin, Line, [])) || Line <- [<<"content-LENGTH:  5 \r\nx">>, <<"x-my-own: a\r\n b\r\nx">>,
                                                                  <<"Host: a\r\n">>, <<"\r\nbody">>, <<"no colon\r\nx">>]],
    [?SHOW(erlang:decode_packet(Type, Bytes, Options))
     || Type <- [raw, 1, 2, 4, line, asn1, sunrm, cdr, fcgi, tpkt],
        Bytes <- [<<>>, <<0>>, <<1, 1, 0, 0, 0, 2, 1, 0, 7, 8, 9, 10>>, <<3, 0, 0, 5, 1, 2>>, <<0, 0, 0, 1, $\n, 6>>,
                  <<31, 129, 1, 130, 0, 1, 5, 6>>, <<"GIOP", 1, 0, 1, 0, 1, 0, 0, 0, 7, 8>>],
        Options <- [[], [{packet_size, 2}], [{line_length, 3}]]].

surroundings() ->
    ?SHOW({os:putenv("JOIST_TEST", "é"), os:getenv("JOIST_TEST"), os:unsetenv("JOIST_TEST"), os:getenv("JOIST_TEST", none)}),
    ?SHOW({os:type(), is_alive(), nodes(), nodes(known), erlang:system_info(wordsize), init:get_argument(nothing)}),
    ?SHOW({application:set_env(mine, key, 1), application:get_env(mine, key), application:get_all_env(mine),
           application:unset_env(mine, key), application:get_env(mine, key, default)}),
    ?SHOW({erlang:memory(total) > erlang:memory(processes), tuple_size(statistics(runtime))}).
