-module(files).
-export([main/1]).
-include_lib("kernel/include/file.hrl").

main(_) ->
    {ok, Before} = file:get_cwd(),
    Folder = "/tmp/joist-files-" ++ os:getpid(),
    ok = file:make_dir(Folder),
    ok = file:set_cwd(Folder),
    try
        whole_files(), open_files(), text(), folders()
    after
        ok = file:set_cwd(Before),
        ok = file:del_dir_r(Folder)
    end.

-define(SHOW(Expression), io:format("~w: ~w~n", [?LINE, Expression])).

whole_files() ->
    ?SHOW(file:read_file("a")),
    ?SHOW(file:write_file("a", ["one", <<"\r\n">>])),
    ?SHOW(file:write_file(<<"a">>, "two", [append])),
    ?SHOW(file:write_file("a", [atom])),
    ?SHOW(file:write_file("a", "", [exclusive])),
    ?SHOW(file:write_file("/dev/full", "x")),
    ?SHOW(file:copy("a", "b")),
    ?SHOW(file:read_file(b)),
    ?SHOW(file:change_mode("a", 8#640)),
    ?SHOW(file:change_time("a", {{2001, 7, 3}, {4, 5, 6}})),
    {ok, Info} = file:read_file_info("a"),
    ?SHOW({Info#file_info.size, Info#file_info.type, Info#file_info.mode, Info#file_info.mtime}),
    ?SHOW((element(2, file:read_file_info("a", [{time, posix}])))#file_info.mtime).

open_files() ->
    {ok, File} = file:open("a", [read, write, binary]),
    ?SHOW(file:read_line(File)),
    ?SHOW(file:position(File, cur)),
    ?SHOW(file:read(File, 1)),
    ?SHOW(file:write(File, "W")),
    ?SHOW(file:pwrite(File, 0, "O")),
    ?SHOW(file:pread(File, 0, 100)),
    ?SHOW(file:pread(File, 100, 1)),
    ?SHOW(file:position(File, {eof, -1})),
    ?SHOW(file:position(File, -1)),
    ?SHOW(file:truncate(File)),
    ?SHOW(file:read(File, 1)),
    ?SHOW(file:sync(File)),
    ?SHOW(file:close(File)),
    ?SHOW(file:read_file("a")),
    {ok, ReadOnly} = file:open("a", [read, raw]),
    ?SHOW(file:read(ReadOnly, 3)),
    ?SHOW(file:write(ReadOnly, "x")),
    ?SHOW(file:open(".", [read])).

text() ->
    {ok, Out} = file:open("t", [write, {encoding, utf8}]),
    io:format(Out, "{a, \"~ts\"}.~n[1,~n2].~n", [[955, 228]]),
    ok = file:close(Out),
    ?SHOW(file:consult("t")),
    ok = file:write_file("latin1", <<"{a, \"", 255, "\"}.\n">>),
    ?SHOW({file:consult("latin1"), file:delete("latin1")}),
    {ok, In} = file:open("t", [read, {encoding, utf8}]),
    ?SHOW(io:get_chars(In, "", 6)),
    ?SHOW(io:get_line(In, "")),
    ?SHOW(io:fread(In, "", "[~d")),
    ?SHOW(io:get_line(In, "")),
    ?SHOW(io:get_line(In, "")),
    ?SHOW(io:get_line(In, "")),
    ?SHOW(io:get_line("")).

folders() ->
    ?SHOW(filelib:ensure_dir("x/y/z")),
    ?SHOW(file:rename("b", "x/y/b.txt")),
    ?SHOW(file:make_symlink("x", "link")),
    ?SHOW(file:read_link("link")),
    ?SHOW(filelib:wildcard("x/**/*.txt")),
    ?SHOW([filelib:is_dir("link"), filelib:is_regular("x"), filelib:file_size("x/y/b.txt")]),
    ?SHOW(lists:sort(element(2, file:list_dir(".")))),
    ?SHOW([file:del_dir("x"), file:make_dir("x"), file:delete("none"), file:list_dir("a")]).
