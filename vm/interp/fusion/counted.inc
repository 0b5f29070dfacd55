// Written by `tools/dev tune`, the most useful first.
fusion<Move<X, X>, Move<X, X>>,
