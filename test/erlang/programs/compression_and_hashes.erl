-module(compression_and_hashes).
-export([main/1]).

main(_) ->
    Text = iolist_to_binary([integer_to_list(N * N) || N <- lists:seq(1, 20000)]),
    [show([zlib:Unpack(zlib:Pack(Data)) =:= iolist_to_binary(Data) || Data <- [Text, [], ["a", <<"b">>]]])
     || {Pack, Unpack} <- [{compress, uncompress}, {zip, unzip}, {gzip, gunzip}]],
    show(zlib:gunzip([zlib:gzip("one "), zlib:gzip("two")])),
    show(streams(Text)),
    show(dictionary()),
    [show(attempt(Call)) || Call <- [
        fun() -> zlib:uncompress("nonsense") end, fun() -> zlib:compress(atom) end,
        fun() -> zlib:uncompress(binary:part(zlib:compress(Text), 0, 100)) end,
        fun() -> zlib:deflate(zlib:open(), "a") end]],
    [show({crypto:hash(Hash, ["a", <<"bc">>]), crypto:mac(hmac, Hash, "key", Text)})
     || Hash <- [md5, sha, sha256, sha512, sha3_256]],
    State = crypto:hash_update(crypto:hash_init(sha224), "a"),
    show([crypto:hash_final(crypto:hash_update(State, More)) || More <- ["b", "c"]]),
    <<One:16/binary, Other:16/binary>> = crypto:strong_rand_bytes(32),
    show([crypto:hash_equals(One, Other), crypto:hash_equals(One, One)]).

streams(Text) ->
    Z = zlib:open(),
    ok = zlib:deflateInit(Z, best_speed),
    First = zlib:deflate(Z, "first", sync),
    Rest = zlib:deflate(Z, Text, finish),
    ok = zlib:deflateEnd(Z),
    ok = zlib:inflateInit(Z),
    Early = iolist_to_binary(zlib:inflate(Z, First)),
    Late = iolist_to_binary(bit_by_bit(Z, zlib:safeInflate(Z, Rest))),
    [Early, Late =:= Text, zlib:inflateEnd(Z), zlib:close(Z)].

bit_by_bit(Z, {continue, Some}) -> [Some | bit_by_bit(Z, zlib:safeInflate(Z, []))];
bit_by_bit(_, {finished, Last}) -> Last.

dictionary() ->
    Z = zlib:open(),
    ok = zlib:deflateInit(Z),
    Sum = zlib:deflateSetDictionary(Z, "common words"),
    Packed = zlib:deflate(Z, "common words, again", finish),
    ok = zlib:deflateEnd(Z),
    ok = zlib:inflateInit(Z),
    {need_dictionary, Sum, _} = zlib:inflate(Z, Packed, [{exception_on_need_dict, false}]),
    ok = zlib:inflateSetDictionary(Z, "common words"),
    [Sum, iolist_to_binary(zlib:inflate(Z, []))].

attempt(Call) -> try Call() catch error:Reason -> Reason end.

show(Term) -> io:format("~w~n", [Term]).
