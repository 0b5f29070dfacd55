%% Open files of each kind: raw, with read-ahead, compressed, and with an encoding.
-module(open_files).
-export([main/1, to_dot/2]).
-include("show.hrl").
-include_lib("kernel/include/file.hrl").

main(_) ->
    {ok, Before} = file:get_cwd(),
    Folder = "/tmp/joist-open-files-" ++ os:getpid(),
    ok = file:make_dir(Folder),
    ok = file:set_cwd(Folder),
    try
        [places(Modes) || Modes <- [[raw, binary], [raw], [binary], []]],
        fresh_bytes(), pipes(), closed(), modes(), encodings(), copies(), compressed(), facts(),
        sending(), calendar()
    after
        ok = file:set_cwd(Before),
        ok = file:del_dir_r(Folder)
    end.

opened(Bytes, Modes) ->
    ok = file:write_file("a", Bytes),
    {ok, File} = file:open("a", Modes),
    File.

places(Modes) ->
    F = opened("one\r\ntwo\nthree", [read, write | Modes]),
    ?SHOW([is_pid(F), file:read(F, 0), file:read(F, -1), file:read(F, x), file:read_line(F)]),
    ?SHOW([file:pread(F, 1, 2), file:position(F, cur), file:pread(F, 99, 1), file:pread(F, 0, 0)]),
    ?SHOW([file:pread(F, [{0, 1}, {99, 1}]), file:pwrite(F, [{0, "O"}, {1, <<"N">>}])]),
    ?SHOW([file:pread(F, -1, 1), file:pread(F, 0, -1), file:pwrite(F, -1, "x")]),
    ?SHOW([file:position(F, Place) || Place <- [5, {cur, -9}, cur, {eof, 2}, {bof, 1}]]),
    ?SHOW([file:read(F, 1), file:write(F, "E"), file:write(F, [x]), file:read(F, 2)]),
    ?SHOW([file:advise(F, 0, 0, sequential), file:datasync(F), file:position(F, 9)]),
    ?SHOW([file:truncate(F), file:allocate(F, 0, 4), size_of(file:read_file_info(F))]),
    ?SHOW([file:pwrite(F, 9, <<2:32, 0:32>>), file:ipread_s32bu_p32bu(F, 9, infinity)]),
    ?SHOW([file:close(F), file:read_file("a")]).

