#!/bin/sh
# Stands in for rustc, and compiles tests without optimisation. Cargo's profiles cannot do that, as they apply to a whole
# package. Integration tests spend their time in the library, which stays optimised. Unit tests get an unoptimised copy of it.
case " $* " in
    *" --test "*) exec "$@" -C opt-level=0 ;;
    *) exec "$@" ;;
esac
