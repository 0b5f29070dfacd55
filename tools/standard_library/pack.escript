#!/usr/bin/env escript
%%! +S 1 +sbwt none +sbwtdcpu none +sbwtdio none
%% Packs the modules of stdlib and kernel, of the OTP that runs this script, into one file:
%%
%%     escript pack.escript OUT
%%     escript pack.escript --list     only prints which files it would pack
%%
%% OUT has OTP's release, the version of its ERTS, the number of modules, the name and the size of
%% each in the order of the names, and then the modules as .beam files. Numbers and texts are written
%% as in a .jbc file. standard_library.cpp reads it. The modules are not compressed, since inflating
%% one would take longer than all else that loading it does.

%% Debugging information and documentation are most of a module. CInf names the folder it was
%% compiled in.
-define(UNUSED_CHUNKS, ["Abst", "CInf", "Dbgi", "Docs", "LocT"]).

main(["--list"]) ->
    [io:format("~ts ~w ~w~n", [File, filelib:file_size(File), filelib:last_modified(File)])
     || File <- files()];
main([Out]) ->
    Modules = lists:sort([{filename:basename(File, ".beam"), stripped(File)} || File <- files()]),
    ok = file:write_file(Out, [text(erlang:system_info(otp_release)),
                               text(erlang:system_info(version)),
                               number(length(Modules)),
                               [[text(Name), number(byte_size(Beam))] || {Name, Beam} <- Modules],
                               [Beam || {_, Beam} <- Modules]]).

files() -> files_of(stdlib) ++ files_of(kernel).

files_of(Application) ->
    Folder = filename:join(code:lib_dir(Application), "ebin"),
    [_ | _] = [filename:join(Folder, Name) || Name <- filelib:wildcard("*.beam", Folder)].

stripped(File) ->
    {ok, _, Chunks} = beam_lib:all_chunks(File),
    Kept = [Chunk || {Tag, _} = Chunk <- Chunks, not lists:member(Tag, ?UNUSED_CHUNKS)],
    {ok, Beam} = beam_lib:build_module(Kept),
    Beam.

text(Characters) -> [number(length(Characters)), Characters].

number(N) when N < 128 -> [N];
number(N) -> [128 + N rem 128 | number(N div 128)].