size_of({ok, #file_info{size = Size, type = Type}}) -> {Type, Size}.

fresh_bytes() ->
    [begin
         F = opened("aaaaaaaa", [read, binary | Modes]),
         First = file:read(F, 1),
         ok = file:write_file("a", "bbbbbbbb"),
         ?SHOW([First, file:pread(F, [{1, 1} || Modes =/= []]), file:read(F, 4), file:close(F)])
     end || Modes <- [[raw], [raw, read_ahead], [raw, {read_ahead, 2}], []]].

pipes() ->
    [] = os:cmd("mkfifo pipe"),
    {ok, Both} = file:open("pipe", [read, write, raw, binary]),
    ok = file:write(Both, "12"),
    {ok, Reader} = file:open("pipe", [read, raw, binary]),
    ?SHOW([file:read(Reader, 1), file:close(Reader), file:write(Both, "3"), file:read(Both, 2)]),
    ?SHOW([file:position(Both, 0), file:close(Both)]).

closed() ->
    [begin
         F = opened("a", [read | Modes]),
         ok = file:close(F),
         ?SHOW([file:read(F, 1), file:write(F, "x"), file:position(F, 0), file:close(F)])
     end || Modes <- [[raw], []]],
    ?SHOW([file:close(x), file:read(1, 1), file:sync(standard_io), file:write(nobody, "x")]).

modes() ->
    ?SHOW([file:open("a", Modes) || Modes <- [append, 1, [{encoding, x}], [{error, mine}]]]),
    ?SHOW([io:getopts(opened("", [Mode])) || Mode <- [unicode, latin1, binary, list, unheard_of]]),
    F = opened("", []),
    ?SHOW([io:setopts(F, [binary, x]), io:setopts(F, [{encoding, x}]), io:getopts(F)]),
    ?SHOW([io:setopts(F, [binary, list]), io:getopts(F), io:columns(F)]),
    {ok, Folder} = file:open(".", [read, raw, directory]),
    ?SHOW([file:sync(Folder), file:close(Folder), file:open("a", [directory])]),
    ?SHOW([file:get_cwd("c:"), file:altname("a"), file:read(opened("a", [write, raw]), 1)]).

encodings() ->
    ?SHOW([file:write_file("a", <<229/utf8>>, [raw, {encoding, utf8}]), file:read_file("a")]),
    ?SHOW([file:write_file("a", <<229>>, [{encoding, utf8}]), file:read_file("a")]),
    Reads = [fun(F) -> io:get_line(F, "") end, fun(F) -> io:get_chars(F, "", 3) end,
             fun(F) -> file:read_line(F) end, fun(F) -> io:fread(F, "", "~ts") end,
             fun(F) -> io:request(F, {get_until, unicode, "", ?MODULE, to_dot, []}) end],
    [?SHOW([Read(opened(Bytes, [{encoding, utf8} | Modes])) || Read <- Reads])
     || Bytes <- [<<255, 10>>, <<"a.", 255, "bc\n">>, <<"a", 955/utf8, ".b\n">>],
        Modes <- [[binary], []]],
    Bad = opened(<<255, "\nnext\n">>, [{encoding, utf8}]),
    ?SHOW([io:get_line(Bad, ""), io:get_line(Bad, "")]),
    ?SHOW(io:request(opened("", [write]), {put_chars, unicode, [955]})),
    ?SHOW(io:request(opened("", [write, unicode]), {put_chars, unicode, <<255>>})).

to_dot(_, eof) -> {done, eof, []};
to_dot(Before, More) ->
    case lists:splitwith(fun(C) -> C =/= $. end, More) of
        {All, []} -> {more, Before ++ All};
        {Last, [_ | Rest]} -> {done, Before ++ Last, Rest}
    end.

copies() ->
    ok = file:write_file("b", "old"),
    From = opened("abcdef", [read, raw]),
    ?SHOW([file:copy("a", "b", -1), file:copy("a", "b", 1.0), file:copy("none", "b"), file:read_file("b")]),
    ?SHOW([file:copy(From, "b", 2), file:copy(From, {"b", [append]}, all), file:read_file("b")]),
    ?SHOW([file:copy("a", "b", 0), file:read_file("b")]),
    ok = file:write_file("a", "b.\na.\n"),
    ?SHOW([file_sorter:sort(["a"], "b", [{format, term}]), file:consult("b")]).

compressed() ->
    {ok, Out} = file:open("z", [write, compressed]),
    ?SHOW([io:put_chars(Out, "one\ntwo\n"), file:position(Out, 10), file:position(Out, 2)]),
    ?SHOW([file:write(Out, binary:copy(<<"x">>, 100000)), file:close(Out)]),
    {ok, Packed} = file:read_file("z"),
    ?SHOW(erlang:crc32(zlib:gunzip(Packed))),
    [begin
         F = opened([Packed, zlib:gzip("more")], [read, binary, compressed | Modes]),
         ?SHOW([file:read_line(F), file:position(F, 100008), file:read(F, 9), file:read(F, 1)]),
         ?SHOW([file:position(F, 4), file:read(F, 6), file:position(F, eof), file:close(F)])
     end || Modes <- [[], [raw]]],
    ?SHOW(file:read(opened("plain", [read, compressed]), 9)),
    ?SHOW([file:open("z", [compressed | Modes]) || Modes <- [[read, write], [append]]]).

facts() ->
    Times = fun() ->
                {ok, Facts} = file:read_file_info("a", [{time, posix}]),
                {Facts#file_info.atime, Facts#file_info.mtime}
            end,
    ?SHOW([file:write_file_info("a", #file_info{atime = 1000}, [{time, posix}]), Times()]),
    ?SHOW([file:write_file_info("a", #file_info{mtime = 1000}), file:read_file_info("a", [{time, x}])]),
    ok = file:make_symlink(<<255>>, "link"),
    ?SHOW([file:read_link("link"), file:read_link_all("link"), file:delete("link")]).

sending() ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, loopback}, {active, false}]),
    {ok, Port} = inet:port(Listener),
    {ok, Client} = gen_tcp:connect({127, 0, 0, 1}, Port, []),
    {ok, Server} = gen_tcp:accept(Listener),
    F = opened("abcdef", [read, raw]),
    ?SHOW([file:sendfile("a", Client), file:sendfile(F, Client, 2, 3, []), file:read(F, 1)]),
    ?SHOW([gen_tcp:recv(Server, 9), file:sendfile("none", Client)]).

calendar() ->
    [?SHOW(erlang:F({{Year, 1, 1}, {0, 0, 0}}))
     || F <- [universaltime_to_posixtime, universaltime_to_localtime, localtime_to_universaltime],
        Year <- [1599, 1600, 1900, 1902, 2147483646, 2147483647]],
    [?SHOW(erlang:posixtime_to_universaltime(Seconds))
     || Seconds <- [-1, -1 bsl 35, 1 bsl 57, 1 bsl 62, 1 bsl 63]].
