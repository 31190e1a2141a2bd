#!/bin/sh
# Stands in for rustc, and compiles tests without optimisation. They spend their time in the library, which stays
# optimised; its unit tests are small. Cargo's profiles cannot tell a package's tests from its library.
case " $* " in
    *" --test "*) exec "$@" -C opt-level=0 ;;
    *) exec "$@" ;;
esac
